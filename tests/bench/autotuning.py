"""`auto` against the best hand-set values that a grid search finds."""

import bisect
import itertools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from nodes import KIB, MIB, PREFETCH, Node, batch, chain, node, numbers, storage, train, work
from program import Program, mebibytes, print_header, print_row, set_flags

SETTLING_SECONDS = 2.0
HAND_SET_SETTLING_SECONDS = 0.3
WINDOW_SECONDS = 1.0
LEAST_RATE = 0.95
MOST_MEMORY = 2.0
TIED_RATE = 0.98  # of the settings this near the fastest, the one with the least memory is the best

CORES = len(os.sched_getaffinity(0))
MAP, BUFFER, FILES = "work.num_parallel_calls", "ahead.buffer_size", "files.num_parallel_calls"


@dataclass(frozen=True)
class Case:
    name: str
    nodes: str  # never ends, and leaves the grid's parameters at auto
    grid: Mapping[str, Sequence[int]]


def endless(size: int, read_ms: float = 0) -> Node:
    return storage(1_000_000_000, read_ms, size=size)


CASES = [
    Case("cpu_bound", chain(source=endless(256 * KIB), work=work("spin(2)"), train=train()), {MAP: [CORES, 2 * CORES]}),
    Case(
        "cpu_then_batch",
        chain(source=endless(128 * KIB), work=work("spin(1)"), batches=batch(16), ahead=PREFETCH, train=train(4)),
        {MAP: [CORES, 2 * CORES], BUFFER: [1, 2]},
    ),
    Case(
        "latency", chain(source=endless(128 * KIB), work=work("sleep(20)"), train=train(2)), {MAP: [4, 8, 12, 16, 32]}
    ),
    Case(
        "long_latency",
        chain(source=endless(64 * KIB), work=work("sleep(100)"), train=train(1)),
        {MAP: [32, 64, 96, 128, 256]},
    ),
    Case(
        "wait_then_compute",
        chain(source=endless(128 * KIB), work=work("sleep(30)"), decode=work("spin(1)"), train=train(1.5)),
        {MAP: [12, 24, 48], "decode.num_parallel_calls": [1, 2]},
    ),
    Case(
        "slow_files",
        chain(
            names=numbers(1_000_000),
            file=storage(40, 10, 40, 128 * KIB),
            files=node("interleave", input="names", each="file", cycle_length=16),
            train=train(1),
        ),
        {FILES: [4, 8, 12, 16, 32]},
    ),
    Case(
        "bursty_input",
        chain(
            source=endless(256 * KIB),
            work=work("sleep(50 if value % 25 == 0 else 0)", 1),
            ahead=PREFETCH,
            train=train(2.5),
        ),
        {BUFFER: [2, 8, 16, 24, 32, 64]},
    ),
    Case(
        "stragglers",
        chain(source=endless(128 * KIB), work=work("sleep(80 if value % 20 == 0 else 4)"), train=train(2)),
        {MAP: [4, 8, 16, 24, 32, 64]},
    ),
    Case(
        "large_elements",
        chain(source=endless(8 * MIB), work=work("sleep(25)"), ahead=PREFETCH, train=train(10)),
        {MAP: [2, 3, 4, 8], BUFFER: [1, 2]},
    ),
    Case(
        "slow_consumer",
        chain(source=endless(MIB, 1), work=work("sleep(5)"), ahead=PREFETCH, train=train(20)),
        {MAP: [1, 2, 4], BUFFER: [1, 4]},
    ),
    Case(
        "slow_source",
        chain(source=endless(512 * KIB, 5), work=work("sleep(18)"), ahead=PREFETCH, train=train(1)),
        {MAP: [2, 4, 8, 16], BUFFER: [1]},
    ),
    Case(
        "latency_rises",
        chain(source=endless(128 * KIB), work=work("sleep(5 if value < 50 else 60)"), train=train(2)),
        {MAP: [8, 16, 32, 64]},
    ),
]


@dataclass(frozen=True)
class Result:
    rate: float
    peak_bytes: int
    settings: Mapping[str, int]


def measure(program: Program, pipeline: Path, settings: Mapping[str, int], settling: float) -> Result:
    """The rate of the consumer's steps once `settling` seconds have passed, and the most that the nodes ever held."""
    trace = program.folder / "trace.json"
    end = settling + WINDOW_SECONDS
    report = program.report(pipeline, "--trace", trace, *set_flags(settings), seconds=end + 0.05)
    events = json.loads(trace.read_text())["traceEvents"]
    steps = sorted((e["ts"] / 1e6, e["args"]["number"]) for e in events if e["ph"] == "X" and e["name"] == "train")
    (began, first), (ended, last) = steps[bisect.bisect(steps, (settling, 0))], steps[-1]
    return Result((last - first) / (ended - began), report["counted_peak_bytes"], settings)


def search(program: Program, pipeline: Path, grid: Mapping[str, Sequence[int]]) -> Result:
    results = [
        measure(program, pipeline, dict(zip(grid, values, strict=True)), HAND_SET_SETTLING_SECONDS)
        for values in itertools.product(*grid.values())
    ]
    fastest = max(result.rate for result in results)
    leanest = min((each for each in results if each.rate >= TIED_RATE * fastest), key=lambda each: each.peak_bytes)
    return Result(fastest, leanest.peak_bytes, leanest.settings)


def run(program: Program, cases: Sequence[Case], grids: Path | None) -> bool:
    known = json.loads(grids.read_text()) if grids and grids.exists() else {}
    print_header(["pipeline", "best by hand", "its rate", "its memory", "auto's rate", "auto's memory", ""])
    all_met = True
    for case in cases:
        pipeline = program.write(case.name, case.nodes)
        best = Result(**known[case.name]) if case.name in known else search(program, pipeline, case.grid)
        if grids:
            known[case.name] = asdict(best)
            grids.write_text(json.dumps(known, indent=1))
        auto = measure(program, pipeline, {}, SETTLING_SECONDS)
        rate, memory = auto.rate / best.rate, auto.peak_bytes / best.peak_bytes
        met = rate >= LEAST_RATE and memory <= MOST_MEMORY
        all_met &= met
        settings = ", ".join(f"{name.split('.')[0]} {value}" for name, value in best.settings.items())
        by_hand = [settings, f"{best.rate:.0f}/s", mebibytes(best.peak_bytes)]
        print_row([case.name, *by_hand, f"{rate:.0%}", f"{memory:.2f}×", "" if met else "MISSED"])
    return all_met
