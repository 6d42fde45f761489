"""What all the Python tests share. They test the build in $HEADRACE_BUILD, or else in build/.

Tests marked `frameworks` run only with --frameworks. A file that says `pytestmark = pytest.mark.frameworks` is
otherwise not even imported, so it may import PyTorch at its top.
"""

import json
import os
import signal
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEADRACE_BUILD", ROOT / "build")).resolve()

# `import headrace` finds the built package, here and in child processes.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")
for launcher_variable in ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS"):
    os.environ.pop(launcher_variable, None)
# A shell's background job starts with Ctrl-C ignored, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--frameworks", action="store_true", help="also run the tests that need more than NumPy")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    if config.getoption("--frameworks") or not collection_path.match("test_*.py"):
        return None
    return "\npytestmark = pytest.mark.frameworks\n" in collection_path.read_text() or None


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not config.getoption("--frameworks"):
        items[:] = [item for item in items if not item.get_closest_marker("frameworks")]


@pytest.fixture(scope="session")
def root() -> Path:
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def build() -> Path:
    return BUILD


@pytest.fixture(scope="session")
def binary() -> Path:
    return BUILD / "bin" / "headrace"


@pytest.fixture(scope="session")
def cli(binary: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """cli("check", file, status=2) runs the command line and asserts its status. Other keywords go to run()."""

    def run(*arguments: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        options.setdefault("timeout", 120)
        result = subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True, **options)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def printed(cli: Callable[..., subprocess.CompletedProcess[str]]) -> Callable[..., list[dict[str, Any]]]:
    """printed(file, "--limit", 3) is the elements that `headrace print` gives."""
    return lambda *arguments, **options: [
        json.loads(line) for line in cli("print", *arguments, **options).stdout.split("\n") if line
    ]


@pytest.fixture
def pipeline(tmp_path: Path) -> Callable[..., Path]:
    """pipeline(nodes, top="seed: 1") writes a pipeline file in tmp_path, from the lines that go under `nodes:`."""

    def write(nodes: str, top: str = "", name: str = "pipeline.yaml") -> Path:
        path = tmp_path / name
        path.write_text(f"headrace: 1\n{top}\nnodes:\n{textwrap.indent(textwrap.dedent(nodes), '  ')}\n")
        return path

    return write
