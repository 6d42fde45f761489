"""Random pipelines over real files give what a plain model in Python does, whole and across a checkpoint."""

import csv
import gzip
import io
import itertools
import json
import os
import random
import tarfile

import numpy as np
import pytest


def write_csv(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([["n", "text"], *[[n, f'a, "b"\n{n}'] for n in rows]])


def write_tar(path, rows):
    with tarfile.open(path, "w") as tar:
        for n in rows:
            member = tarfile.TarInfo(f"{n}.cls")
            member.size = len(str(n))
            tar.addfile(member, io.BytesIO(str(n).encode()))


# The extension, how to write a file, the source's settings, and a function that gives the field `n`.
FORMATS = [
    ("csv", write_csv, "type: csv, types: {n: int64, text: bytes}", "lambda n: {'n': n}"),
    (
        "jsonl.gz",
        lambda path, rows: path.write_bytes(gzip.compress("".join(f'{{"n": {n}}}\n' for n in rows).encode())),
        "type: jsonl",
        "lambda n: {'n': n}",
    ),
    (
        "txt",
        lambda path, rows: path.write_text("\r\n".join(map(str, rows))),
        "type: text_lines",
        "lambda x: {'n': int(x)}",
    ),
    ("npy", lambda path, rows: np.save(path, np.array(rows, ">i4")), "type: npy", "lambda x: {'n': int64(x)}"),
    ("tar", write_tar, "type: webdataset", "lambda cls: {'n': int(cls)}"),
]


def interleaved(branches, cycle, block):
    """As tf.data's manual describes it."""
    waiting, places, out = [iter(each) for each in branches], [None] * cycle, []
    for place in itertools.cycle(range(cycle)):
        if not waiting and not any(places):
            return out
        places[place] = places[place] or (waiting.pop(0) if waiting else None)
        taken = list(itertools.islice(places[place] or [], block))
        out += taken
        if len(taken) < block:
            places[place] = None


class Model:
    """A pipeline's text, beside the values that it should give."""

    def __init__(self, draws, folder):
        self.draws, self.nodes, self.is_shuffled = draws, [], False
        extension, write, settings, fn = draws.choice(FORMATS)
        numbers = itertools.count()
        files = [[next(numbers) for _ in range(draws.choice([1, 2, 7, 40]))] for _ in range(draws.randint(1, 12))]
        for index, rows in enumerate(files):
            write(folder / f"{index:02}.{extension}", rows)
        if draws.random() < 0.5:
            self.add(f"{settings}, path: '*.{extension}'", False)
            self.values = sum(files, [])
        else:
            cycle, block = draws.randint(1, 5), draws.randint(1, 4)
            self.add(f"{settings}, path: '${{item.path}}'", False)
            self.add(f"type: list_files, pattern: '*.{extension}'", False)
            self.add(f"type: interleave, each: n0, cycle_length: {cycle}, block_length: {block}")
            self.values = interleaved(files, cycle, block)
        self.add(f'type: map, fn: "{fn}"')

    def add(self, settings, reads=True):
        number = len(self.nodes)
        self.nodes.append(f"n{number}: {{{settings}{f', input: n{number - 1}' if reads else ''}}}")

    def add_stage(self):
        k, values = self.draws.randint(2, 9), self.values
        any_order = [
            (f"type: map, fn: 'lambda n: n * {k} + 1'", [n * k + 1 for n in values]),
            (
                f"type: map, on_error: skip, fn: 'lambda n: n + 9 // (n % {k})'",
                [n + 9 // (n % k) for n in values if n % k],
            ),
            (f"type: filter, fn: 'lambda n: n % {k} != 1'", [n for n in values if n % k != 1]),
            ("type: repeat, count: 2", values * 2),
            ("type: prefetch", values),
            ("type: cache, accept: [frozen-randomness]", values),
            (f"type: shuffle, buffer_size: {k * k}", values),
        ]
        by_position = [
            (f"type: skip, count: {k}", values[k:]),
            (f"type: take, count: {k * 20}", values[: k * 20]),
            (f"type: shard, count: {k}, index: 1", values[1::k]),
        ]
        settings, self.values = self.draws.choice(any_order + ([] if self.is_shuffled else by_position))
        self.is_shuffled |= "shuffle" in settings
        self.add(settings)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HEADRACE_RANDOM_PIPELINES", "60"))))
def test_a_random_pipeline_gives_the_models_elements(seed, printed, pipeline, tmp_path):
    draws = random.Random(seed)
    model = Model(draws, tmp_path)
    for _ in range(draws.randint(0, 5)):
        model.add_stage()
    size = draws.randint(1, 9)
    model.add(f"type: batch, batch_size: {size}")
    file = pipeline("\n".join(model.nodes))

    batches = [each["n"] for each in printed(file, "--threads", draws.randint(1, 4))]
    order = sorted if model.is_shuffled else list
    assert order(sum(batches, [])) == order(model.values), json.dumps(model.nodes, indent=1)
    assert {len(each) for each in batches[:-1]} <= {size}

    parts = []
    for limit in (draws.randint(0, len(batches)), draws.randint(0, 3), len(batches)):
        parts += printed(file, "--limit", limit, "--checkpoint", tmp_path / "at", "--resume", tmp_path / "at")
    assert [each["n"] for each in parts] == batches
