"""Keeps Ctrl-C working. Python handles signals only on its main thread, and only between calls into C.

So that thread makes a call with the library's interrupt flag already set. If the call would have to wait, it
comes back undone, and a worker thread makes it again while the main thread waits in Python.
"""
import _thread
import os
import threading
from ctypes import byref, c_int
from queue import SimpleQueue  # whose put a finaliser or a signal handler may call
from typing import Any, Callable, Optional, TypeVar

from ._errors import check
from ._library import library

PIECE = 0.05  # seconds; the longest that a signal waits to be handled
Result = TypeVar("Result")


class _MainThread:
    ident = threading.main_thread().ident
    flag = c_int()
    has_flag = False


def _note_fork() -> None:
    _MainThread.ident, _MainThread.has_flag = _thread.get_ident(), False


os.register_at_fork(after_in_child=_note_fork)


def on_main_thread() -> bool:
    return _thread.get_ident() == _MainThread.ident


def without_waiting(function: Callable[..., Result], *arguments: Any) -> Result:
    """For the main thread: the status of a call, which is INTERRUPTED if it would have to wait."""
    flag = _MainThread.flag
    if not _MainThread.has_flag:
        library.km_interrupt_on(byref(flag))
        _MainThread.has_flag = True
    try:
        flag.value = 1
        return function(*arguments)
    finally:
        flag.value = 0


def allow_waiting() -> None:
    """For a signal handler that waits, and happens to run inside `without_waiting`."""
    _MainThread.flag.value = 0


class _Job:
    def __init__(self, work: Callable[[], object]) -> None:
        self.work: Optional[Callable[[], object]] = work
        self.interrupted = c_int()
        self.errors: list[BaseException] = []
        self.ended = _thread.allocate_lock()
        self.ended.acquire()

    def carry_out(self) -> None:
        library.km_interrupt_on(byref(self.interrupted))
        try:
            if self.work and not self.interrupted:
                self.work()
        except BaseException as error:
            self.errors.append(error.with_traceback(None))
        finally:
            library.km_interrupt_on(None)
            self.work = None


def _serve(jobs: "SimpleQueue[Optional[_Job]]", unfinished: set[_Job]) -> None:
    while job := jobs.get():
        job.carry_out()
        unfinished.discard(job)
        job.ended.release()
        del job


class Worker:
    """Does work in the order given, on a thread that starts at the first use and ends with this object."""

    def __init__(self) -> None:
        self.unfinished: set[_Job] = set()
        self.is_awaited = False
        self._jobs: "SimpleQueue[Optional[_Job]]" = SimpleQueue()
        self._process = 0

    def post(self, work: Callable[[], object]) -> None:
        """Nobody waits for it, or hears of its failure."""
        self._queue(_Job(work))

    def run(self, work: Callable[[], object]) -> None:
        """After Ctrl-C the work is interrupted, and left to end by itself."""
        job = _Job(work)
        try:
            self.is_awaited = True
            self._queue(job)
            while not job.ended.acquire(timeout=PIECE):
                pass
        finally:
            self.is_awaited = False
            job.interrupted.value = 1
        if job.errors:
            raise job.errors.pop()

    def _queue(self, job: _Job) -> None:
        if self._process != os.getpid():  # a forked child has none of its parent's threads
            jobs: "SimpleQueue[Optional[_Job]]" = SimpleQueue()
            unfinished: set[_Job] = set()
            try:
                _thread.start_new_thread(_serve, (jobs, unfinished))
            except RuntimeError:  # the interpreter is exiting
                job.carry_out()
                job.ended.release()
                return
            self._jobs, self.unfinished, self._process = jobs, unfinished, os.getpid()
        self._jobs.put(job)
        self.unfinished.add(job)
        if job.work is None:  # it has been quicker than this thread
            self.unfinished.discard(job)

    def __del__(self) -> None:
        if hasattr(self, "_jobs"):  # Ctrl-C may have come first
            self._jobs.put(None)


def slowly(function: Callable[..., int], *arguments: Any) -> None:
    """Makes a call that belongs to no session and may wait for the compiler, and raises its failure."""
    if on_main_thread():
        Worker().run(lambda: check(function(*arguments)))
    else:
        check(function(*arguments))
