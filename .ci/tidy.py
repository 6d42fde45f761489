"""Run clang-tidy on the project's C++, passing over files whose inputs it has already found clean.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER [FILE ...]
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From version 22 it leaves system headers alone, which halves its time.
CLANG_TIDY = "clang-tidy-22"
# It finds a deprecated call inside libstdc++ 12's own stable_sort. The compiler still reports ours.
QUIET_LIBRARY = "--extra-arg=-Wno-deprecated-declarations"
# Clang cannot read GCC's precompiled headers. Without them it also proves that each file includes what it needs.
PRECOMPILED = re.compile(r" -include \S*cmake_pch\.hxx")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def content_hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Each compiled file and every header that it read, as Ninja recorded them."""
    inputs = {}
    for record in output_of("ninja", "-C", str(build), "-t", "deps").split("\n\n"):
        heading, *lines = record.strip().split("\n")
        if heading.endswith("(VALID)") and lines:
            paths = [Path(os.path.normpath(build / line.strip())) for line in lines]
            inputs[paths[0]] = paths
    return inputs


def parts_of(unit: Path) -> list[Path]:
    """The files that a unity build compiles as this one, or else itself."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name) for name in re.findall(r'#include "(.+)"', unit.read_text())]


def main() -> int:
    build, cache = (Path(argument).resolve() for argument in sys.argv[1:3])
    wanted = {Path(argument).resolve() for argument in sys.argv[3:]}
    cache.mkdir(parents=True, exist_ok=True)
    inputs = inputs_by_source(build)
    settings = [ROOT / ".clang-tidy", *sorted(ROOT.glob("engine/**/.clang-tidy"))]
    tool = output_of(CLANG_TIDY, "--version").encode() + b"".join(map(content_hash, settings))
    commands = {
        Path(entry["file"]): entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())
    }
    units = {source: unit for unit in commands for source in parts_of(unit)}
    sources = [source for source in units if build not in source.parents and (not wanted or source in wanted)]

    def is_clean(source: Path) -> bool:
        # The checkout's place is left out, so that a fresh clone finds the same results.
        unit = units[source]
        key = hashlib.sha256(tool + f"{source} {commands[unit]}".replace(str(ROOT), "").encode())
        for path in inputs.get(unit, []):
            if path == source or path.suffix not in (".cpp", ".cxx"):
                key.update(content_hash(path))
        stamp = cache / key.hexdigest()
        if stamp.exists():
            return True
        flags = shlex.split(PRECOMPILED.sub("", commands[unit]))[1:]
        result = subprocess.run(
            [CLANG_TIDY, "--quiet", QUIET_LIBRARY, source, "--", *(flag for flag in flags if flag != str(unit))],
            capture_output=True,
            text=True,
            cwd=build,
        )
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        elif unit in inputs:
            stamp.touch()
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(is_clean, sources))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if clean and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
