#!/usr/bin/env python3
"""Time and memory at ten times the usual size of a folder, a shard, a pipeline and a run.

It prints Markdown tables, and exits with 1 if either grows much faster than the job.
"""

import argparse
import json
import os
import re
import signal
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from overheads import idle_bytes, image_folder, megabytes, row, start, training, watch
from program import Program, print_header, print_row

MOST_GROWTH = 20  # for ten times the job
MOST_LATE_GROWTH = 1.1


def files(program: Program, count: int) -> str:
    folder = json.dumps(str(image_folder(program, 1000, count // 1000)))
    return f"""
        files: {{type: image_folder, path: {folder}}}
        mixed: {{type: shuffle, input: files, buffer_size: all}}
        decoded: {{type: map, input: mixed, fn: 'lambda image: decode_image(image)'}}
        batches: {{type: batch, input: decoded, batch_size: 100}}"""


def shard(program: Program, samples: int) -> str:
    """A tar of 1 MB samples. Their contents are holes, so it takes little disk."""
    path = program.folder / f"{samples}.tar"
    with path.open("wb") as file:
        for number in range(samples):
            member = tarfile.TarInfo(f"{number}.bin")
            member.size = 1954 * tarfile.BLOCKSIZE
            file.write(member.tobuf())
            file.seek(member.size, os.SEEK_CUR)
        file.write(bytes(2 * tarfile.BLOCKSIZE))
    return f"samples: {{type: webdataset, path: {path.name}}}"


def chain(_program: Program, length: int) -> str:
    maps = (f"n{place}: {{type: map, input: n{place - 1}, fn: 'lambda x: x + 1'}}" for place in range(1, length))
    return "\n".join(["n0: {type: range, stop: 10000}", *maps])


SIZES: dict[str, tuple[Callable[[Program, int], str], int]] = {
    "a million files": (files, 1_000_000),
    "a 10 GB shard": (shard, 10_000),
    "3,000 nodes": (chain, 3000),
}


def sizes(program: Program) -> list[bool]:
    idle = idle_bytes(program)

    def measure(nodes: str) -> tuple[float, int]:
        began = time.monotonic()
        peak, _ = watch(program, nodes)
        return time.monotonic() - began, peak - idle

    print_header(["job", "a tenth of it", "all of it", ""])
    results = []
    for name, (make, size) in SIZES.items():
        usual, large = measure(make(program, size // 10)), measure(make(program, size))
        met = all(whole <= MOST_GROWTH * tenth for tenth, whole in zip(usual, large, strict=True))
        results.append(row(met, name, *(f"{seconds:.2f} s, {megabytes(peak)}" for seconds, peak in (usual, large))))
    return results


def long_run(program: Program, photos: Path, minutes: float) -> list[bool]:
    nodes = training(photos) + "\n    train: {type: consumer, input: ahead, step_ms: 100, epochs: 1000000}"
    print_header(["minute", "resident", "open files", "threads", ""])
    results = []
    report = program.folder / "report.json"
    with start(program, program.write("long", nodes), report, []) as process:
        try:
            for tenth in range(1, 11):
                time.sleep(6 * minutes)
                status = dict(re.findall(r"(\w+):\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()))
                resident = int(status["VmRSS"]) << 10
                if tenth <= 5:
                    most = MOST_LATE_GROWTH * resident
                open_files = len(os.listdir(f"/proc/{process.pid}/fd"))
                cells = f"{minutes * tenth / 10:g}", megabytes(resident), str(open_files), status["Threads"]
                results.append(row(resident <= most, *cells))
        finally:
            process.send_signal(signal.SIGINT)
    print_header(["minute", "what `auto` changed"])
    for step in json.loads(report.read_text())["tuning"]:
        print_row([f"{step['seconds'] / 60:.1f}", f"{step['node']}: {step['setting']} {step['value']}"])
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    parser.add_argument("--long-run", type=Path, metavar="DIR", help="run the ImageNet recipe on these JPEGs instead")
    parser.add_argument("--minutes", type=float, default=20, help="of the long run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = Program(arguments.headrace.resolve(), Path(scratch))
        photos = arguments.long_run
        return 0 if all(long_run(program, photos.resolve(), arguments.minutes) if photos else sizes(program)) else 1


if __name__ == "__main__":
    sys.exit(main())
