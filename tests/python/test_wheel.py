"""pip builds and installs the last commit, and the package works away from the checkout."""

import json
import os
import re
import subprocess
import sys
import venv
import wave
from pathlib import Path

import pyarrow.parquet
import pytest

pytestmark = pytest.mark.frameworks

# What any Linux has.
SYSTEMS = re.compile(r"(linux-vdso|ld-linux|lib(c|m|z|dl|rt|util|resolv|pthread|stdc\+\+|gcc_s|expat))[.-]")
USE = """
import headrace, json, sys
if sys.argv[1:]:
    import pyarrow.parquet
    assert pyarrow.parquet.read_table("rows.parquet").num_rows == 3
with headrace.load("pipeline.yaml", allow_python=True) as loader:
    print(json.dumps([headrace.__file__, [batch["value"].tolist() for batch in loader]]))
"""


@pytest.fixture
def run(tmp_path, build):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # With the flags of the build under test, ccache has all the objects.
    werror = re.search("HEADRACE_WERROR:BOOL=(.*)", (build / "CMakeCache.txt").read_text())[1]
    environment["CMAKE_ARGS"] = f"-DHEADRACE_WERROR={werror}"

    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.mark.parametrize(("source", "beside"), [("git", []), ("wheel", ["pyarrow==17.0.0"])])
def test_it_installs_with_its_libraries_and_command_line(source, beside, run, root, pipeline, tmp_path):
    requirement = f"git+{root.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir=dist", root)
        (requirement,) = (tmp_path / "dist").glob("headrace-*manylinux*.whl")
    programs = tmp_path / "venv" / "bin"
    venv.create(programs.parent)
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile", requirement, *beside)
    assert len(list(programs.parent.glob("lib/*/site-packages/pyarrow"))) == len(beside)
    pyarrow.parquet.write_table(pyarrow.table({"value": [1, 2, 3]}), tmp_path / "rows.parquet")

    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(200))
    (tmp_path / "mine.py").write_text("def double(value):\n    return value * 2\n")
    pipeline("""
        rows: {type: parquet, path: rows.parquet}
        heard: {type: map, input: rows, fn: 'lambda x: x * len(decode_audio(read_file("a.wav"), 16000)) // 200'}
        doubled: {type: python_map, input: heard, callable: 'mine:double'}
        batches: {type: batch, input: doubled, batch_size: 2}""")
    module, batches = json.loads(run(programs / "python", "-c", USE, *beside))
    assert batches == [[2, 4], [6]]
    printed = run(programs / "headrace", "print", "pipeline.yaml", "--allow-python")
    assert [json.loads(line)["value"] for line in printed.splitlines()] == batches

    package = Path(module).parent
    assert package.is_relative_to(programs.parent)
    assert (package / "py.typed").exists() and (package / "lib" / "_engine.pyi").exists()
    for binary in (package / "bin" / "headrace", *package.glob("lib/*.so")):
        borrowed = [line.split()[0] for line in run("ldd", binary).splitlines() if str(package.parent) not in line]
        assert [name for name in borrowed if not SYSTEMS.match(Path(name).name)] == []
