#!/usr/bin/env python3
"""Pipelines through the Python package, beside `headrace run`. It exits with 1 if one keeps under 90% of its speed.

It measures time, so run it on an idle machine, with the package installed or with PYTHONPATH=build/python.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import headrace
from program import Program, print_header, print_row

LEAST_SHARE = 0.9
EPOCHS = 4

FASHION = """
    images: {type: idx, path: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz, field: image}
    labels: {type: idx, path: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz, field: label}
    pairs: {type: zip, inputs: [images, labels]}
    kept: {type: cache, input: pairs}
    mixed: {type: shuffle, input: kept, buffer_size: 10000}
    scaled: {type: map, input: mixed, fn: 'lambda image: (flip(image, 1) if random_uniform() < 0.5 else image) / 255'}
    batches: {type: batch, input: scaled, batch_size: 128}
    ahead: {type: prefetch, input: batches}"""
IMAGENET = """
    files: {type: image_folder, path: "PHOTOS"}
    mixed: {type: shuffle, input: files, buffer_size: all}
    again: {type: repeat, input: mixed}
    enough: {type: take, input: again, count: 2000}
    crops: {type: map, input: enough, fn: 'lambda image: normalize(random_flip(random_resized_crop(decode_image(image),
        224)), [124, 116, 104], [58, 57, 57])'}
    batches: {type: batch, input: crops, batch_size: 50}
    ahead: {type: prefetch, input: batches}"""


def on_the_command_line(program: Program, file: Path) -> float:
    """The seconds of the best epoch after the first."""
    return float(min(epoch["seconds"] for epoch in program.report(file, f"--epochs={EPOCHS}")["epochs"][1:]))


def through_python(file: Path, framework: str) -> float:
    seconds = []
    with headrace.load(file, framework=framework) as loader:
        for _ in range(EPOCHS):
            start = time.perf_counter()
            for _batch in loader:
                pass
            seconds.append(time.perf_counter() - start)
    return min(seconds[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    parser.add_argument("files", type=Path, nargs="*", help="pipelines to time, in place of its own")
    parser.add_argument("--photos", type=Path, help="a sub-folder of JPEGs for each class; else only Fashion-MNIST")
    parser.add_argument("--frameworks", nargs="+", default=["numpy"])
    parser.add_argument("--rounds", type=int, default=5, help="the table has the medians of so many")
    arguments = parser.parse_intermixed_args()

    met = True
    print_header(["pipeline", "framework", "`headrace run`, ms an epoch", "Python", "share of the speed"])
    with tempfile.TemporaryDirectory() as scratch:
        program = Program(arguments.headrace.resolve(), Path(scratch))
        own = [program.write("fashion", FASHION)]
        if arguments.photos:
            own.append(program.write("imagenet", IMAGENET.replace("PHOTOS", str(arguments.photos.resolve()))))
        for file in arguments.files or own:
            rounds = [
                [on_the_command_line(program, file), *(through_python(file, name) for name in arguments.frameworks)]
                for _ in range(arguments.rounds)
            ]
            bare, *others = map(statistics.median, zip(*rounds, strict=True))
            for name, seconds in zip(arguments.frameworks, others, strict=True):
                print_row([file.stem, name, f"{bare * 1000:.1f}", f"{seconds * 1000:.1f}", f"{bare / seconds:.0%}"])
                met &= bare / seconds >= LEAST_SHARE
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
