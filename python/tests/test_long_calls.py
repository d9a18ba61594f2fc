"""A long call lets other threads run, says how far it is, and can be ended."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import schedlab

LONG_SEARCH = {"input": schedlab.generate.gemm(tile=(128, 64)), "budget": 200}


@pytest.fixture
def waiting_llc():
    """A compiler that writes its process id to the pipe `started`, and then holds that open and waits."""
    os.mkfifo("started")
    llc = Path("llc").resolve()
    llc.write_text("#!/bin/sh\nexec 3>started\necho $$ >&3\nexec /bin/sleep 600\n")
    llc.chmod(0o755)
    Path("kernel.ll").write_text("define void @k() {\n  ret void\n}\n")
    return llc


def test_ctrl_c_from_another_thread_ends_a_call_and_its_compiler(waiting_llc):
    def interrupt():
        with open("started") as pipe:
            pipe.readline()
            os.kill(os.getpid(), signal.SIGINT)
            # This returns once the compiler is gone.
            pipe.read()

    # With the GIL held by the call, the thread could never do that.
    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        schedlab.run("kernel.ll", target="gfx942", compiler=waiting_llc)
    thread.join(timeout=50)
    assert not thread.is_alive()


def test_ctrl_c_ends_the_command(waiting_llc):
    command = [sys.executable, "-m", "schedlab", "run", "kernel.ll", "-t", "gfx942", "--compiler", waiting_llc]
    with subprocess.Popen(command) as process, open("started") as pipe:
        pipe.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT


def test_a_search_reports_its_steps_and_gives_the_best_so_far_when_stopped():
    steps = []
    tuned = schedlab.tune(
        **LONG_SEARCH,
        progress=lambda *step: steps.append(step),
        should_stop=lambda: any(done > 0 for _, done, _ in steps),
    )
    assert tuned.interrupted
    assert all(task and done <= total for task, done, total in steps if total)


def test_an_exception_of_the_watcher_ends_the_call():
    def watcher(*_):
        raise LookupError

    with pytest.raises(LookupError):
        schedlab.tune(**LONG_SEARCH, progress=watcher)


def test_the_line_of_progress_is_shown_and_then_cleared(capsys):
    printed = []

    def is_shown():
        printed.append(capsys.readouterr().err)
        return "/" in "".join(printed)

    schedlab.tune(**LONG_SEARCH, progress=True, should_stop=is_shown)
    *earlier, last = filter(None, ("".join(printed) + capsys.readouterr().err).split("\r"))
    assert any("/" in line for line in earlier) and last.isspace()


def compared_cycles():
    return schedlab.compare("analyses/recurrence", strategies=[0]).rankings[0].rows[0].figures.cycles


def test_a_forked_process_can_call_too():
    cycles = compared_cycles()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(compared_cycles).get(timeout=300) == cycles
