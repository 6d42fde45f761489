"""Checks Headrace on this machine's GPU, and times it beside other loaders. It needs only Python."""

import argparse
import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import checks
import timings
from machine import Machine

STEPS = {
    "start": checks.start,
    "kernels": checks.kernels,
    "cases": checks.cases,
    "nvjpeg": checks.nvjpeg,
    "frameworks": checks.frameworks,
    "imagenet": timings.imagenet,
    "sanitizer": checks.sanitizer,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=list(STEPS), default=list(STEPS))
    parser.add_argument("--cases", default="", metavar="TEXT", help="only those whose names contain it")
    parser.add_argument("--out", type=Path, default=Path(), help="where results.json and trace.json go")
    parser.add_argument("--seconds", type=float, default=540, help="it ends within this time (540)")
    parser.add_argument("--images", type=int, default=20_000, help="in each timed epoch (20000)")
    parser.add_argument("--batch", type=int, default=200, help="images in a batch (200)")
    parser.add_argument("--rehearse", type=Path, metavar="FOLDER", help="use the tests' stand-in for CUDA")
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="headrace-gpu-") as folder:
        with zipfile.ZipFile(sys.argv[0]) as bundle:
            bundle.extractall(folder)
        for program in ("headrace", "gpu_kernel_cases"):
            os.chmod(Path(folder) / program, 0o755)
        machine = Machine(Path(folder), options)
        for name in options.steps:
            print(f"\n== {name}", flush=True)
            STEPS[name](machine)
            (options.out / "results.json").write_text(json.dumps(machine.results, indent=1))
            if name == "start" and machine.failures:
                break
    print(f"\n{len(machine.failures)} failed", *machine.failures)
    print(f"{len(machine.unmeasured)} not measured", *machine.unmeasured)
    sys.exit(1 if machine.failures else 0)


main()
