"""Pipelines with planted faults: does `advise` name the node, and predict what its fixes gain?"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nodes import (
    CACHE,
    KIB,
    MIB,
    PHOTOS,
    PREFETCH,
    batch,
    chain,
    function,
    node,
    numbers,
    shuffle,
    storage,
    train,
    work,
)
from program import Program, mebibytes, print_header, print_row

MOST_ERROR = 0.2
NEAR_BEST = 1.1


@dataclass(frozen=True)
class Case:
    name: str
    nodes: str
    bottleneck: str
    fix: str | None  # a kind that must be among the fixes; None if there must be none
    flags: Sequence[str] = ()
    best_ms: float | None = None  # what the best form takes, where that can be worked out on paper


GUIDE = storage(3, read_ms=15, open_ms=30)
TWO_IN_TURN = node("interleave", input="two", each="source", cycle_length=2, num_parallel_calls=1)
IN_TURN = node("interleave", input="names", each="file", cycle_length=4, num_parallel_calls=1)
AUGMENT = "random_flip(random_resized_crop(decode_image(image), 64))"

CASES = [
    Case("guide_naive", chain(source=GUIDE, train=train(10, 2)), "source", "prefetch", best_ms=115),
    Case(
        "guide_map",
        chain(source=GUIDE, slow=work("sleep(30)", 1), train=train(10, 2)),
        "slow",
        "parallel_map",
        best_ms=145,
    ),
    Case(
        "guide_interleave",
        chain(source=GUIDE, two=numbers(2), mixed=TWO_IN_TURN, train=train(10, 2)),
        "source",
        "parallel_interleave",
        best_ms=165,
    ),
    Case(
        "guide_cache",
        chain(source=GUIDE, slow=work("sleep(30)", 1), kept=CACHE, train=train(10, 5)),
        "slow",
        "parallel_map",
        best_ms=235,
    ),
    Case("no_prefetch", chain(source=storage(60, 6), train=train(5)), "source", "prefetch"),
    Case(
        "no_prefetch_of_batches",
        chain(source=storage(160, 2), batches=batch(16), train=train(25)),
        "source",
        "prefetch",
    ),
    Case(
        "serial_waiting",
        chain(source=storage(80, 1), fetch=work("sleep(8)", 1), train=train(1)),
        "fetch",
        "parallel_map",
    ),
    Case(
        "serial_computing", chain(source=numbers(150), heavy=work("spin(3)", 1), train=train()), "heavy", "parallel_map"
    ),
    Case(
        "too_few_calls", chain(source=numbers(100), fetch=work("sleep(12)", 2), train=train(2)), "fetch", "parallel_map"
    ),
    Case(
        "second_of_three_maps",
        chain(
            source=numbers(60),
            first=work("sleep(1)", 1),
            second=work("sleep(7)", 1),
            third=work("spin(0.5)", 1),
            train=train(2),
        ),
        "second",
        "parallel_map",
    ),
    Case(
        "two_equal_stages",
        chain(
            source=numbers(60),
            a=work("sleep(8.7)", 1),
            between=PREFETCH,
            b=work("sleep(8.4)", 1),
            ahead=PREFETCH,
            train=train(2),
        ),
        "a",
        "parallel_map",
    ),
    Case(
        "files_in_turn",
        chain(names=numbers(8), file=storage(15, 4, 20), files=IN_TURN, train=train(1)),
        "file",
        "parallel_interleave",
    ),
    Case(
        "one_file_at_a_time",
        chain(
            names=numbers(8),
            file=storage(20, 4, 10),
            files=node("interleave", input="names", each="file", cycle_length=1, num_parallel_calls=1),
            train=train(0.5),
        ),
        "file",
        "parallel_interleave",
    ),
    Case(
        "remote_files_in_turn",
        chain(lines=node("text_lines", path="SERVER/part-{00..15}.txt"), batches=batch(100), train=train(1)),
        "lines",
        "parallel_interleave",
    ),
    Case("no_cache", chain(source=storage(40, 4, size=64 * KIB), ahead=PREFETCH, train=train(1, 5)), "source", "cache"),
    Case(
        "no_cache_before_repeat",
        chain(source=storage(30, 5), mixed=shuffle(10), again=node("repeat", count=5), ahead=PREFETCH, train=train(1)),
        "source",
        "cache",
    ),
    Case(
        "cache_beyond_memory",
        chain(source=storage(40, 5, size=512 * KIB), ahead=PREFETCH, train=train(1, 4)),
        "source",
        "cache",
        ["--memory-budget=8MiB"],
    ),
    Case(
        "endless",
        chain(source=storage(20, 5), again=node("repeat"), ahead=PREFETCH, train=train(1)),
        "source",
        "cache",
        ["--limit=200"],
    ),
    Case(
        "slow_then_random",
        chain(source=numbers(100), augment=function("spin(2)", "return value + random_uniform()"), train=train(0.5, 6)),
        "augment",
        "split",
    ),
    Case(
        "decoding_every_epoch",
        chain(
            photos=PHOTOS,
            mixed=shuffle("all"),
            augment=function(f"return {AUGMENT}", takes="image"),
            batches=batch(20),
            ahead=PREFETCH,
            train=train(2, 6),
        ),
        "augment",
        "split",
    ),
    Case(
        "work_after_shuffle",
        chain(source=numbers(100), mixed=shuffle("all"), heavy=work("spin(2)"), ahead=PREFETCH, train=train(0.5, 5)),
        "heavy",
        "cache",
    ),
    Case(
        "expanded_before_shuffle",
        chain(
            source=storage(200, 2),
            expand=function("return zeros([65536]) + float32(value)"),
            mixed=shuffle(150),
            train=train(),
        ),
        "source",
        "map_later",
    ),
    Case(
        "expanded_before_cache",
        chain(
            source=numbers(60),
            prepare=function("spin(8)", "small = float32(value) * 2", "return zeros([262144]) + small"),
            kept=CACHE,
            train=train(1, 2),
        ),
        "prepare",
        "split",
    ),
    Case(
        "late_filter",
        chain(
            source=numbers(300),
            heavy=function("spin(2)", 'return {"value": value, "square": value * value}'),
            few=node("filter", fn="lambda value: value % 4 == 0"),
            train=train(),
        ),
        "heavy",
        "filter_earlier",
    ),
    Case(
        "slow_side_of_zip",
        chain(
            images=storage(80, 1),
            labels=node("range", stop=80, field="label"),
            look_up=function("sleep(6)", "return label", takes="label", calls=1),
            pairs=node("zip", inputs=["images", "look_up"]),
            train=train(2),
        ),
        "look_up",
        "parallel_map",
    ),
    Case(
        "slow_second_half",
        chain(
            first=storage(40, 1),
            second=storage(40, 7),
            both=node("concatenate", inputs=["first", "second"]),
            train=train(4),
        ),
        "second",
        "prefetch",
    ),
    Case(
        "sharded_and_batched",
        chain(
            source=numbers(512),
            mine=node("shard", count=4, index=1),
            fetch=work("sleep(4)", 1),
            batches=batch(16),
            train=train(12),
        ),
        "fetch",
        "parallel_map",
    ),
    Case(
        "slow_map_in_a_branch",
        chain(
            names=numbers(6),
            file=storage(15, 1, 5),
            parse=work("sleep(5)", 1),
            files=node("interleave", input="names", each="parse", cycle_length=2, num_parallel_calls=1),
            train=train(1.5),
        ),
        "parse",
        "parallel_map",
    ),
    Case("input_keeps_up", chain(source=storage(40, 2, size=MIB), ahead=PREFETCH, train=train(10)), "train", None),
    Case(
        "too_few_cores",
        chain(source=numbers(100), heavy=work("spin(4)"), train=train(1)),
        "heavy",
        None,
        ["--threads=1"],
    ),
]


def best_run(program: Program, pipeline: Path, flags: Sequence[str]) -> tuple[float, int]:
    """The least seconds of two runs, each with no disk cache to start from, and the memory."""
    reports = []
    for _ in range(2):
        program.clear_caches()
        reports.append(program.report(pipeline, *flags))
    return min(report["seconds"] for report in reports), reports[0]["peak_bytes"]


def digests_of(program: Program, pipeline: Path, flags: Sequence[str]) -> str:
    return program.output("print", pipeline, "--digest", "--set=train.step_ms=0", *flags)


def run(program: Program, cases: Sequence[Case], server: str) -> bool:
    print_header(["pipeline", "bottleneck", "fixes", "predicted", "measured", "memory", ""])
    all_met = True
    for case in cases:
        pipeline = program.write(case.name, case.nodes.replace("SERVER", server))
        advised = pipeline.with_suffix(".advised.yaml")
        advice = program.json("advise", pipeline, "--json", "--apply", advised, *case.flags)
        kinds = [fix["kind"] for fix in advice["fixes"] if fix["keeps_elements"]]
        before, memory_before = best_run(program, pipeline, case.flags)
        after, memory_after = best_run(program, advised, case.flags)
        predicted, measured = advice["predicted_speedup"], before / after
        digests = [digests_of(program, each, case.flags) for each in (pipeline, advised)]
        checks = {
            "wrong node": advice["bottleneck"] == case.bottleneck,
            "wrong fix": case.fix in kinds if case.fix else not kinds,
            "prediction": abs(predicted / measured - 1) <= MOST_ERROR,
            "not its best form": case.best_ms is None or after * 1000 <= NEAR_BEST * case.best_ms,
            "other elements": digests[0] == digests[1],
        }
        misses = [name for name, met in checks.items() if not met]
        all_met &= not misses
        figures = [f"{predicted:.2f}×", f"{measured:.2f}×", f"{mebibytes(memory_before)} → {mebibytes(memory_after)}"]
        verdict = "MISSED: " + ", ".join(misses) if misses else ""
        print_row([case.name, advice["bottleneck"], ", ".join(kinds) or "none", *figures, verdict])
    return all_met
