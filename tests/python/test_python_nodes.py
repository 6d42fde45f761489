"""python_map and python_source, from the command line and from the package."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import headrace
import numpy as np
import pytest

ALLOW = "--allow-python"
# Each process that imports the module adds its id to a file.
PRELUDE = """\
import os, random, sys, time
import numpy as np
with open("importers", "a") as file: print(os.getpid(), file=file)
"""


@pytest.fixture(autouse=True)
def this_interpreter(monkeypatch):
    monkeypatch.setenv("HEADRACE_PYTHON", sys.executable)


@pytest.fixture
def module(tmp_path):
    return lambda code: (tmp_path / "mine.py").write_text(PRELUDE + textwrap.dedent(code))


@pytest.fixture
def mapping(module, pipeline):
    """mapping(code) is a pipeline in which `b` calls the code's f on what `a` gives."""

    def write(code, options="", source="type: range, stop: 6", after=""):
        module(code)
        return pipeline(f"a: {{{source}}}\nb: {{type: python_map, input: a, callable: 'mine:f', {options}}}\n{after}")

    return write


@pytest.fixture
def generating(module, pipeline):
    def write(code, options="", after=""):
        module(code)
        return pipeline(f"a: {{type: python_source, callable: 'mine:f', {options}}}\n{after}")

    return write


def values(elements, field="value"):
    return [element[field] for element in elements]


def importers(folder):
    file = folder / "importers"
    return [int(line) for line in file.read_text().split()] if file.exists() else []


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_nothing_runs_unasked(cli, mapping, tmp_path):
    file = mapping("def f(value): return value")
    for command in (["check"], ["explain"], ["run"], ["print"], ["advise"], ["stats", "-o", tmp_path / "stats.json"]):
        assert ALLOW in cli(*command, file, status=2).stderr
    with pytest.raises(headrace.PipelineError, match="allow_python=True"):
        headrace.load(file)
    cli("run", file, "--set", "b.bypass=true")
    assert importers(tmp_path) == []
    assert "value: int64" in cli("check", file, ALLOW).stdout


def test_order_is_kept_however_long_calls_take(printed, mapping):
    code = "def f(value): time.sleep(0.02 * (value % 7 == 0)); return value * 2"
    file = mapping(code, "num_parallel_calls: 3", "type: range, stop: 100")
    assert values(printed(file, ALLOW)) == list(range(0, 200, 2))


def test_fields_are_taken_and_returned_as_in_a_map(printed, mapping):
    source = "type: values, fields: {x: [1], y: [[2, 3]], z: [é]}"
    for code, options, expected in [
        ("def f(y, x): return y * x * 2", "", {"x": 1, "y": [4, 6], "z": "é"}),
        ("def f(x, by, **rest): return {'n': x * by, **rest}", "arguments: {by: 7}", {"n": 7, "y": [2, 3], "z": "é"}),
        ("def f(z): return len(z)", "", {"x": 1, "y": [2, 3], "z": 2}),
        ("def f(z: str): return len(z)", "", {"x": 1, "y": [2, 3], "z": 1}),
    ]:
        assert printed(mapping(code, options, source), ALLOW) == [expected]


def test_every_type_and_size_comes_back_as_it_went(module, pipeline):
    module("""
        def make(size):
            draws = np.random.default_rng(size)
            names = "bool uint8 int8 int16 uint16 int32 int64 float16 float32 float64".split()
            return {name: draws.uniform(0, 2, (3, size)).astype(name).T for name in names}
        def elements(): return map(make, [2, 2, 0, 100000, 1])
        def same(**fields): return fields
    """)
    file = pipeline("""
        a: {type: python_source, callable: 'mine:elements'}
        b: {type: python_map, input: a, callable: 'mine:same'}
    """)
    for size, element in zip([2, 2, 0, 100000, 1], headrace.load(file, allow_python=True), strict=True):
        draws = np.random.default_rng(size)
        assert len(element) == 10
        for name, array in element.items():
            assert array.dtype == name
            np.testing.assert_array_equal(array, draws.uniform(0, 2, (3, size)).astype(name).T)


def test_a_signature_converts_and_refuses(cli, printed, mapping):
    file = mapping("def f(value): return {'ids': [70000 * (value // 4)] * value}", "signature: {ids: 'uint16[?]'}")
    assert "ids: uint16[?]" in cli("check", file, ALLOW).stdout
    assert values(printed(file, ALLOW, "--limit", 3), "ids") == [[], [0], [0, 0]]
    assert "ids holds 70000, which does not fit in uint16" in cli("run", file, ALLOW, status=1).stderr


@pytest.mark.parametrize(
    "code",
    [
        "def f(value): return [random.random(), np.random.normal()]",
        "def f(value, rng): return rng.normal(size=2)",
        # The first draw comes late.
        "def f(value): return [random.random(), np.random.normal()] if value > 700 else [value + 2.0, value + 9e3]",
    ],
)
def test_draws_belong_to_the_element(printed, mapping, code):
    file = mapping(code, source="type: range, stop: 1000")
    both = values(printed(file, ALLOW, "--epochs", 2, "--set", "b.num_parallel_calls=3"))
    assert values(printed(file, ALLOW, "--set", "b.num_parallel_calls=1", "--no-optimize")) == both[:1000]
    other_seed = values(printed(file, ALLOW, "--seed", 5))
    drawn = both[800:1000] + both[1800:] + other_seed[800:]
    assert len({tuple(pair) for pair in drawn}) == 600


def test_a_generator_is_seeded_for_each_pass_unless_it_seeds_itself(printed, generating):
    code = """
        def f(seed=None):
            if seed: random.seed(seed)
            for _ in range(3): yield {"value": random.getrandbits(60)}
    """
    draws = values(printed(generating(code), ALLOW, "--epochs", 2))
    assert len(set(draws)) == 6
    assert values(printed(generating(code), ALLOW, "--no-optimize")) == draws[:3]
    draws = values(printed(generating(code, "arguments: {seed: 1}"), ALLOW, "--epochs", 2))
    assert draws[:3] == draws[3:]


def test_interleaved_generators_take_their_item(printed, module, pipeline):
    module("def f(first): return ({'value': 10 * first + row} for row in range(2))")
    file = pipeline("""
        items: {type: range, stop: 3}
        rows: {type: python_source, callable: 'mine:f', arguments: {first: "${item.value}"}}
        mixed: {type: interleave, input: items, each: rows, cycle_length: 2}
    """)
    assert values(printed(file, ALLOW)) == [0, 10, 1, 11, 20, 21]


def test_a_generator_that_is_cut_short_tidies_up(generating, tmp_path):
    code = """
        def f():
            try:
                while True: yield {"value": 1}
            finally:
                open("closed", "w").close()
    """
    file = generating(code, "signature: {value: int64}", "b: {type: take, input: a, count: 2}")
    loader = headrace.load(file, allow_python=True)
    assert len(list(loader)) == 2
    wait_until((tmp_path / "closed").exists)


def test_an_exception_belongs_to_its_element(cli, mapping):
    file = mapping("def f(value):\n    return 6 // int(value - 3)")
    result = cli("print", file, ALLOW, status=1)
    assert result.stdout.count("\n") == 3
    assert "mine:f raised ZeroDivisionError" in result.stderr
    assert 'mine.py", line 5, in f\n    return 6 // int(value - 3)' in result.stderr
    assert "<headrace" not in result.stderr
    report = json.loads(cli("run", file, ALLOW, "--set", "b.on_error=skip", "--report", "-").stdout)
    assert (report["elements"], report["nodes"]["b"]["skipped"]) == (5, 1)
    with pytest.raises(headrace.DataError, match="line 5, in f"):
        list(headrace.load(file, allow_python=True))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("None", "mine:f returned None"),
        ("(1, 2)", "field_0, field_1, but at first it gave value"),
        ("{'value': object()}", "but a field is a number, a text"),
        ("[[1], [2, 3]]", "value cannot be made an array"),
        ("[1, 'one']", "mixes numbers and text"),
        ("1j", "complex128, which no field can be"),
        ("0.5", "gave value as float64, but at first it gave int64"),
        ("{'other': 1}", "gave the fields other, but at first it gave value"),
        ("sys.exit(4)", "raised SystemExit: 4"),
    ],
)
def test_a_wrong_result_is_named(cli, mapping, result, words):
    file = mapping(f"def f(value): return {result} if value == 2 else value")
    assert words in cli("run", file, ALLOW, status=1).stderr


def test_bytes_in_place_of_text_are_explained(cli, mapping, tmp_path):
    (tmp_path / "lines").write_text("a b\n")
    file = mapping("def f(line): return line.split(' ')", source="type: text_lines, path: lines")
    assert "write the parameter as `line: str`" in cli("run", file, ALLOW, status=1).stderr


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("os._exit(3)", ["exited with status 3"]),
        ("os.kill(os.getpid(), 9)", ["killed by signal 9", "memory runs out"]),
        ("os.kill(os.getpid(), 11)", ["Segmentation fault", 'mine.py", line 4']),
        ("time.sleep(1000)", ["seems to hang", "timeout_s"]),
    ],
)
def test_a_dead_or_stuck_worker_cannot_be_skipped(cli, mapping, tmp_path, ending, words):
    timeout = 2 if "sleep" in ending else 600
    file = mapping(f"def f(value): return {ending} if value == 4 else value", f"on_error: skip, timeout_s: {timeout}")
    result = cli("print", file, ALLOW, status=1)
    assert result.stdout.count("\n") == 4
    assert all(each in result.stderr for each in words), result.stderr
    assert not any(map(is_running, importers(tmp_path)))


def test_prints_go_to_standard_error(cli, mapping):
    file = mapping("def f(value): print('saw', value); os.write(1, b'x' * 100000 + b'\\n'); return value")
    result = cli("print", file, ALLOW, "--set", "b.num_parallel_calls=1")
    assert values(map(json.loads, result.stdout.splitlines())) == list(range(6))
    assert [line for line in result.stderr.splitlines() if "saw" in line] == [f"saw {n}" for n in range(6)]
    assert result.stderr.count("x") == 600000


@pytest.mark.parametrize(
    ("code", "setting", "words"),
    [
        ("", "callable=absent:f", "there is no module absent"),
        ("", "callable=mine.f", "must be written module:function"),
        ("", "callable=__main__:f", "cannot see the main program"),
        ("def g(): pass", "callable=mine:f", "mine has no f. Its functions are: g."),
        ("import absent", "callable=mine:f", "No module named 'absent'\nInstall it for"),
        ("def f(:", "callable=mine:f", "SyntaxError"),
        ("def f(value, label): pass", "callable=mine:f", "the input has no field label"),
        ("", "interpreter=./absent", "cannot start"),
    ],
)
def test_what_cannot_be_called_fails_the_check(cli, mapping, code, setting, words):
    assert words in cli("check", mapping(code), ALLOW, "--set", f"b.{setting}", status=2).stderr


def test_an_interpreter_without_numpy_is_named(cli, mapping, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    file = mapping("", "interpreter: bare/bin/python")
    assert f"{tmp_path}/bare/bin/python has no NumPy" in cli("check", file, ALLOW, status=2).stderr


def test_workers_import_as_the_caller_does(pipeline, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/far.py").write_text("import sys\ndef f(value): return sys.executable")
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    monkeypatch.setenv("HEADRACE_PYTHON", "absent")
    file = pipeline("a: {type: range, stop: 1}\nb: {type: python_map, input: a, callable: 'far:f'}")
    assert values(headrace.load(file, allow_python=True)) == [os.fsencode(sys.executable)]


def test_a_module_that_loads_its_own_pipeline_does_not_multiply(cli, mapping, tmp_path):
    file = mapping("import headrace\nheadrace.load('pipeline.yaml', allow_python=True)")
    assert 'under `if __name__ == "__main__":`' in cli("check", file, ALLOW, status=2).stderr
    assert len(importers(tmp_path)) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("host", ["command", "package"])
def test_nothing_outlives_the_parent(binary, mapping, tmp_path, host, stop):
    code = """
        import subprocess
        def f(value):
            child = subprocess.Popen(["sleep", "1000"])
            with open("importers", "a") as file: print(child.pid, file=file)
            sum(range(10**15))  # deaf to Python's signals
    """
    file = mapping(code, "num_parallel_calls: 2, signature: {value: int64}")
    script = f"import headrace; list(headrace.load({str(file)!r}, allow_python=True))"
    command = [binary, "run", file, ALLOW] if host == "command" else [sys.executable, "-c", script]
    with subprocess.Popen(command) as parent:
        try:
            wait_until(lambda: len(importers(tmp_path)) == 4)
            # Memory with no name is freed with its last user.
            maps = Path(f"/proc/{importers(tmp_path)[0]}/maps").read_text()
            assert "/memfd:headrace" in maps and "/dev/shm" not in maps
        finally:
            parent.send_signal(stop)
    assert parent.returncode in (-stop, 128 + stop)
    wait_until(lambda: not any(map(is_running, importers(tmp_path))))


def test_closing_a_loader_ends_its_workers(mapping, tmp_path):
    loader = headrace.load(mapping("def f(value): return value"), allow_python=True)
    next(iter(loader))
    assert any(map(is_running, importers(tmp_path)))
    loader.close()
    assert not any(map(is_running, importers(tmp_path)))


def test_calls_that_wait_get_more_workers_than_cores(mapping):
    file = mapping("def f(value): time.sleep(0.05); return os.getpid()", source="type: range, stop: 2000")
    workers = set()
    for element in headrace.load(file, allow_python=True, threads=1):
        workers.add(int(element["value"]))
        if len(workers) == 3:
            break
    assert len(workers) == 3


def test_a_run_resumes_without_calling_again_and_after_its_function_is_mended(cli, printed, mapping, tmp_path):
    flags = [ALLOW, "--checkpoint", tmp_path / "saved", "--resume", tmp_path / "saved"]
    code = "def f(value): assert {}; return random.random()"
    whole = printed(mapping(code.format("True"), "signature: {value: float32}"), ALLOW)
    cli("run", mapping(code.format("value != 3"), "signature: {value: float32}"), *flags, status=1)
    assert printed(mapping(code.format("value >= 3  "), "signature: {value: float32}"), *flags) == whole[3:]


def test_a_checkpoint_compares_the_files_that_arguments_name(cli, printed, generating, tmp_path):
    (tmp_path / "lines").write_text("a\nb\nc\n")
    file = generating("def f(path): return ({'value': line} for line in open(path))", "arguments: {path: lines}")
    cli("run", file, ALLOW, "--limit", 1, "--checkpoint", tmp_path / "saved")
    assert values(printed(file, ALLOW, "--resume", tmp_path / "saved")) == ["b\n", "c\n"]
    (tmp_path / "lines").write_text("z\n")
    assert "the size of lines has changed" in cli("run", file, ALLOW, "--resume", tmp_path / "saved", status=1).stderr


def test_a_disk_cache_follows_the_code_and_its_files(cli, printed, mapping, tmp_path):
    (tmp_path / "helper.py").write_text("STEP = 1")
    (tmp_path / "offset").write_text("0")
    code = "import helper\ndef f(value, path): return value * helper.STEP + int(open(path).read())"
    file = mapping(code, "arguments: {path: offset}", "type: range, stop: 2", "c: {type: cache, input: b, path: kept}")
    assert values(printed(file, ALLOW)) == [0, 1]
    assert json.loads(cli("run", file, ALLOW, "--report", "-").stdout)["nodes"]["b"]["elements"] == 0
    (tmp_path / "helper.py").write_text("STEP = 20")
    assert values(printed(file, ALLOW)) == [0, 20]
    (tmp_path / "offset").write_text("100")
    assert values(printed(file, ALLOW)) == [100, 120]


def test_a_cache_after_random_draws_is_refused(cli, mapping):
    after = "c: {type: cache, input: b}"
    assert (
        "freezes" in cli("check", mapping("def f(value): return np.random.rand()", after=after), ALLOW, status=2).stderr
    )
    assert cli("check", mapping("def f(value): return value", after=after), ALLOW).stderr == ""


@pytest.mark.frameworks
def test_hdf5_rows_are_those_of_h5py(module, pipeline, tmp_path):
    import h5py

    images = np.random.default_rng(0).integers(0, 255, (50, 8, 8), dtype=np.uint8)
    with h5py.File(tmp_path / "train.h5", "w") as file:
        file.create_dataset("images", data=images, compression="gzip")
    module("""
        import functools, h5py
        def rows(path):
            with h5py.File(path) as file:
                yield from ({"row": row} for row in range(len(file["images"])))
        @functools.cache
        def images(path): return h5py.File(path)["images"]
        def read(row, path): return {"row": row, "image": images(path)[row]}
    """)
    file = pipeline("""
        rows: {type: python_source, callable: 'mine:rows', arguments: {path: train.h5}}
        mixed: {type: shuffle, input: rows, buffer_size: all}
        read: {type: python_map, input: mixed, callable: 'mine:read', arguments: {path: train.h5}}
        all: {type: batch, input: read, batch_size: 50}
    """)
    (batch,) = headrace.load(file, allow_python=True)
    assert sorted(batch["row"]) == list(range(50))
    np.testing.assert_array_equal(batch["image"], images[batch["row"]])


@pytest.mark.frameworks
def test_torch_is_seeded_for_each_element(printed, mapping):
    file = mapping("def f(value):\n    import torch\n    return torch.rand(2)", "num_parallel_calls: 1")
    draws = values(printed(file, ALLOW))
    assert len({tuple(pair) for pair in draws}) == 6
    assert values(printed(file, ALLOW, "--set", "b.num_parallel_calls=2")) == draws
