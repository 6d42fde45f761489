"""Times built-ins and codecs on small and large elements beside a Python library, and then each stage alone.

~/.cache/headrace/frameworks/bin/python tests/bench/sweep.py build/bin/headrace [WORD ...]

Both sides have one thread. NumPy and Arrow get many small elements in each call. Words choose the cases that have them.
"""

import argparse
import io
import json
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pyarrow
import pyarrow.compute
import soundfile
import torch
from nodes import Node, chain, node
from PIL import Image
from program import Program, print_header, print_row
from torchvision.transforms import v2

RANDOM = np.random.default_rng(0)
WORDS = ["".join(RANDOM.choice(list("abcdefghijklmnoPQ"), RANDOM.integers(2, 9))) for _ in range(5000)]

# By kind of element: Headrace's expression, and the peer's. The peer's x has an axis of elements where they are
# numbers or text, and is one element otherwise.
CASES = {
    "floats": {
        "bfloat16(x)": "torch.from_numpy(x).bfloat16()",
        "int32(x * 100)": "(x * 100).astype(np.int32)",
        "float64(x)": "x.astype(np.float64)",
        "abs(x - 0.5)": "np.abs(x - 0.5)",
        "clip(x, 0.2, 0.8)": "np.clip(x, 0.2, 0.8)",
        "relu(x)": "np.maximum(x, 0)",
        "sqrt(x)": "np.sqrt(x)",
        "log10(x)": "np.log10(x)",
        "log1p(x - 0.5)": "np.log1p(x - 0.5)",
        "log(floor(x * 2))": "np.log(np.floor(x * 2))",
        "exp(float64(x))": "np.exp(x.astype(np.float64))",
        "cos(x)": "np.cos(x)",
        "sigmoid(x)": "torch.from_numpy(x).sigmoid()",
        "round(x, 2)": "np.round(x, 2)",
        "x % 0.3": "x % np.float32(0.3)",
        "(x - 0.5) ** 3": "(x - 0.5) ** 3",
        "where(isnan(x), 0, x)": "np.where(np.isnan(x), 0, x)",
        "min(x, axis=0)": "x.min(1)",
        "argmin(x, axis=0)": "x.argmin(1)",
        "std(x, axis=1)": "x.std(2)",
        "any(x > 2)": "(x > 2).any((1, 2))",
        "stack([x, x], axis=2)": "np.stack([x, x], 3)",
        "concatenate([x, x])": "np.concatenate([x, x], 1)",
        "flip(x, 0)": "x[:, ::-1].copy()",
        "flip(x, 1)": "x[:, :, ::-1].copy()",
        "x[1:] - x[:-1]": "x[:, 1:] - x[:, :-1]",
        "x[:, 0]": "x[:, :, 0].copy()",
        "x - mean(x, axis=0)": "x - x.mean(1, keepdims=True)",
        "x / sum(x, axis=1, keepdims=True)": "x / x.sum(2, keepdims=True)",
        "x @ x[0]": "x @ x[:, 0, :, None]",
        "pad(x, 3)": "np.pad(x, [(0, 0), (3, 3), (3, 3)])",
        "x + arange(x.shape[1])": "x + np.arange(x.shape[2], dtype=np.float32)",
        "map_fn(lambda row: row / max(row), x)": "x / x.max(2, keepdims=True)",
        "random_int(0, 9, x.shape)": "RANDOM.integers(0, 9, x.shape)",
        "random_beta(0.4, 0.4, x.shape)": "RANDOM.beta(0.4, 0.4, x.shape)",
    },
    "pixels": {
        "resize(x, 200)": "v2.functional.resize(tensor(x), 200)",
        "center_crop(x, 24)": "x[4:28, 4:28].copy()",
        "random_crop(x, x.shape[0], padding=4)": "v2.RandomCrop(len(x), 4)(tensor(x)).contiguous()",
        "random_resized_crop(x, 32)": "v2.RandomResizedCrop(32)(tensor(x))",
        "color_jitter(x, 0.4, 0.4, 0.4)": "v2.ColorJitter(0.4, 0.4, 0.4)(Image.fromarray(x))",
        "rand_augment(x)": "v2.RandAugment()(Image.fromarray(x))",
        "random_erasing(x, 1)": "v2.RandomErasing(1)(tensor(x))",
        "normalize(x, [1, 2, 3], [4, 5, 6])": "v2.functional.normalize(tensor(x).float(), [1, 2, 3], [4, 5, 6])",
        "x * (x[..., :1] > 9)": "x * (x[..., :1] > 9)",
        "max(x, axis=2)": "np.maximum(np.maximum(x[..., 0], x[..., 1]), x[..., 2])",
        "x[..., [2, 1, 0]]": "np.asarray(Image.merge('RGB', Image.fromarray(x).split()[::-1]))",
    },
    **{
        kind: {"decode_image(x)": "np.asarray(Image.open(io.BytesIO(x)).convert('RGB'))"}
        for kind in ["jpeg", "png", "palette png", "webp", "lossless webp", "bmp"]
    },
    "mask png": {"decode_mask(x)": "np.asarray(Image.open(io.BytesIO(x)))"},
    **{
        kind: {"decode_audio(x, 16000)": "soundfile.read(io.BytesIO(x), dtype='float32')"}
        for kind in ["wav", "flac", "ogg"]
    },
    "sound": {
        "mel_spectrogram(x, 16000, 400, 160, 80)": "MEL @ spectrum(x, 400, 160)",
        "mel_spectrogram(x, 16000, 1024, 256, 80)": "WIDE_MEL @ spectrum(x, 1024, 256)",
    },
    "text": {
        "split(x)": "pc.ascii_split_whitespace(x)",
        "'-'.join(split(x, ' '))": "pc.binary_join(pc.split_pattern(x, ' '), '-')",
        "lower(x)": "pc.utf8_lower(x)",
        "strip(x, 'abc')": "pc.ascii_trim(x, 'abc')",
        "replace(x, 'ab', 'c')": "pc.replace_substring(x, 'ab', 'c')",
        "endswith(x, 'a')": "pc.ends_with(x, 'a')",
        "x + '!'": "pc.binary_join_element_wise(x, '!', '')",
        "x[:9]": "pc.utf8_slice_codeunits(x, 0, 9)",
        "len(x)": "pc.binary_length(x)",
        "lookup(split(x), words, -1)": "pc.index_in(pc.ascii_split_whitespace(x).values, VOCABULARY)",
        "utf8_bytes(x)": "[np.frombuffer(text, np.uint8) for text in x.cast('binary').to_pylist()]",
        "to_number(str(len(x)))": "pc.binary_length(x).cast('string').cast('float32')",
    },
}

STAGES: dict[str, Node] = {
    "take": node("take", count=1 << 40),
    "shuffle": node("shuffle", buffer_size=100),
    "filter": node("filter", fn="lambda x: x[0, 0] < 0.5"),
    "shard": node("shard", count=2, index=0),
    "batch": node("batch", batch_size=16),
    "padded_batch": node("padded_batch", batch_size=16),
    "bucket_by_length": node("bucket_by_length", field="x", boundaries=[9], batch_sizes=[16, 16]),
    "unbatch": node("unbatch"),
    "mix": node("mix", inputs=["again", "again"]),
    "prefetch": node("prefetch"),
}

ENCODERS = {
    "jpeg": lambda image, file: image.save(file, "JPEG", quality=90),
    "png": lambda image, file: image.save(file, "PNG"),
    "palette png": lambda image, file: image.quantize().save(file, "PNG"),
    "mask png": lambda image, file: image.point(lambda level: level & 192).quantize(20).save(file, "PNG"),
    "webp": lambda image, file: image.save(file, "WEBP"),
    "lossless webp": lambda image, file: image.save(file, "WEBP", lossless=True, method=0),
    "bmp": lambda image, file: image.save(file, "BMP"),
}


def element(kind: str, large: bool) -> Any:
    if kind == "floats":
        return RANDOM.random((300, 700) if large else (6, 10), np.float32)
    if kind == "text":
        return " ".join(WORDS[word] for word in RANDOM.integers(0, len(WORDS), 1000 if large else 5))
    file = io.BytesIO()
    if kind == "pixels" or kind in ENCODERS:
        side = 480 if large else 32
        patches = Image.fromarray(RANDOM.integers(0, 250, (9, 9, 3), np.uint8)).resize((side, side))
        pixels = np.minimum(patches, 249) + RANDOM.integers(0, 6, (side, side, 3), np.uint8)
        if kind == "pixels":
            return pixels
        ENCODERS[kind](Image.fromarray(pixels), file)
        return file.getvalue()
    times = np.arange(160_000 if large else 8000)
    sound = (0.3 * np.sin(times * RANDOM.random()) + 0.01 * RANDOM.standard_normal(len(times))).astype(np.float32)
    if kind == "sound":
        return sound
    soundfile.write(file, sound, 16000, format=kind)
    return file.getvalue()


def source_of(elements: list[Any], folder: Path) -> dict[str, Node]:
    """Nodes that give the elements from memory, 20 times over."""
    folder.mkdir()
    if isinstance(elements[0], str):
        (folder / "x.txt").write_text("\n".join(elements))
        files, read = node("text_lines", path=str(folder / "x.txt")), "lambda x: {'x': x}"
    elif isinstance(elements[0], bytes):
        for number, data in enumerate(elements):
            (folder / str(number)).write_bytes(data)
        files, read = node("list_files", pattern=str(folder / "*")), "lambda x: {'x': read_file(x) + ''}"
    else:
        np.save(folder / "x.npy", elements)
        files, read = node("npy", path=str(folder / "x.npy")), "lambda x: {'x': x}"
    return {"files": files, "read": node("map", fn=read), "kept": node("cache"), "again": node("repeat", count=20)}


def our_seconds(program: Program, source: dict[str, Node], stage: Node) -> float:
    """For one pass over the elements."""
    path = program.write("sweep", chain(**source, stage=stage, end=node("consumer", epochs=3)))
    path.write_text(path.read_text() + f"variables: {json.dumps({'words': WORDS})}\n")
    return min(epoch["seconds"] for epoch in program.report(path, "--threads", "1")["epochs"][1:]) / 20


def their_seconds(expression: str, kind: str, elements: list[Any]) -> float:
    names = globals() | {
        "pc": pyarrow.compute,
        "v2": v2,
        "tensor": lambda x: torch.from_numpy(x).permute(2, 0, 1),
        "spectrum": lambda x, size, hop: (
            torch.view_as_real(
                torch.stft(torch.from_numpy(x), size, hop, window=torch.hann_window(size), return_complex=True)
            )
            .square()
            .sum(2)
        ),
        "MEL": torch.rand(80, 201),
        "WIDE_MEL": torch.rand(80, 513),
        "VOCABULARY": pyarrow.array(WORDS),
    }
    together = max(len(elements) // 8, 1)
    if kind in ("floats", "text"):
        join = np.stack if kind == "floats" else pyarrow.array
        elements = [join(elements[first : first + together]) for first in range(0, len(elements), together)]
    call, times = eval(f"lambda x: {expression}", names), []
    for _ in range(4):
        start = time.perf_counter()
        for each in elements:
            call(each)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path)
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    np.seterr(all="ignore")

    def is_chosen(case: str) -> bool:
        return not arguments.words or any(word in case for word in arguments.words)

    with tempfile.TemporaryDirectory() as scratch:
        program = Program(arguments.headrace.resolve(), Path(scratch))
        sets = {}
        for kind in CASES:
            counts = (8192 if kind in ("floats", "text") else 64, 256 if kind == "text" else 8)
            made = [[element(kind, bool(large)) for _ in range(count)] for large, count in enumerate(counts)]
            sets[kind] = [(each, source_of(each, program.folder / f"{kind} {len(each)}")) for each in made]

        ratios = []
        print_header(["element", "expression", "small, µs", "times the peer", "large, µs", "times the peer"])
        for kind, cases in CASES.items():
            for ours, theirs in cases.items():
                if not is_chosen(f"{kind} {ours}"):
                    continue
                cells = [kind, f"`{ours}`"]
                for elements, source in sets[kind]:
                    seconds = our_seconds(program, source, node("map", num_parallel_calls=1, fn=f"lambda x: {ours}"))
                    ratios.append(their_seconds(theirs, kind, elements) / seconds)
                    cells += [f"{seconds / len(elements) * 1e6:.3f}", f"{ratios[-1]:.2f}"]
                print_row(cells)
        if ratios:
            print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}.")

        print_header(["stage", "small, µs", "large, µs"])
        for name in filter(is_chosen, STAGES):
            each = [our_seconds(program, source, STAGES[name]) / len(made) for made, source in sets["floats"]]
            print_row([name, *(f"{seconds * 1e6:.3f}" for seconds in each)])


if __name__ == "__main__":
    main()
