#!/usr/bin/env python3
"""Whether reported memory is true, and what tracing, threads and a large folder cost.

It prints Markdown tables, and exits with 1 if a target is missed. Run it on an idle machine.
"""

import argparse
import json
import os
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from program import Program, print_header, print_row

MEMORY_ERROR = 0.10
GROWTH = 0.10
TRACING_COST = 0.02
LEAST_SCALING = 1.8
FIRST_BATCH_SECONDS = 1.0

RECIPE = "normalize(random_flip(random_resized_crop({}, 224)), [124, 116, 104], [58, 57, 57])"
TRAINING = """
    files: {{type: image_folder, path: {folder}}}
    decoded: {{type: map, input: files, fn: 'lambda image: decode_image(image)', bypass: {uncached}}}
    kept: {{type: cache, input: decoded, bypass: {uncached}}}
    mixed: {{type: shuffle, input: kept, buffer_size: all}}
    passes: {{type: repeat, input: mixed, count: {passes}}}
    work: {{type: map, input: passes, fn: 'lambda image: {recipe}'}}
    batches: {{type: batch, input: work, batch_size: 50}}
    ahead: {{type: prefetch, input: batches}}"""
SMALL_IMAGES = """
    source: {type: range, stop: 60000}
    images: {type: map, input: source, fn: 'lambda x: uint8(reshape(arange(784), [28, 28]) + x)'}
    kept: {type: cache, input: images}
    mixed: {type: shuffle, input: kept, buffer_size: 10000}
    work: {type: map, input: mixed, fn: 'lambda x: (flip(x, 1) if random_uniform() < 0.5 else x) / 255'}
    batches: {type: batch, input: work, batch_size: 128}
    ahead: {type: prefetch, input: batches}"""
ARITHMETIC = """
    source: {type: range, stop: 1000}
    work: {type: map, input: source, fn: 'lambda x: sum(sin(float32(arange(50000) + x)))'}
    batches: {type: batch, input: work, batch_size: 50}"""
LARGE_ELEMENTS = """
    source: {type: simulated, count: 60, open_ms: 0, read_ms: 0, bytes: 8000000}
    ahead: {type: prefetch, input: source, buffer_size: 24}
    train: {type: consumer, input: ahead, step_ms: 20}"""
MEMORY_CASES = {
    "a queue of 8 MB elements": LARGE_ELEMENTS,
    "a shuffle of 100 KB elements": """
        source: {type: simulated, count: 3000, open_ms: 0, read_ms: 0, bytes: 100000}
        mixed: {type: shuffle, input: source, buffer_size: 1000}""",
    "a shuffle of 8-byte elements": """
        source: {type: simulated, count: 200000, open_ms: 0, read_ms: 0}
        mixed: {type: shuffle, input: source, buffer_size: all}""",
    "a cache of short texts": """
        source: {type: range, stop: 1500000}
        texts: {type: map, input: source, fn: 'lambda x: f"line {x}"'}
        kept: {type: cache, input: texts}""",
    "a cache of short ragged rows": """
        source: {type: range, stop: 500000}
        rows: {type: map, input: source, fn: 'lambda x: arange(x % 20)'}
        kept: {type: cache, input: rows}""",
    "a cache of small images": SMALL_IMAGES,
}


def training(folder: Path, cached: bool = False, passes: int = 1) -> str:
    recipe = RECIPE.format("image" if cached else "decode_image(image)")
    return TRAINING.format(
        folder=json.dumps(str(folder)), uncached=json.dumps(not cached), recipe=recipe, passes=passes
    )


def image_folder(program: Program, classes: int, per_class: int) -> Path:
    """Small BMPs. They are links to a few files, which are quick to make."""
    root = program.folder / f"{classes}x{per_class}"
    pixels = bytes(range(256)) * 48
    image = b"BM" + struct.pack("<6I2H6I", 54 + len(pixels), 0, 54, 40, 64, 64, 1, 24, 0, len(pixels), 0, 0, 0, 0)
    for label in range(0 if root.exists() else classes):
        folder = root / f"class_{label:04}"
        folder.mkdir(parents=True)
        for number in range(per_class):
            name = f"{folder}/photo_{number * 7919 % per_class:06}.bmp"
            if number % 10_000 == 0:
                Path(original := name).write_bytes(image + pixels)
            else:
                os.link(original, name)
    return root


def start(program: Program, pipeline: Path, report: Path, flags: Sequence[str]) -> subprocess.Popen[bytes]:
    command = [str(program.executable), "run", str(pipeline), "--report", str(report), *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def watch(program: Program, nodes: str, *flags: str) -> tuple[int, Any]:
    """The most that was resident, and the report. A child's rusage will not do, as it inherits its parent's peak."""
    report = program.folder / "report.json"
    peak = 0
    with start(program, program.write("watched", nodes), report, flags) as process:
        while process.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, int(found[1]) << 10)
            time.sleep(0.002)
    if process.returncode != 0:
        raise RuntimeError(f"this pipeline failed: {nodes}")
    return peak, json.loads(report.read_text())


def idle_bytes(program: Program) -> int:
    return watch(program, "source: {type: simulated}")[0]


def row(met: bool, *cells: str) -> bool:
    print_row([*cells, "" if met else "MISSED"])
    return met


def megabytes(size: int) -> str:
    return f"{size / (1 << 20):.0f} MiB"


def memory(program: Program, photos: Path | None) -> list[bool]:
    cases: dict[str, Sequence[str]] = {name: [nodes] for name, nodes in MEMORY_CASES.items()}
    cases["the queue, with a budget of 64 MiB"] = [LARGE_ELEMENTS, "--memory-budget=64MiB"]
    cases["a million files, shuffled"] = [training(image_folder(program, 1000, 1000)), "--limit=20"]
    if photos:
        cases["the ImageNet recipe"] = [training(photos), "--epochs=4"]
        cases["the same, with a budget of 32 MiB"] = [training(photos), "--epochs=4", "--memory-budget=32MiB"]
        cases["the same, from a cache"] = [training(photos, cached=True), "--epochs=4"]
    idle = idle_bytes(program)
    print_header(["pipeline", "resident beyond idle", "reported", "counted", ""])
    results = []
    for name, arguments in cases.items():
        peak, report = watch(program, *arguments)
        resident = peak - idle
        reported, counted = report["peak_bytes"] / resident, report["counted_peak_bytes"] / resident
        results.append(
            row(abs(reported - 1) <= MEMORY_ERROR, name, megabytes(resident), f"{reported:.0%}", f"{counted:.0%}")
        )
    return results


def growth(program: Program, photos: Path | None) -> list[bool]:
    cases = {"small images": SMALL_IMAGES} | ({"the ImageNet recipe": training(photos)} if photos else {})
    idle = idle_bytes(program)
    print_header(["pipeline", "resident over 10 epochs", "over 100", ""])
    results = []
    for name, nodes in cases.items():
        short, long = (watch(program, nodes, f"--epochs={epochs}")[0] - idle for epochs in (10, 100))
        results.append(row(long <= short * (1 + GROWTH), name, megabytes(short), megabytes(long)))
    return results


def timed_cases(photos: Path | None, passes: int) -> dict[str, str]:
    return {"arithmetic": ARITHMETIC} | ({"the ImageNet recipe": training(photos, passes=passes)} if photos else {})


def tracing_cost(program: Program, pipeline: Path, flags: Sequence[str]) -> float:
    """In CPU time. The two runs share one core at the same time, so that noise falls on both alike."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    runs = [start(program, pipeline, Path(os.devnull), [*flags, *more]) for more in ([], ["--no-trace"])]
    os.sched_setaffinity(0, cores)
    seconds = []
    for run in runs:
        _, run.returncode, usage = os.wait4(run.pid, 0)
        if run.returncode != 0:
            raise RuntimeError(f"{pipeline} failed.")
        seconds.append(usage.ru_utime + usage.ru_stime)
    return seconds[0] / seconds[1] - 1


def tracing(program: Program, photos: Path | None) -> list[bool]:
    cases = {name: (nodes, 4) for name, nodes in timed_cases(photos, 1).items()} | {"small images": (SMALL_IMAGES, 15)}
    print_header(["pipeline", "tracing's cost, median of 5", "range", ""])
    results = []
    for name, (nodes, epochs) in cases.items():
        pipeline = program.write("traced", nodes)
        costs = [tracing_cost(program, pipeline, ["--threads=2", f"--epochs={epochs}"]) for _ in range(5)]
        cost = statistics.median(costs)
        results.append(row(cost < TRACING_COST, name, f"{cost:+.1%}", f"{min(costs):+.1%} to {max(costs):+.1%}"))
    return results


def scaling(program: Program, photos: Path | None) -> list[bool]:
    def best_epoch(pipeline: Path, threads: int) -> float:
        report = program.report(pipeline, "--epochs=3", f"--threads={threads}")
        return float(min(epoch["seconds"] for epoch in report["epochs"][1:]))

    print_header(["pipeline", "two threads over one, median of 5", "range", ""])
    results = []
    for name, nodes in timed_cases(photos, 4).items():
        pipeline = program.write("scaled", nodes)
        gains = [best_epoch(pipeline, 1) / best_epoch(pipeline, 2) for _ in range(5)]
        gain = statistics.median(gains)
        results.append(row(gain >= LEAST_SCALING, name, f"{gain:.2f}×", f"{min(gains):.2f}× to {max(gains):.2f}×"))
    return results


def first_batch(program: Program, _photos: Path | None) -> list[bool]:
    print_header(["100,000 files", "from start to exit after one batch, slowest of 3", ""])
    results = []
    for name, classes in {"in 100 classes": 100, "in one folder": 1}.items():
        pipeline = program.write("first", training(image_folder(program, classes, 100_000 // classes)))
        slowest = 0.0
        for _ in range(3):
            began = time.monotonic()
            program.report(pipeline, "--limit=1")
            slowest = max(slowest, time.monotonic() - began)
        results.append(row(slowest < FIRST_BATCH_SECONDS, name, f"{slowest * 1000:.0f} ms"))
    return results


SUITES: dict[str, Callable[[Program, Path | None], list[bool]]] = {
    suite.__name__: suite for suite in (memory, growth, tracing, scaling, first_batch)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these of: {', '.join(SUITES)}")
    parser.add_argument("--photos", type=Path, metavar="DIR", help="a few hundred JPEGs, for the ImageNet recipe")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the pipeline files and their data here")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.names if name not in SUITES]:
        parser.error(f"there is no suite called {unknown[0]}. Choose from: {', '.join(SUITES)}.")

    with tempfile.TemporaryDirectory() as scratch:
        program = Program(arguments.headrace.resolve(), (arguments.keep or Path(scratch)).resolve())
        program.folder.mkdir(parents=True, exist_ok=True)
        photos = arguments.photos.resolve() if arguments.photos else None
        met = [all(SUITES[name](program, photos)) for name in arguments.names or SUITES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
