"""Waits. Python handles signals only between calls, so they wait in short pieces."""
import math
import time
from contextlib import contextmanager
from ctypes import byref, c_uint64
from typing import Any, Callable, Iterable, Iterator, Optional, Union

from . import _structs, _values, _worker
from ._errors import INTERRUPTED, TIMEOUT, KomorebiError, WaitTimeout, last_message
from ._event import Event
from ._library import library
from ._lifetime import Gate
from ._worker import PIECE

_MOMENT = 0.002


def seconds(timeout: Optional[float]) -> float:
    return math.inf if timeout is None else _values.real(timeout, "the timeout")


def in_pieces(gate: Gate, function: Callable[..., int], before: tuple[Any, ...], timeout: Optional[float],
              *after: Any) -> int:
    """The status of a call whose timeout stands between those arguments, unless the time runs out."""
    whole = timeout if type(timeout) is float else seconds(timeout)
    end = time.monotonic() + whole
    piece = PIECE if whole > PIECE else whole
    while (status := gate.call(function, *before, piece, *after)) in (TIMEOUT, INTERRUPTED):
        left = end - time.monotonic()
        if status == INTERRUPTED:
            _worker.allow_waiting()
        elif left <= 0:
            raise WaitTimeout(last_message().replace(f"after {piece:g} s", f"after {whole:g} s", 1))
        piece = min(max(left, 0), PIECE)
    return int(status)


def failure_with(gate: Gate, status: int, events: Iterable[_structs.Event]) -> BaseException:
    error = gate.failure(status)
    if isinstance(error, KomorebiError):
        error.events = [Event(event) for event in events if event.handle]
    return error


def listed(handles: Iterable[int]) -> tuple[Any, int]:
    numbers = list(map(_values.handle, handles))
    return (c_uint64 * len(numbers))(*numbers), len(numbers)


def wait_one(gate: Gate, handle: int, timeout: Optional[float]) -> Event:
    event = _structs.Event()
    status = TIMEOUT
    if timeout is None or (type(timeout) is float and timeout > PIECE):  # most waits need no clock
        status = gate.call(library.km_session_wait, gate.session, handle, _MOMENT, byref(event))
    if status in (TIMEOUT, INTERRUPTED):
        status = in_pieces(gate, library.km_session_wait, (gate.session, handle), timeout, byref(event))
    if status:
        raise failure_with(gate, status, [event])
    return Event(event)


def wait_all(gate: Gate, handles: Iterable[int], timeout: Optional[float]) -> list[Event]:
    which = listed(handles)
    events = (_structs.Event * which[1])()
    if status := in_pieces(gate, library.km_session_wait_all, (gate.session, *which), timeout, events):
        raise failure_with(gate, status, events)
    return list(map(Event, events))


def wait_any(gate: Gate, handles: Iterable[int], timeout: Optional[float]) -> Event:
    event, which = _structs.Event(), (gate.session, *listed(handles))
    if status := in_pieces(gate, library.km_session_wait_any, which, timeout, byref(event)):
        raise failure_with(gate, status, [event])
    return Event(event)


def mark(gate: Gate) -> int:
    handle = c_uint64()
    try:
        gate.queue(library.km_session_mark, gate.session, byref(handle))
    except BaseException:
        release(gate, handle)
        raise
    return handle.value


def release(gate: Gate, handle: Union[int, c_uint64]) -> None:
    """Gives up a handle that the user never sees. If its work fails later, the next sync or read says so."""
    gate.do_later(library.km_session_release, gate.session, handle)


@contextmanager
def released_if_abandoned(gate: Gate, handle: Union[int, c_uint64]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        release(gate, handle)
        raise


def settle(gate: Gate, timeout: Optional[float] = None) -> None:
    """Waits for all earlier work, and reports no failure."""
    whole, handle = seconds(timeout), 0
    try:
        handle = mark(gate)
        wait_one(gate, handle, whole)
    except BaseException as error:
        release(gate, handle)
        if isinstance(error, WaitTimeout):
            raise WaitTimeout(f"the sync timed out after {whole:g} s; the work goes on") from None
        raise


def settles_soon(gate: Gate) -> bool:
    """Whether earlier work ends within a moment. A call that waits for it then needs no worker thread."""
    if gate.needs_worker():
        return False
    try:
        settle(gate, _MOMENT)
    except WaitTimeout:
        return False
    return True


@contextmanager
def settled(gate: Gate) -> Iterator[int]:
    """Waits for all earlier work, and lends a mark. A read after that ends in any failure of that work."""
    handle = mark(gate)
    try:
        settle(gate)
        yield handle
    finally:
        release(gate, handle)
