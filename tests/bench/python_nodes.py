"""Times python_map beside a PyTorch loader that runs the same function, and the token-window recipe beside a memmap.

~/.cache/headrace/frameworks/bin/python tests/bench/python_nodes.py build
"""

import argparse
import functools
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"

import numpy as np
from program import print_header, print_row

EXAMPLES = Path(__file__).resolve().parents[2] / "resources/examples"
CORES = len(os.sched_getaffinity(0))
PASSES = 3


def double(row: int, folder: str) -> dict[str, Any]:
    return {"value": row * 2}


@functools.cache
def images(folder: str) -> Any:
    import h5py

    return h5py.File(f"{folder}/images.h5")["images"]


def read_hdf5(row: int, folder: str) -> dict[str, Any]:
    return {"image": images(folder)[row], "label": row % 10}


def fill_image(row: int, folder: str) -> dict[str, Any]:
    return {"image": np.full((3, 224, 224), row, np.float32)}


def wait_for_storage(row: int, folder: str) -> dict[str, Any]:
    time.sleep(0.005)
    return {"value": row}


MAPS = {"double": (double, 100000), "hdf5": (read_hdf5, 20000), "large": (fill_image, 1500)}
MAPS["waiting"] = (wait_for_storage, 1000)


def torch_loader(rows: int, read: Callable[[int], Any], batch: int | None, **options: Any) -> Any:
    import torch

    dataset = type("Rows", (), {"__len__": lambda _: rows, "__getitem__": lambda _, row: read(row)})()
    return torch.utils.data.DataLoader(dataset, batch, num_workers=CORES, persistent_workers=True, **options)


def compare(name: str, unit: str, count: int, ours: Callable[[], Iterable[Any]], peer: Callable[[], Iterable[Any]]):
    """They take turns, and the best pass of each counts, so neither pays for starting its workers."""
    best = [float("inf")] * 2
    for _ in range(PASSES):
        for side, batches in enumerate((ours, peer)):
            began = time.perf_counter()
            for _ in batches():
                pass
            best[side] = min(best[side], time.perf_counter() - began)
    print_row([name, *(f"{count / seconds:,.0f} {unit}/s" for seconds in best), f"{best[1] / best[0]:.2f}×"])


def compare_map(load: Any, folder: Path, name: str) -> None:
    function, rows = MAPS[name]
    if name == "hdf5":
        import h5py

        with h5py.File(folder / "images.h5", "w") as file:
            file["images"] = np.random.default_rng(0).integers(0, 255, (rows, 32, 32, 3), np.uint8)
    nodes = {
        "rows": {"type": "range", "stop": rows, "field": "row"},
        "mixed": {"type": "shuffle", "input": "rows", "buffer_size": "all"},
        "called": {"type": "python_map", "input": "mixed", "callable": f"{__file__}:{function.__name__}"},
        "batches": {"type": "batch", "input": "called", "batch_size": 64},
        "ahead": {"type": "prefetch", "input": "batches"},
    }
    nodes["called"]["arguments"] = {"folder": str(folder)}
    (folder / "map.yaml").write_text(json.dumps({"headrace": 1, "nodes": nodes}))
    ours = load(folder / "map.yaml", allow_python=True)
    peer = torch_loader(rows, functools.partial(function, folder=str(folder)), 64, shuffle=True)
    compare(name, "elements", rows, lambda: ours, lambda: peer)


def compare_packing(load: Any, folder: Path) -> None:
    import torch

    sys.path.append(str(EXAMPLES))
    from tokenise_text import encode

    sources = sorted(Path(json.__file__).parents[1].glob("*.py"))  # Python's own library, as real text
    whole = "".join(each.read_text(errors="replace") for each in sources)
    texts = [whole[start : start + 2000] for start in range(0, len(whole), 2000)]
    lines = [json.dumps({"text": text}) for text in texts]
    (folder / "corpus.jsonl").write_text("\n".join(lines))
    steps, tokens_a_step = 90, 8 * 1024

    class Packed(torch.utils.data.IterableDataset):
        def __iter__(self) -> Iterator[Any]:
            held: list[int] = []
            for _ in range(steps // CORES):
                while len(held) < tokens_a_step:
                    text = json.loads(lines[torch.randint(len(lines), ())])["text"]
                    held += encode(text, "openai-community/gpt2")["input_ids"]
                yield np.array(held[:tokens_a_step]).reshape(8, 1024)
                del held[:tokens_a_step]

    ours = load(EXAMPLES / "recipe_packed_text.yaml", set={"data": folder, "steps": steps}, allow_python=True)
    peer = torch.utils.data.DataLoader(Packed(), None, num_workers=CORES, persistent_workers=True)
    compare("packing", "tokens", steps * tokens_a_step, lambda: ours, lambda: peer)


def compare_windows(load: Any, folder: Path) -> None:
    block = np.random.default_rng(0).integers(0, 50257, 1 << 20, np.uint16).tobytes()
    with open(folder / "train.bin", "wb") as file:
        file.writelines([block] * 512)
    tokens = np.memmap(folder / "train.bin", np.uint16, "r")
    steps = 4000

    def from_a_memmap() -> Iterator[Any]:
        for _ in range(steps):
            starts = np.random.randint(len(tokens) - 1024, size=16)
            yield [
                np.stack([tokens[at + shift : at + shift + 1024] for at in starts]).astype(np.int64) for shift in (0, 1)
            ]

    ours = load(EXAMPLES / "recipe_token_windows.yaml", set={"data": folder, "steps": steps}, memory_budget="64MiB")
    compare("windows", "windows", 16 * steps, lambda: ours, from_a_memmap)


def main() -> None:
    cases = {name: functools.partial(compare_map, name=name) for name in MAPS}
    cases |= {"packing": compare_packing, "windows": compare_windows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.build / "python"))
    import headrace

    print_header(["case", "Headrace", "peer", "ratio"])
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](headrace.load, Path(folder))


if __name__ == "__main__":
    main()
