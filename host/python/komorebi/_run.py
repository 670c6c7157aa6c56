"""A program that is resident on every core and serves commands."""
import struct
from ctypes import byref, c_uint32, c_uint64, c_void_p
from typing import Any, Iterable, Optional, Union

from . import _values
from ._commands import ZEROS, Command, CommandOptions, Group, Result, Words, cores_of, flags_of
from ._errors import BUSY, ArgumentError
from ._event import Event
from ._handles import HandleCalls
from ._library import library, try_submit
from ._lifetime import Gate
from ._program import Names
from ._structs import COMMAND, GRAPH_REGISTERS, RESULT
from ._tensor import Tensor

_NO_TAG = c_uint64(0)


class Run(HandleCalls):
    """From Session.load. It belongs to its session, and is live until it is stopped."""

    def __init__(self, gate: Gate, run: c_void_p, names: Names, cores: int) -> None:
        self._gate, self._run, self._names, self._all_cores = gate, run, names, (0, cores)

    def submit(self, handler: Union[int, str], group: Group = None, args: Words = (), exclusive: bool = False,
               result: Result = False, ordered: bool = False, *, arguments: Optional[Iterable[Any]] = None,
               block: Any = None, deadline: Optional[float] = None) -> int:
        """Queues a command for the cores (first, count), a range of them, or all, and returns its handle.

        `args` is up to ten unsigned 32-bit integers; a tensor stands for its id. `arguments` is numbers and
        tensors that keep their types, and `block` is bytes. The event carries the leader's result if `result`
        is true, and the sum of the group's if it is "sum". Blocks only while 65,536 commands are unfinished.
        """
        gate, handle = self._gate, c_uint64()
        if isinstance(handler, str):
            handler = self._names.find(handler)
        flags = RESULT if result is True else 0
        if exclusive or ordered or (result and not flags):
            flags = flags_of(exclusive, result, ordered)
        is_plain = arguments is None and block is None and deadline is None
        if is_plain and (command := self._packed_quickly(handler, group, flags, args)):
            if gate.needs_worker():
                gate.queue(library.km_run_submit_with, self._run, command, None, byref(handle))
                return handle.value
            status = gate.call(try_submit, self._run, command, _NO_TAG, byref(handle))
            if status == 0:
                return handle.value
            if status != BUSY:
                raise gate.failure(status)
        gate.queue(library.km_run_submit_with, self._run, self._command(handler, group, flags, args),
                   CommandOptions(gate, arguments, block, deadline), byref(handle))
        return handle.value

    def _packed_quickly(self, handler: int, group: Any, flags: int, args: Any) -> Optional[bytes]:
        """None unless the command is made of plain integers that fit."""
        cores = self._all_cores if group is None else group
        if type(cores) is not tuple or (type(args) is not list and type(args) is not tuple):
            return None
        if Tensor in map(type, args):  # one with no dimensions would pass for its value
            return None
        try:
            first, count = cores
            return COMMAND.pack(handler, first, count, flags, *args, *ZEROS[len(args):])
        except (struct.error, TypeError, ValueError):
            return None

    def _command(self, handler: Union[int, str], group: Group, flags: int, args: Words) -> Command:
        number = self._names.find(handler) if isinstance(handler, str) else handler
        return Command(self._gate, number, self._all_cores if group is None else cores_of(group), flags, args)

    @staticmethod
    def _of(run: object, gate: Gate) -> "Run":
        if not isinstance(run, Run) or run._gate is not gate:
            raise ArgumentError("the first argument must be a run of the same session")
        return run

    def submit_thread(self, handler: Union[int, str] = 0, group: Group = None, args: Words = (),
                      result: bool = False) -> int:
        """Queues one call of the program's control thread, and returns its handle.

        The group is the cores that it may command, and may be empty. With `result` the event carries the
        thread's first result word.
        """
        handle = c_uint64()
        command = self._command(handler, group, flags_of(False, result, False), args)
        self._gate.do(library.km_run_submit_thread, self._run, command, byref(handle))
        return handle.value

    def results(self, event: Event, count: int) -> list[int]:
        """The first result words of the control thread that ended in `event`."""
        words = (c_uint32 * _values.integer(count, "the count", 0, GRAPH_REGISTERS))()
        self._gate.do(library.km_run_results, self._run, Event._pointer(event), words, len(words))
        return list(words)

    def set_deadline(self, seconds: float) -> None:
        """How long each command submitted from now on may take; math.inf has no limit."""
        self._gate.do(library.km_run_set_deadline, self._run, _values.real(seconds, "the deadline"))

    def stop(self) -> None:
        """Waits for the run's commands and stops its kernels. Then raises any unreported failure."""
        self._gate.do_slowly(library.km_run_stop, self._run)
