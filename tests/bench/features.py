"""Times sources, orderings and decoders beside a library, through each interface, on a small and a large made-up input.

PYTHONPATH=build/python ~/.cache/headrace/frameworks/bin/python tests/bench/features.py build [NAME...]
"""

import argparse
import contextlib
import io
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import headrace
import numpy as np
import soundfile
from nodes import PREFETCH, Node, batch, chain, node, shuffle
from photos import png
from PIL import Image
from program import Program, print_header, print_row
from pycocotools.coco import COCO

TIFFS = ("tiff_lzw", "tiff_adobe_deflate")
SOUNDS = ("wav", "flac", "mp3", "ogg")


def write_copies(folder: str, extension: str, contents: bytes, count: int) -> None:
    Path(folder).mkdir(parents=True)
    Path(f"{folder}/0.{extension}").write_bytes(contents)
    for number in range(1, count):
        os.link(f"{folder}/0.{extension}", f"{folder}/{number}.{extension}")


def write_data(images: int) -> None:
    """For each image there are 50 rows, 10 lines of JSON, and a hundredth of a TIFF file and of each sound."""
    random, rows = np.random.default_rng(1), 50 * images
    np.savez(
        "rows.npz", label=random.zipf(1.5, rows) % 1000, weight=random.random(rows), x=random.random((rows, 8), "f4")
    )
    lines = (
        {"caption": f"a photo of thing {n} by the river", "meta": {"width": n % 900, "tags": ["a", "b"]}}
        for n in range(10 * images)
    )
    Path("lines.txt").write_text("".join(json.dumps(line) + "\n" for line in lines))

    photo = Image.open(io.BytesIO(png(80, 60, 1))).resize((640, 480))
    photo.save(file := io.BytesIO(), "JPEG", quality=90)
    write_copies("images/train", "jpg", file.getvalue(), images)
    Path("labels/train").mkdir(parents=True)
    Path("data.yaml").write_text("train: images/train\nnc: 1\n")
    objects: list[dict[str, Any]] = []
    for image in range(images):
        boxes = random.uniform(0.2, 0.4, (random.integers(1, 14), 4)).round(6)
        Path(f"labels/train/{image}.txt").write_text("".join(f"0 {x} {y} {w} {h}\n" for x, y, w, h in boxes))
        for box in (boxes * 480).round(2).tolist():
            objects.append(
                {"id": len(objects), "image_id": image, "category_id": 1, "bbox": box, "segmentation": [box * 10]}
            )
    listed = [{"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(images)]
    Path("coco.json").write_text(
        json.dumps({"images": listed, "annotations": objects, "categories": [{"id": 1, "name": "a"}]})
    )

    for compression in TIFFS:
        photo.save(file := io.BytesIO(), "TIFF", compression=compression)
        write_copies(compression, "tif", file.getvalue(), images // 100)
    sound = 0.3 * np.sin(np.arange(8 * 16000) * 0.05) + random.normal(0, 0.01, 8 * 16000)
    for kind in SOUNDS:
        soundfile.write(file := io.BytesIO(), sound, 16000, format=kind)
        write_copies(kind, kind, file.getvalue(), images // 100)


def numpy_batches(choose: Callable[[Any, Any], Any]) -> None:
    arrays = dict(np.load("rows.npz"))
    chosen = choose(np.random.default_rng(0), arrays)
    for first in range(0, len(chosen), 1024):
        for array in arrays.values():
            array.take(chosen[first : first + 1024], 0)


def permuted(random: Any, arrays: Any) -> Any:
    return random.permutation(len(arrays["x"]))


def weighted(random: Any, arrays: Any) -> Any:
    weights = arrays["weight"]
    return random.choice(len(weights), len(weights), p=weights / weights.sum())


def stratified(random: Any, arrays: Any) -> Any:
    order = permuted(random, arrays)
    kept = np.ones(len(order), bool)
    kept[order[np.argsort(arrays["label"][order].astype("i2"), kind="stable")][::10]] = False
    return np.flatnonzero(kept)


def coco_boxes() -> object:
    with contextlib.redirect_stdout(io.StringIO()):
        index = COCO("coco.json")
    return [np.float32([each["bbox"] for each in index.imgToAnns[image]]) for image in index.imgs]


def yolo_boxes() -> None:
    for path in Path("images/train").iterdir():
        lines = Path(f"labels/train/{path.stem}.txt").read_text().splitlines()
        with Image.open(path) as image:
            np.array([line.split() for line in lines], "f4")[:, 1:] *= image.size * 2


def json_parts() -> object:
    with open("lines.txt", "rb") as file:
        return [(each["caption"], each["meta"]["width"]) for each in map(json.loads, file)]


def other_lines() -> object:
    with open("lines.txt", "rb") as file:
        left_out = set(range(0, 1800, 3))
        return [line for number, line in enumerate(file) if number not in left_out]


def decode_all(folder: str, decode: Callable[[Path], object]) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for _ in pool.map(decode, Path(folder).iterdir()):
            pass


def decoding(folder: str, call: str) -> list[Node]:
    return [node("list_files", pattern=f"{folder}/*"), node("map", fn=f"lambda path: {call}")]


ROWS, LINES = node("npy", path="rows.npz"), node("text_lines", path="lines.txt")
BOXES = [
    node("map", fn="lambda boxes, labels: {'boxes': boxes, 'labels': labels}"),
    node("padded_batch", batch_size=16),
]
PARTS = (
    "def f(line):\n  all = json.loads(line)\n  return {'caption': all['caption'], 'width': int(all['meta']['width'])}"
)
NINE_TENTHS = node("split", stratify="label", fractions={"a": 9, "b": 1}, part="a")
JOBS: dict[str, tuple[list[Node], Callable[[], object]]] = {
    "shuffle": ([ROWS, shuffle("all"), batch(1024)], partial(numpy_batches, permuted)),
    "sample": ([ROWS, node("sample", weight="weight"), batch(1024)], partial(numpy_batches, weighted)),
    "stratify": ([ROWS, NINE_TENTHS, batch(1024)], partial(numpy_batches, stratified)),
    "exclude": (
        [LINES, node("exclude", origins=[f"lines.txt line {n + 1}" for n in range(0, 1800, 3)]), batch(256)],
        other_lines,
    ),
    "json": ([LINES, node("map", fn=PARTS), batch(256)], json_parts),
    "coco": ([node("coco", path="coco.json", images="images/train"), *BOXES], coco_boxes),
    "yolo": ([node("yolo", path="data.yaml"), *BOXES], yolo_boxes),
    **{
        kind: (
            decoding(kind, "decode_image(read_file(path))"),
            partial(decode_all, kind, lambda path: Image.open(path).load()),
        )
        for kind in TIFFS
    },
    **{
        kind: (
            decoding(kind, "decode_audio(read_file(path), 16000)"),
            partial(decode_all, kind, partial(soundfile.read, dtype="float32")),
        )
        for kind in SOUNDS
    },
}


def seconds(work: Callable[[], object]) -> float:
    """The best of three first passes: each is in a fork, which inherits only the imports."""
    times = multiprocessing.SimpleQueue()
    for _ in range(3):
        if (child := os.fork()) == 0:
            try:
                began = time.perf_counter()
                work()
                times.put(time.perf_counter() - began)
                os._exit(0)
            except BaseException as error:
                print(repr(error), flush=True)
                os._exit(1)
        if os.waitpid(child, 0)[1] != 0:
            raise RuntimeError("a pass failed.")
    return min(times.get() for _ in range(3))


def loop_over(file: Path) -> None:
    for _ in headrace.load(file):
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).absolute(), help="with the target designer_bench built")
    parser.add_argument("names", nargs="*", default=list(JOBS))
    arguments = parser.parse_args()
    for images in (200, 40_000):
        print_header(
            [f"{images:,} images", "command", "Python", "designer's preview", "its run", "library", "over Python"]
        )
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            write_data(images)
            program = Program(arguments.build / "bin/headrace", Path(folder))
            for name in arguments.names:
                nodes, peer = JOBS[name]
                file = program.write(
                    name, chain(**{f"n{number}": each for number, each in enumerate([*nodes, PREFETCH])})
                )
                command, python, theirs = map(
                    seconds, [partial(program.output, "run", file), partial(loop_over, file), peer]
                )
                designer = subprocess.check_output(
                    [arguments.build / "tests/designer_bench", "--time", file], stderr=subprocess.DEVNULL
                )
                times = [command, python, *map(float, designer.split()), theirs]
                print_row([name, *(f"{each:.3f} s" for each in times), f"{theirs / python:.1f}×"])


if __name__ == "__main__":
    main()
