"""The memory estimate of `explain` against the peaks that a run reports."""

from collections.abc import Sequence
from dataclasses import dataclass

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

MOST_ERROR = 0.25
LEAST_SHARE = 0.1  # of the run's peak, for a node to be compared


@dataclass(frozen=True)
class Case:
    name: str
    nodes: str


DECODE = function("return decode_image(image)", takes="image")
TRAINING_CROP = function(
    "return normalize(random_resized_crop(decode_image(image), 224), [124, 116, 104], [58, 57, 57])", takes="image"
)
EXPAND = function("return zeros([65536]) + float32(value)")

CASES = [
    Case("one_at_a_time", chain(source=storage(10, size=32 * MIB), train=train(1))),
    Case("shuffle_buffer", chain(source=storage(300, size=256 * KIB), mixed=shuffle(200), train=train())),
    Case(
        "shuffled_positions", chain(source=numbers(5_000_000), mixed=shuffle("all"), batches=batch(1024), train=train())
    ),
    Case("cached", chain(source=storage(400, size=256 * KIB), kept=CACHE, train=train(0, 2))),
    Case(
        "cached_then_shuffled",
        chain(source=storage(400, size=256 * KIB), kept=CACHE, mixed=shuffle("all"), train=train(0, 2)),
    ),
    Case("large_batches", chain(source=storage(256, size=512 * KIB), batches=batch(64), train=train(5))),
    Case("full_prefetch", chain(source=storage(80, size=MIB), ahead=node("prefetch", buffer_size=40), train=train(4))),
    Case(
        "empty_prefetch",
        chain(source=storage(20, 10, size=16 * MIB), ahead=node("prefetch", buffer_size=20), train=train(1)),
    ),
    Case("fixed_calls", chain(source=storage(100, size=2 * MIB), fetch=work("sleep(20)", 8), train=train(1))),
    Case("expanded_then_shuffled", chain(source=numbers(400), expand=EXPAND, mixed=shuffle(300), train=train())),
    Case("decoded_photos", chain(photos=PHOTOS, decode=DECODE, kept=CACHE, train=train(0, 2))),
    Case("encoded_photos", chain(photos=PHOTOS, kept=CACHE, train=train(0, 2))),
    Case("shuffled_photos", chain(photos=PHOTOS, decode=DECODE, mixed=shuffle(150), train=train())),
    Case(
        "training_recipe",
        chain(
            photos=PHOTOS,
            mixed=shuffle("all"),
            augment=TRAINING_CROP,
            batches=batch(25),
            ahead=PREFETCH,
            train=train(60, 2),
        ),
    ),
    Case(
        "interleaved",
        chain(
            names=numbers(16),
            file=storage(10, 1, size=2 * MIB),
            files=node("interleave", input="names", each="file", cycle_length=4),
            train=train(2),
        ),
    ),
    Case(
        "filtered_then_cached",
        chain(
            source=storage(600, size=256 * KIB),
            few=node("filter", fn="lambda value: value % 3 == 0"),
            kept=CACHE,
            train=train(),
        ),
    ),
]


def run(program: Program, cases: Sequence[Case]) -> bool:
    print_header(["pipeline", "estimate", "reported", "ratio", "its large nodes", ""])
    all_met = True
    for case in cases:
        pipeline = program.write(case.name, case.nodes)
        explained, report = program.json("explain", pipeline, "--json"), program.report(pipeline)
        estimate, peak = explained["estimated_peak_bytes"], report["peak_bytes"]
        ratios = {
            name: explained["nodes"][name]["estimated_peak_bytes"] / max(figures["peak_bytes"], 1)
            for name, figures in report["nodes"].items()
            if "estimated_peak_bytes" in explained["nodes"][name]
            and max(figures["peak_bytes"], explained["nodes"][name]["estimated_peak_bytes"]) >= LEAST_SHARE * peak
        }
        met = all(abs(ratio - 1) <= MOST_ERROR for ratio in [estimate / peak, *ratios.values()])
        all_met &= met
        by_node = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
        print_row(
            [
                case.name,
                mebibytes(estimate),
                mebibytes(peak),
                f"{estimate / peak:.2f}",
                by_node,
                "" if met else "MISSED",
            ]
        )
    return all_met
