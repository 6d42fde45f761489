"""The command-line program, as the benchmarks use it."""

import json
import shutil
import signal
import subprocess
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INTERRUPTED = 130


@dataclass(frozen=True)
class Program:
    executable: Path
    folder: Path  # for pipeline files and their data

    def write(self, name: str, nodes: str) -> Path:
        """Saves a pipeline, given as the lines under `nodes:`."""
        path = self.folder / f"{name}.yaml"
        path.write_text("headrace: 1\nnodes:\n" + textwrap.indent(textwrap.dedent(nodes).strip("\n"), "  ") + "\n")
        return path

    def clear_caches(self) -> None:
        shutil.rmtree(self.folder / "headrace-cache", ignore_errors=True)

    def output(self, *arguments: str | Path, seconds: float | None = None) -> str:
        """With `seconds`, it is interrupted after that long."""
        command = [str(self.executable), *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                out, errors = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGINT)
                out, errors = process.communicate()
        if process.returncode not in (0, INTERRUPTED):
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors}")
        return out

    def json(self, *arguments: str | Path, seconds: float | None = None) -> Any:
        return json.loads(self.output(*arguments, seconds=seconds))

    def report(self, pipeline: Path, *flags: str | Path, seconds: float | None = None) -> Any:
        return self.json("run", pipeline, "--report", "-", *flags, seconds=seconds)


def set_flags(settings: Mapping[str, int]) -> list[str]:
    return [f"--set={name}={value}" for name, value in settings.items()]


def mebibytes(size: float) -> str:
    return f"{size / (1 << 20):.2f} MiB"


def print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print("|---" * len(cells) + "|")
