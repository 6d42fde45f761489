"""Living in a process: threads, signals, forks, exit, and being watched."""

import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time

import headrace
import pytest

STUCK = """
    slow: {type: simulated, count: 2, open_ms: 0, read_ms: 600000}
    ahead: {type: prefetch, input: slow}"""
BUSY = """
    numbers: {type: range, stop: 1e15}
    rows: {type: map, input: numbers, fn: 'lambda x: sin(ones([5000]) * x)'}
    batches: {type: batch, input: rows, batch_size: 16}
    ahead: {type: prefetch, input: batches}"""


def run_script(code, *arguments):
    command = [sys.executable, "-c", "import headrace, os, sys\n" + textwrap.dedent(code), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_another_thread_runs_during_a_wait_and_can_end_it(pipeline):
    loader = headrace.load(pipeline(STUCK))
    threading.Timer(0.05, loader.close).start()
    with pytest.raises(headrace.Error, match="close"):
        next(iter(loader))


def test_ctrl_c_interrupts_a_wait_that_would_last(pipeline):
    with headrace.load(pipeline(STUCK)) as loader, pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        next(iter(loader))


def test_a_signal_handler_can_save_the_state_and_nothing_is_lost(pipeline):
    loader = headrace.load(pipeline("slow: {type: simulated, count: 2, open_ms: 0, read_ms: 400}"))
    states = []

    def preempt(*_):
        states.append(loader.state_dict())
        raise InterruptedError

    batches = iter(loader)
    next(batches)
    before = signal.signal(signal.SIGALRM, preempt)
    with pytest.raises(InterruptedError):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        next(batches)
    signal.signal(signal.SIGALRM, before)
    assert [batch["value"] for batch in batches] == [1]
    loader.load_state_dict(states[0])
    assert [batch["value"] for batch in loader] == [1]


def test_a_forked_child_is_refused_and_its_parent_goes_on(pipeline):
    result = run_script(
        """
        loader = headrace.load(sys.argv[1])
        batches = iter(loader)
        batch = next(batches)
        import warnings
        warnings.filterwarnings("ignore", ".* is multi-threaded")  # Python's own, from 3.12
        if os.fork() == 0:
            for use in (batches.__next__, iter(loader).__next__, loader.state_dict, lambda: headrace.load(sys.argv[1])):
                try:
                    use()
                except headrace.Error as error:
                    print("forked" in str(error))
            print(batch["value"].shape)
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), len(next(batches)["value"]))
        """,
        pipeline(BUSY),
    )
    assert (result.stdout, result.stderr) == ("True\n" * 4 + "(16, 5000)\n7 16\n", "")


def test_a_child_may_load_if_its_parent_only_imported(pipeline):
    result = run_script(
        "os.wait() if os.fork() else print(len(next(iter(headrace.load(sys.argv[1])))))", pipeline(BUSY)
    )
    assert (result.stdout, result.stderr) == ("1\n", "")


def test_exit_is_clean_in_mid_epoch(pipeline):
    result = run_script(
        """
        import contextlib, threading, time
        def drain(file):
            with contextlib.suppress(headrace.Error):
                for _ in headrace.load(file):
                    pass
        batches = iter(headrace.load(sys.argv[1]))
        batch = next(batches)
        for file in sys.argv[1:]:
            threading.Thread(target=drain, args=[file], daemon=True).start()
        time.sleep(0.1)
        sys.exit(3)
        """,
        pipeline(BUSY),
        pipeline(STUCK, name="stuck.yaml"),
    )
    assert (result.returncode, result.stderr) == (3, "")


def test_a_viewer_can_attach_while_it_is_watched(pipeline, tmp_path_factory, monkeypatch):
    runtime = tmp_path_factory.mktemp("run")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    with headrace.load(pipeline(BUSY), watch=True) as loader, socket.socket(socket.AF_UNIX) as viewer:
        (address,) = (path for path in runtime.rglob("*") if path.is_socket())
        viewer.settimeout(30)
        viewer.connect(str(address))
        viewer.sendall(b"headrace watch 1\n")
        batches, received = iter(loader), b""
        while b"consumer" not in received:
            next(batches)
            time.sleep(0.01)
            received += viewer.recv(1 << 20)
    assert b"batch_size" in received
    assert not address.exists()
