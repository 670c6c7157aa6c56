"""Who frees the C library's objects, and when.

C forbids a call on an object whose close has begun. Here any thread, finaliser or signal handler may close
at any moment, so every call on a session goes through its Gate, and the last one out frees it. There is no
lock, because a finaliser or a signal handler can run while its own thread would hold it.
"""
import _thread
import atexit
import os
import sys
import threading
import time
import weakref
from ctypes import byref, c_void_p
from functools import partial
from typing import Any, Callable, NoReturn, Optional

from . import _worker
from ._errors import INTERRUPTED, Closed, check, failure
from ._library import library
from ._lines import LineHandler
from ._spares import Spares

_open_gates: dict[int, "weakref.ref[Gate]"] = {}
_exiting = False


class Uncopyable:
    """A copy would free the same object again, and a pickle would carry a pointer to another process."""

    def __reduce__(self) -> NoReturn:
        raise TypeError("Komorebi's objects cannot be copied or pickled")


class Gate(Uncopyable):
    """Owns a km_session_t."""
    closed = True

    def __init__(self, card: Optional[bytes]) -> None:
        self.session = c_void_p()
        self.wakers: list[Callable[[], None]] = []  # of the coroutines that wait for it
        self.lent: dict[int, object] = {}  # memory that a transfer may write to, by a mark behind that
        self._callers: list[int] = []
        self._unfreed = [self.session]  # whoever pops it frees it
        self._freed = False
        self._process = os.getpid()
        self._worker = _worker.Worker()
        self.lines: Optional[LineHandler] = None
        self.operators: Optional[c_void_p] = None  # the km_ops_t that submits, from its first use
        self.operator_handles: set[int] = set()  # that and those that record, which the library leaves to us
        self.spares = Spares()
        self.deadline: Optional[float] = None  # of operators
        self.facade: Callable[[], Any] = lambda: None  # a weak reference to the Session
        self.is_served = False  # then any call may wait for the server
        if _worker.on_main_thread():
            self._worker.run(partial(self._open, card))
        else:
            self._open(card)

    def _open(self, card: Optional[bytes]) -> None:
        check(library.km_session_open(card, byref(self.session)))
        self.is_served = library.km_session_card(self.session).startswith((b"unix:", b"usb"))
        self.closed = False
        _open_gates[id(self)] = weakref.ref(self)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """What the function returns. The session and all that it owns exist while it runs."""
        caller = threading.get_ident()
        try:
            self._callers.append(caller)
            if self.closed:
                raise self._refusal()
            return function(*arguments)
        finally:
            self._callers.remove(caller)
            if self.closed:
                self._free_if_empty()

    def needs_worker(self) -> bool:
        """Calls take effect in order, so they also queue behind one that Ctrl-C has left unfinished."""
        return self.is_served or bool(self._worker.unfinished)

    def do(self, function: Callable[..., int], *arguments: Any) -> None:
        """Makes a call that may wait, and raises its failure. Ctrl-C ends it.

        The call may outlast this one, so its arguments must keep alive all that they point to.
        """
        if not self.try_to(function, *arguments):
            self.do_slowly(function, *arguments)

    def queue(self, function: Callable[..., int], *arguments: Any) -> None:
        """The same for a submit, a launch, a schedule or a mark. Those need not wait even for a server."""
        if self._worker.unfinished or not self._may_hand_over():
            self.do(function, *arguments)
        elif (status := self.call(_worker.without_waiting, function, *arguments)) == INTERRUPTED:
            self.do_slowly(function, *arguments)
        elif status:
            raise self.failure(status)

    def try_to(self, function: Callable[..., int], *arguments: Any) -> bool:
        """The same as `do`, but false, with nothing done, if it needs the worker."""
        if not self._may_hand_over():
            status = self.call(function, *arguments)
        elif self.needs_worker():
            return False
        else:
            status = self.call(_worker.without_waiting, function, *arguments)
        if status and status != INTERRUPTED:
            raise self.failure(status)
        return not status

    def do_slowly(self, function: Callable[..., int], *arguments: Any) -> None:
        """The same for a call that is sure to take long, or must not be begun twice."""
        work = partial(self._do_here, function, *arguments)
        if self._may_hand_over():
            self._worker.run(work)
        else:
            work()

    def do_later(self, function: Callable[..., object], *arguments: Any) -> None:
        """For cleaning up. It follows earlier calls, never waits for a server, and ignores failures."""
        if self.needs_worker():
            self._worker.post(partial(self.call, function, *arguments))
        else:
            try:
                self.call(function, *arguments)
            except (Closed, SystemExit):
                pass

    def _may_hand_over(self) -> bool:
        """Not from a signal handler that has cut into a wait for the worker, whose call may need it."""
        return _worker.on_main_thread() and not self._worker.is_awaited and not self.closed

    def _do_here(self, function: Callable[..., int], *arguments: Any) -> None:
        if status := self.call(function, *arguments):
            raise self.failure(status)

    def failure(self, status: int) -> BaseException:
        return self._refusal() if self.closed else failure(status)

    def close(self, after_ctrl_c: bool = False) -> None:
        """Ctrl-C, now or just before, ends the wait for a silent server."""
        if not (self.is_served and self._may_hand_over()) or threading.get_ident() in self._callers:
            self._close_here()
        elif after_ctrl_c:
            _worker.without_waiting(self._close_here)
        else:
            _worker.Worker().run(self._close_here)

    def _close_here(self) -> None:
        try:
            self.call(self._shut)
        except Closed:
            pass
        if self.lines and self.lines.is_caller():
            return
        # After a fork the other callers are gone. If this thread is one, it frees the session as it leaves.
        while not self._freed and self._process == os.getpid() and threading.get_ident() not in self._callers:
            time.sleep(0.001)
            self._free_if_empty()

    def _shut(self) -> None:
        self.closed = True
        library.km_session_cancel(self.session)
        if self._process == os.getpid():
            for wake in self.wakers.copy():
                wake()

    def _free_if_empty(self) -> None:
        if self._callers:
            return
        if self.lines and self.lines.is_caller():  # the library's close waits for this very thread
            _thread.start_new_thread(self._free_if_empty, ())
            return
        caller = threading.get_ident()
        try:
            self._callers.append(caller)
            self._free(self._unfreed.pop())
            self._freed = True
            self.lent.clear()
            self.lines = None
            _open_gates.pop(id(self), None)
        except IndexError:
            pass
        except BaseException:
            self._freed = not self._unfreed
            raise
        finally:
            self._callers.remove(caller)

    def _free(self, session: c_void_p) -> None:
        try:
            while self.operator_handles and self._process == os.getpid():
                library.km_ops_destroy(self.operator_handles.pop())
        finally:
            library.km_session_close(session)

    @staticmethod
    def _refusal() -> BaseException:
        if _exiting and threading.current_thread().daemon:
            return SystemExit()  # which ends that thread without a traceback
        return Closed("the session is closed, and its runs, tensors and kernels went with it")

    def __del__(self) -> None:
        if not self.closed:
            self._close_here()


class Native(Uncopyable):
    """Owns any other object, and stands for it in calls. A caller's reference keeps it from being freed."""

    def __init__(self, destroy: Callable[[c_void_p], None], gate: Optional[Gate] = None) -> None:
        self._as_parameter_ = c_void_p()
        self._destroy, self._gate = destroy, gate

    def out(self) -> Any:
        """For the call that creates the object."""
        return byref(self._as_parameter_)

    def __del__(self) -> None:
        if not hasattr(self, "_gate"):
            return  # Ctrl-C came before __init__ was through
        # Another finaliser of the same garbage may yet use it, and the library refuses NULL.
        pointer, self._as_parameter_ = self._as_parameter_, type(self._as_parameter_)()
        if self._gate is None:
            self._destroy(pointer)
        elif not self._gate.closed:
            self._gate.do_later(self._destroy, pointer)


@atexit.register
def _close_all() -> None:
    global _exiting
    _exiting = True
    for reference in _open_gates.copy().values():
        if gate := reference():
            gate.close(isinstance(getattr(sys, "last_value", None), KeyboardInterrupt))
