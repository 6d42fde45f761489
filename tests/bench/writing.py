"""Times `headrace write` beside the webdataset library with a process for each core, on a folder of photos.

~/.cache/headrace/frameworks/bin/python tests/bench/writing.py build/bin/headrace PHOTOS
"""

import argparse
import io
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from pathlib import Path

import webdataset
from PIL import Image
from program import print_header, print_row

CORES = len(os.sched_getaffinity(0))
SIDE, QUALITY = 256, 90


def shrunk(path: Path) -> bytes:
    with Image.open(path) as photo:
        photo.draft("RGB", (SIDE, SIDE))
        size = [side * SIDE // min(photo.size) for side in photo.size]
        photo.convert("RGB").resize(size, Image.Resampling.BILINEAR).save(file := io.BytesIO(), "JPEG", quality=QUALITY)
    return file.getvalue()


def write_share(samples: list[tuple[Path, int]], pattern: str, shrinks: bool) -> None:
    with webdataset.ShardWriter(pattern, maxsize=256 << 20, verbose=0) as shards:
        for number, (path, label) in enumerate(samples):
            shards.write(
                {"__key__": f"{number:07}", "jpg": shrunk(path) if shrinks else path.read_bytes(), "cls": label}
            )


def theirs(photos: Path, out: str, shrinks: bool) -> None:
    samples = [(path, label) for label, each in enumerate(sorted(photos.iterdir())) for path in sorted(each.iterdir())]
    with multiprocessing.Pool(CORES) as pool:
        pool.starmap(write_share, [(samples[n::CORES], f"{out}/{n}-%05d.tar", shrinks) for n in range(CORES)])
    for shard in Path(out).iterdir():  # as Headrace does
        with shard.open("rb") as file:
            os.fsync(file)


def ours(program: str, photos: Path, out: str, shrinks: bool) -> None:
    image = f"encode_jpeg(resize(decode_image(image, draft=True), {SIDE}), {QUALITY})" if shrinks else "image"
    nodes = {
        "photos": {"type": "image_folder", "path": str(photos)},
        "named": {"type": "map", "input": "photos", "fn": f"lambda image, label: {{'jpg': {image}, 'cls': label}}"},
    }
    Path(out, "job.yaml").write_text(json.dumps({"headrace": 1, "nodes": nodes}))
    subprocess.run([program, "write", f"{out}/job.yaml", "--to=webdataset", "-o", out], check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("photos", type=Path, help="a folder of class folders")
    arguments = parser.parse_args()
    print_header(["photos", "Headrace", "webdataset", "ratio"])
    for shrinks in (False, True):
        best = [float("inf")] * 2
        for side in (0, 1) * 3:
            with tempfile.TemporaryDirectory() as out:
                began = time.perf_counter()
                job = arguments.photos.absolute(), out, shrinks
                theirs(*job) if side else ours(arguments.program, *job)
                best[side] = min(best[side], time.perf_counter() - began)
        print_row(
            ["shrunk" if shrinks else "as they are", *(f"{each:.2f} s" for each in best), f"{best[1] / best[0]:.1f}×"]
        )


if __name__ == "__main__":
    main()
