"""A session holds one card, alone."""
from __future__ import annotations

import os
import weakref
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any, Callable, Coroutine, Mapping, NamedTuple, Optional, Union

from . import _awaiting, _counters, _dtypes, _recording, _structs, _values, _waiting
from ._commands import Group, cores_of
from ._dtypes import DTypeLike
from ._errors import ArgumentError
from ._event import Event
from ._graph import Graph, Stream
from ._handles import HandleCalls
from ._launch import Kernel
from ._library import library
from ._lifetime import Gate
from ._lines import Line, LineHandler
from ._list import CommandList
from ._program import Names, Program
from ._run import Run
from ._tensor import Tensor
from ._values import Define, Layout, Memory, Path, ShapeLike

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Nocs(NamedTuple):
    """`panels` is the first and last column of each stretch whose NoC coordinates have no gap."""
    grid: tuple[int, int]
    panels: list[tuple[int, int]]


class Session(HandleCalls):
    """Opens the card of that name; else the one in KOMOREBI_CARD, else "virtual". A number N means "kmd:N".

    Any thread may use it and its objects. It closes at the end of `with`, with the last reference to it or to
    anything of its own, or when the interpreter exits.
    """

    def __init__(self, card: Union[str, int, None] = None) -> None:
        name = f"kmd:{card}" if isinstance(card, int) else card
        self._stand_for(Gate(None if name is None else _values.path(name, "the card")))

    @staticmethod
    def _of(gate: Gate) -> Session:
        """A tensor keeps its session open, but not the object that opened it."""
        session: Optional[Session] = gate.facade()
        if session is None:
            session = Session.__new__(Session)
            session._stand_for(gate)
        return session

    def _stand_for(self, gate: Gate) -> None:
        self._gate, gate.facade = gate, weakref.ref(self)
        self._info = info = _structs.CardInfo()
        gate.do(library.km_session_info, gate.session, byref(info))
        self.card: str = os.fsdecode(gate.call(library.km_session_card, gate.session))
        self.cores: int = info.cores
        self.grid: tuple[int, int] = (info.columns, info.rows)
        self.dram_banks: int = info.dram_banks
        self.dram_bytes: int = info.dram_bytes

    def l1(self) -> tuple[int, int]:
        """The bytes of each core's L1 that the runtime keeps, and those left for a program."""
        return self._info.l1_bytes - self._info.program_bytes, self._info.program_bytes

    def nocs(self) -> Nocs:
        stretches = [(0, self._info.left_columns - 1), (self._info.left_columns, self._info.columns - 1)]
        return Nocs(self.grid, [(first, last) for first, last in stretches if first <= last])

    def load(self, program: Program, deadline: Optional[float] = None) -> Run:
        """Builds the kernels and starts them on every core, beside any other runs.

        `deadline` is each command's, in seconds.
        """
        if not isinstance(program, Program):
            raise TypeError(f"load takes a Program, not a {type(program).__name__}")
        gate, pointer = self._gate, c_void_p()
        run = Run(gate, pointer, Names(program), self.cores)
        try:
            gate.do_slowly(library.km_session_load, gate.session, program._native, byref(pointer))
            program._warn()
            if deadline is not None:
                run.set_deadline(deadline)
        except BaseException:
            gate.do_later(library.km_run_stop, pointer)  # nobody else could; the library refuses NULL
            raise
        return run

    def tensor(self, data: ArrayLike, dtype: Optional[DTypeLike] = None, layout: Optional[Layout] = None,
               memory: Memory = "dram", cores: Group = None) -> Tensor:
        """A tensor of these values. Without a dtype it is float32, int32 or uint32, after their kind.

        With the layout "row" a page is a row; with "tile", 32x32 values. It is "row" unless you say
        otherwise, but block floats are always tiled. With the memory "l1" the pages are dealt out to the
        cores (first, count), a range of them, or all. Blocks as Tensor.write does.
        """
        from . import _arrays
        array = _arrays.numbers(data)
        name = _arrays.dtype_for_kernels(array, data) if dtype is None else _dtypes.named(dtype)
        array = _arrays.stored(array, name)
        tensor = Tensor(self._gate, array.shape, name, layout, self._holders(memory, cores))
        tensor._store(array)
        return tensor

    def empty(self, shape: ShapeLike, dtype: DTypeLike, layout: Optional[Layout] = None,
              memory: Memory = "dram", cores: Group = None) -> Tensor:
        """A tensor of zeros."""
        return Tensor(self._gate, _values.sizes(shape), dtype, layout, self._holders(memory, cores))

    def _holders(self, memory: str, cores: Group) -> Optional[tuple[int, int]]:
        if _values.choice(memory, "the memory", {"dram": False, "l1": True}):
            return (0, self.cores) if cores is None else cores_of(cores)
        if cores is not None:
            raise ArgumentError('only a tensor in L1 lies on cores; add memory="l1"')
        return None

    def kernel(self, source: str, entry: str, defines: Optional[Mapping[str, Define]] = None) -> Kernel:
        """The block or loop kernel that is the function `entry` in this C text."""
        return Kernel(self._gate, library.km_kernel_from_string, _values.text(source, "the source"), entry,
                      defines)

    def kernel_file(self, path: Path, entry: str, defines: Optional[Mapping[str, Define]] = None, *,
                    watch: bool = False) -> Kernel:
        """The same from a file. If watched, a launch takes up edits; a broken one is a RuntimeWarning."""
        return Kernel(self._gate, library.km_kernel_from_file, _values.path(path), entry, defines, watch)

    def open_kernel(self, path: Path) -> Kernel:
        """The same from a bundle that Kernel.save wrote. It needs no compiler."""
        return Kernel(self._gate, library.km_kernel_open, _values.path(path), "", None)

    def command_list(self) -> CommandList:
        return CommandList(self._gate)

    def graph(self, name: str = "graph") -> Graph:
        return Graph(self._gate, name)

    def stream(self, name: str = "stream") -> Stream:
        return Stream(self._gate, name)

    def set_deadline(self, seconds: float) -> None:
        """How long each fill, copy, reduction or operator from now on may take; math.inf has no limit."""
        gate = self._gate
        gate.do(library.km_session_set_deadline, gate.session, _values.real(seconds, "the deadline"))
        gate.deadline = float(seconds)
        gate.do(library.km_ops_set_deadline, _recording.own_operators(gate), gate.deadline)

    def on_line(self, function: Optional[Callable[[Line], object]]) -> None:
        """Sends each line that kernels print to the function; with None, to standard output again.

        It is called on a thread of the library's. Blocks until the earlier function has had its lines.
        """
        gate = self._gate
        if function is not None and not callable(function):
            raise TypeError(f"on_line takes a function or None, not a {type(function).__name__}")
        lines = gate.lines = gate.lines or LineHandler()
        if lines.is_caller():
            raise ArgumentError("on_line cannot be called from the function that handles lines")
        lines.function = lines.function or function
        gate.do_slowly(library.km_session_on_line, gate.session, None if function is None else lines, None)
        lines.function = function

    def sync(self, timeout: Optional[float] = None) -> None:
        """Waits for all that was submitted before, and raises the failure of any work that has no handle."""
        _waiting.settle(self._gate, timeout)
        self._gate.do(library.km_session_check, self._gate.session)

    def counters(self, event: Optional[Event] = None) -> _counters.Counters:
        """The totals since the open, or those of the command or launch that ended in `event`.

        The totals first wait for all that was submitted. ArgumentError on a card that is not virtual.
        """
        gate, counted = self._gate, _structs.Counters()
        if event is None:
            _waiting.settle(gate)
            gate.do(library.km_session_counters, gate.session, byref(counted))
        else:
            gate.do(library.km_event_counters, gate.session, Event._pointer(event), byref(counted))
        return _counters.from_struct(counted, self.dram_banks)

    def sync_async(self) -> Coroutine[Any, Any, None]:
        """The same for asyncio. It waits for the work submitted before this call, whenever it is awaited."""
        gate, handle = self._gate, _waiting.mark(self._gate)

        async def finish() -> None:
            await _awaiting.wait_for_own(gate, handle)
            gate.do(library.km_session_check, gate.session)

        return finish()

    def close(self) -> None:
        """Cancels all work and frees the card. Calls on other threads, and all later ones, raise Closed."""
        self._gate.close()

    def __enter__(self) -> Session:
        self._gate.call(bool)  # raises if it is closed
        return self

    def __exit__(self, *exception: object) -> None:
        self._gate.close(KeyboardInterrupt in exception)

    def __repr__(self) -> str:
        return f"Session({self.card!r}{', closed' if self._gate.closed else ''})"
