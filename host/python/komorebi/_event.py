"""How a command ended."""
from ctypes import byref, c_double, c_uint32
from typing import Any, Optional

from . import _structs
from ._errors import CANCELLED, DEADLINE, DEADLOCK, ArgumentError, last_message
from ._library import event_result, library

_KINDS = {0: "done", DEADLINE: "timeout", DEADLOCK: "deadlock", CANCELLED: "cancelled"}


class Event:
    """A plain value, which stays readable after its run has stopped and its session has closed."""
    __slots__ = ("_event",)

    def __init__(self, event: _structs.Event) -> None:
        self._event = event

    @staticmethod
    def _pointer(event: object) -> Any:
        if not isinstance(event, Event):
            raise TypeError(f"a {type(event).__name__} was given in place of the Event of a wait")
        return byref(event._event)

    @property
    def handle(self) -> int:
        return int(self._event.handle)

    @property
    def kind(self) -> str:
        """"done"; or, in an exception's `events`, "failed", "timeout", "deadlock" or "cancelled"."""
        return _KINDS.get(self._event.status, "failed")

    @property
    def result(self) -> Optional[int]:
        """None if none was asked for, or the command failed. ArgumentError if a C writer gave none."""
        result = c_uint32()
        if event_result(byref(self._event), byref(result)) == 0:
            return result.value
        reason = last_message()
        if self._event.status == 0 and self.microseconds is None:
            raise ArgumentError(reason)
        return None

    @property
    def microseconds(self) -> Optional[float]:
        """The card's time from issue to end. None if the event carries a result, or the command failed."""
        time = c_double()
        return time.value if library.km_event_microseconds(byref(self._event), byref(time)) == 0 else None

    def __repr__(self) -> str:
        try:
            return f"Event(kind={self.kind!r}, result={self.result}, microseconds={self.microseconds})"
        except ArgumentError:
            return f"Event(kind={self.kind!r}, with no result from the leader)"
