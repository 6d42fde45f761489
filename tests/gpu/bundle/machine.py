"""Runs the bundle's programs within the time allowed, and keeps what they showed."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NOT_INSTALLED = 3  # an exit status


@dataclass
class Outcome:
    status: int | None  # None if its time ran out
    output: str
    errors: str

    def complaint(self) -> str:
        return f"{'out of time' if self.status is None else f'exit {self.status}'}: {self.errors[-600:].strip()}"

    def elements(self) -> list[Any]:
        return [json.loads(line) for line in self.output.split("\n") if line]


class Machine:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.options = options
        self.deadline = time.monotonic() + options.seconds
        self.cores = len(os.sched_getaffinity(0))
        self.results: dict[str, Any] = {}
        self.failures: list[str] = []
        self.unmeasured: list[str] = []
        self.environment = {
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(folder / "lib"), os.getenv("LD_LIBRARY_PATH")])),
            # This interpreter's packages may hold NVRTC, whatever the PATH says.
            "PYTHONPATH": ":".join(
                [str(folder / "python"), *(path for path in sys.path if path.endswith("-packages"))]
            ),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        if options.rehearse:
            self.environment["HEADRACE_CUDA_PATH"] = str(options.rehearse.resolve())

    def seconds_left(self) -> float:
        return float(self.deadline - time.monotonic())

    def note(self, name: str, result: Any, *, failed: bool = False) -> None:
        self.results[name] = result
        if failed:
            self.failures.append(name)
        print(f"{'FAIL ' if failed else ''}{name}: {result}", flush=True)

    def note_unmeasured(self, name: str, why: str) -> None:
        self.unmeasured.append(name)
        self.note(name, f"not measured: {why}")

    def run(self, *command: str | Path, seconds: float = 60, **environment: str) -> Outcome:
        if self.seconds_left() <= 0:
            return Outcome(None, "", "")
        try:
            process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="replace",
                env=os.environ | environment,
                start_new_session=True,  # so that a loader's workers end with it
            )
        except OSError as error:
            return Outcome(127, "", str(error))
        try:
            output, errors = process.communicate(timeout=min(seconds, self.seconds_left()))
            return Outcome(process.returncode, output, errors)
        except subprocess.TimeoutExpired:
            return Outcome(None, "", "")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    def headrace(self, *arguments: str | Path, under: tuple[str, ...] = ()) -> Outcome:
        environment: dict[str, Any] = self.environment
        return self.run(*under, self.folder / "headrace", *arguments, **environment)

    def save(self, name: str, pipeline: dict[str, Any]) -> Path:
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps({"headrace": 1} | pipeline, ensure_ascii=False), encoding="utf-8")
        return path
