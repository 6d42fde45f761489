#!/usr/bin/env python3
"""Headrace's own benchmark. It prints Markdown tables, and exits with 1 if a target is missed.

It measures time, so run it on an idle machine.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import autotuning
import estimates
import faults
from photos import write_photos
from program import Program
from slow_server import slow_server


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these suites or cases")
    parser.add_argument("--grids", type=Path, metavar="FILE", help="keep the grid searches here, and reuse them")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the pipeline files and their data here")
    arguments = parser.parse_intermixed_args()

    names = ["faults", "estimates", "autotuning"]
    for cases in (faults.CASES, estimates.CASES, autotuning.CASES):
        names += [case.name for case in cases]
    if unknown := [name for name in arguments.names if name not in names]:
        parser.error(f"there is no suite or case called {unknown[0]}. Choose from: {', '.join(names)}.")

    def chosen(suite: str, case: str) -> bool:
        return not arguments.names or suite in arguments.names or case in arguments.names

    with tempfile.TemporaryDirectory() as scratch:
        program = Program(arguments.headrace.resolve(), arguments.keep or Path(scratch))
        program.folder.mkdir(parents=True, exist_ok=True)
        write_photos(program.folder / "photos")
        met = True
        if faulty := [case for case in faults.CASES if chosen("faults", case.name)]:
            with slow_server() as server:
                met &= faults.run(program, faulty, server)
        if estimated := [case for case in estimates.CASES if chosen("estimates", case.name)]:
            met &= estimates.run(program, estimated)
        if tuned := [case for case in autotuning.CASES if chosen("autotuning", case.name)]:
            met &= autotuning.run(program, tuned, arguments.grids)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
