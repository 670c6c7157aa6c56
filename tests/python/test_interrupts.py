"""Ctrl-C and timeouts, in each kind of wait."""
import os
import signal
import subprocess
import time
from pathlib import Path

import support

# interrupted(call) sends Ctrl-C once the call is under way, and fails unless that is what ends it.
OPENING = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tensor = session.empty((2, 2), "int32")
    tensor.read()  # NumPy does not survive a Ctrl-C while it is being imported

    def interrupted(call, delay=0.1):
        try:
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
            call()
        except KeyboardInterrupt:
            return
        raise AssertionError("the call returned")

    def weigh(value):
        return run.wait(run.submit("weigh", (1, 1), [value], result=True)).result
    """


class Interrupts(support.Case):
    def test_reductions_and_rows_leave_nothing_queued(self) -> None:
        self.assertEqual(self.script(OPENING + """
    run.submit("spin", (0, 1))
    for call in (tensor.sum, tensor.max, lambda: tensor.read((0, 1)), lambda: tensor.write([[1, 2]], (1, 1)),
                 lambda: session.tensor([1]), session.counters):
        interrupted(call)
        print(weigh(1), end="")
    print(tensor.read(after=[]).tolist())
    """), "111111[[0, 0], [0, 0]]")

    def test_a_load_whose_set_up_never_ends(self) -> None:
        self.assertEqual(self.script(OPENING + """
    endless = km.Program("endless", sources={"writer.c": "void kernel_main(void) { for (;;); }"})
    endless.save(os.devnull)
    interrupted(lambda: session.load(endless), 0.5)
    print(weigh(7))
    """), "7")

    def test_a_compiler_that_never_ends(self) -> None:
        compiler = self.scratch() / "endless"
        compiler.write_text("#!/bin/sh\nexec sleep 1000\n")
        compiler.chmod(0o700)
        self.assertEqual(self.script(OPENING + f"""
    program = support.program()
    kernel = session.kernel("#include <komorebi/device/loop.h>\\n"
                            "void k(km_int32_tensor_t *x) {{ km_set(x, 0, 0, 5); }}", "k")
    os.environ["KOMOREBI_CC"] = {str(compiler)!r}
    for call in (lambda: session.load(program), lambda: program.handler("spin"), kernel.build,
                 lambda: kernel.launch(1, tensor), lambda: program.save(os.devnull)):
        interrupted(call)
    del os.environ["KOMOREBI_CC"]
    kernel.launch(1, tensor)
    print(tensor.sum())
    """), "5.0")

    def test_a_full_queue(self) -> None:
        self.assertEqual(self.script(OPENING + """
    steps = session.command_list()
    steps.fill(tensor, 1)
    for _ in range(65536):
        run.submit("spin", (0, 1))
    for call in (lambda: weigh(1), lambda: tensor.fill(1), steps.schedule, tensor.read_async):
        interrupted(call)
    print("ended")
    """), "ended")

    def test_a_signal_handler_may_end_the_wait_that_it_has_cut_into(self) -> None:
        self.assertEqual(self.script(OPENING + """
    gate = session.empty(1, "uint32")
    body = "for (uint32_t word = 0; !word; km_read_barrier()) km_read_bytes(c->args[0], 0, 0, 4, &word);"
    waits = session.load(support.writer(body), deadline=math.inf)
    waits.submit(0, (0, 1), [gate])
    signal.signal(signal.SIGALRM, lambda *_: gate.write([4], after=[]))
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    print(gate.read())
    """), "[4]")

    def serve(self) -> tuple[Path, int]:
        socket = self.scratch() / "card"
        command = [os.environ["BUILD"] + "/bin/komorebi", "serve", "--card", "virtual", "--listen"]
        server = subprocess.Popen([*command, f"unix:{socket}"], stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.send_signal, signal.SIGCONT)
        self.addCleanup(server.terminate)
        while not socket.exists() and server.poll() is None:
            time.sleep(0.01)
        return socket, server.pid

    def test_a_paused_server(self) -> None:
        """It goes on only at the end, so a call that waited for it would lose the card."""
        socket, server = self.serve()
        self.assertEqual(self.script(OPENING + f"""
    endless = run.submit("spin", (0, 1))
    os.kill({server}, signal.SIGSTOP)

    def time_out():
        for call in (lambda: run.wait(endless, 0.1), lambda: session.sync(0.1)):
            try:
                call()
            except km.WaitTimeout:
                print("late", end=" ")

    time_out()
    other = threading.Thread(target=time_out)
    other.start()
    other.join()
    for call in (lambda: run.wait(endless), session.sync, tensor.read, tensor.sum, lambda: weigh(1),
                 lambda: session.load(support.program())):
        interrupted(call)
    session.empty(1, "int32")  # neither of these waits for the server
    tensor.free()
    os.kill({server}, signal.SIGCONT)
    print(weigh(7))
    """, KOMOREBI_CARD=f"unix:{socket}"), "late late late late 7")

    def test_calls_that_are_talking_to_a_paused_server(self) -> None:
        """Each begins on an idle session, so it is the one that waits for the answer."""
        socket = self.scratch() / "card"
        self.assertEqual(self.script(OPENING + f"""
    import atexit, subprocess
    server = subprocess.Popen([os.environ["BUILD"] + "/bin/komorebi", "serve", "--card", "virtual",
                               "--listen", "unix:{socket}"], stderr=subprocess.DEVNULL)
    atexit.register(server.wait)
    atexit.register(server.kill)
    while server.poll() is None and not session.card.startswith("unix"):
        try:
            session = km.Session("unix:{socket}")
        except km.KomorebiError:
            time.sleep(0.01)
    program, tensor = support.program(), session.empty((1024, 1024), "int32")
    run = session.load(program)
    for call in (tensor.read, tensor.sum, lambda: session.load(program), lambda: km.Session(session.card)):
        server.send_signal(signal.SIGSTOP)
        os.waitpid(server.pid, os.WUNTRACED)
        interrupted(call)
        try:
            session.sync(0)
        except km.WaitTimeout:
            pass
        server.send_signal(signal.SIGCONT)
        print(weigh(7), end="")
    """, KOMOREBI_CARD="virtual"), "7777")
