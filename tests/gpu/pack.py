#!/usr/bin/env python3
"""Packs the checks that need a real GPU into one file, to run there as `python3 headrace-gpu.pyz`."""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MOST_BYTES = (32 << 20) - 4096
# The other machine's own, which its driver and its PyTorch were built for.
SYSTEM_LIBRARIES = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(program: Path) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", program))
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARIES.search(name)}


def add_programs(bundle: zipfile.ZipFile, build: Path) -> None:
    package = build / "python/headrace"
    programs = {
        name: build / path
        for name, path in [("headrace", "bin/headrace"), ("gpu_kernel_cases", "tests/gpu_kernel_cases")]
    }
    programs |= {f"python/headrace/lib/{path.name}": path for path in package.glob("lib/_engine.*.so")}
    for module in package.rglob("*.py"):
        bundle.write(module, module.relative_to(build))
    libraries: dict[str, Path] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, program in programs.items():
            stripped = Path(scratch) / program.name
            output_of("strip", "-o", stripped, program)
            bundle.write(stripped, name)
            libraries |= libraries_of(program)
    for name, path in libraries.items():
        bundle.write(path, f"lib/{name}")
    wheels = Path(output_of(ROOT / "installer/cuda_wheels.sh").strip())
    bundle.write(wheels / "nvidia/nvjpeg/lib/libnvjpeg.so.12", "lib/libnvjpeg.so.12")


def add_suites(bundle: zipfile.ZipFile, suites: list[Path]) -> None:
    for suite in suites:
        bundle.write(suite, f"suites/{suite.name}")
    for folder in {suite.parent / "files" for suite in suites}:
        for file in sorted(folder.rglob("*")):
            bundle.write(file, f"suites/files/{file.relative_to(folder)}")


def add_photos(bundle: zipfile.ZipFile, folder: Path) -> int:
    """Takes one from each sub-folder in turn, for as long as they fit."""
    photos = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    classes = [list(group) for _, group in itertools.groupby(photos, lambda path: path.parent)]
    room = MOST_BYTES - sum(entry.compress_size + 256 for entry in bundle.infolist())
    added = 0
    for turn in itertools.zip_longest(*classes):
        for label, photo in enumerate(turn):
            if photo is None:
                continue
            room -= photo.stat().st_size + 256
            if room < 0:
                return added
            bundle.write(photo, f"photos/{label:04}/{added:06}.jpg", zipfile.ZIP_STORED)
            added += 1
    return added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG files; as many are taken as fit")
    parser.add_argument("suites", type=Path, nargs="*", help="more cases: JSON Lines with name and pipeline")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="as installer/test.sh leaves it")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "build/headrace-gpu.pyz")
    arguments = parser.parse_args()

    targets = ["headrace", "gpu_kernel_cases", "headrace_python"]
    if subprocess.run(["ninja", "-C", arguments.build, *targets]).returncode != 0:
        sys.exit("It does not build. Run installer/test.sh first.")
    with zipfile.ZipFile(arguments.output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for file in sorted((HERE / "bundle").glob("*.*")):
            bundle.write(file, file.name)
        add_programs(bundle, arguments.build)
        add_suites(bundle, arguments.suites)
        photos = add_photos(bundle, arguments.photos)
    if photos == 0:
        arguments.output.unlink()
        sys.exit(f"{arguments.photos} holds no JPEG file that fits.")
    print(f"{arguments.output}: {arguments.output.stat().st_size / 2**20:.1f} MiB, with {photos} photos")


if __name__ == "__main__":
    main()
