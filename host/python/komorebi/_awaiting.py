"""Waits for asyncio, on the session's descriptor. They take no thread."""
import select
from contextlib import contextmanager, suppress
from ctypes import byref, c_int
from typing import TYPE_CHECKING, Iterator

from . import _structs
from ._errors import TIMEOUT
from ._event import Event
from ._library import library
from ._lifetime import Gate
from ._waiting import failure_with, mark, released_if_abandoned

if TYPE_CHECKING:
    import asyncio


def _poll(gate: Gate, handle: int, out: object) -> int:
    return int(gate.call(library.km_session_wait, gate.session, handle, 0, out))


class _Watcher:
    """Wakes all the coroutines of one loop that wait for one session, so that they need one descriptor."""

    def __init__(self, gate: Gate, loop: "asyncio.AbstractEventLoop") -> None:
        self._gate, self._loop = gate, loop
        self.sleepers: dict["asyncio.Event", None] = {}  # in the order that they came
        descriptor = c_int()
        gate.do(library.km_session_descriptor, gate.session, byref(descriptor))
        # The descriptor stays readable while anyone else's handle is uncollected, so this watches its edges.
        self._edges = select.epoll()
        gate.call(self._edges.register, descriptor.value, select.EPOLLIN | select.EPOLLET)
        loop.add_reader(self._edges.fileno(), self._wake)
        gate.wakers.append(self._wake_for_close)

    def _wake(self) -> None:
        if not self._edges.closed:
            self._edges.poll(0)
        for sleeper in self.sleepers:
            sleeper.set()

    def _wake_for_close(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._wake)

    def close(self) -> None:
        self._gate.wakers.remove(self._wake_for_close)
        self._loop.remove_reader(self._edges.fileno())
        self._edges.close()


_watchers: dict[tuple[Gate, object], _Watcher] = {}


@contextmanager
def _alarm(gate: Gate) -> Iterator["asyncio.Event"]:
    """It is set whenever work ends or the session closes."""
    import asyncio  # which would double the time that importing the package takes

    key, stirred = (gate, asyncio.get_running_loop()), asyncio.Event()
    watcher = _watchers[key] = _watchers.get(key) or _Watcher(*key)
    watcher.sleepers[stirred] = None
    try:
        yield stirred
    finally:
        del watcher.sleepers[stirred]
        if not watcher.sleepers:
            _watchers.pop(key).close()


async def wait(gate: Gate, handle: int) -> Event:
    event = _structs.Event()
    with _alarm(gate) as stirred:
        while (status := _poll(gate, handle, byref(event))) == TIMEOUT:
            await stirred.wait()
            stirred.clear()
    if status:
        raise failure_with(gate, status, [event])
    return Event(event)


async def wait_for_own(gate: Gate, handle: int) -> None:
    with released_if_abandoned(gate, handle):
        await wait(gate, handle)


@contextmanager
def lending(gate: Gate, memory: object) -> Iterator[None]:
    """Keeps memory until the work submitted inside has ended, whatever becomes of its coroutine."""
    take_back(gate)
    gate.lent[-id(memory)] = memory  # for good, if Ctrl-C comes before there is a mark
    try:
        yield
    finally:
        gate.lent[mark(gate)] = memory
        gate.lent.pop(-id(memory), None)


def take_back(gate: Gate) -> None:
    for handle in gate.lent.copy():
        if handle > 0:
            if _poll(gate, handle, None) != 0:
                break
            gate.lent.pop(handle, None)
