"""The pipelines that the bundle runs."""

from pathlib import Path
from typing import Any

Pipeline = dict[str, Any]

MEAN = [123.675, 116.28, 103.53]
STD = [58.395, 57.12, 57.375]
IMAGENET = f"normalize(random_flip(random_resized_crop(decode_image(image), 224)), {MEAN}, {STD})"

ROWS = {
    "x": [[[(7 * row + 3 * i + j) % 11 - 4.25 for j in range(4)] for i in range(3)] for row in range(9)],
    "n": [3, -7, 0, 12, 5, 1, -2, 8, 4],
    "ragged": [[i * 0.5 - 1 for i in range(1 + row % 4)] for row in range(9)],
}

FUNCTIONS = {
    "branches": "def f(x, n):\n    if n > 2:\n        return x * n\n    return relu(x)\n",
    "ragged": "lambda ragged: ragged * 2 - mean(ragged)",
    "draws": "lambda x: x + random_uniform(shape=[4]) + random_normal(shape=[3, 1]) + random_int(0, 9)",
    "division_by_zero": "lambda x, n: int64(x) // n",
}

RECIPES = {
    "imagenet": IMAGENET,
    "validation": "center_crop(resize(decode_image(image), 72), 64)",
    "bicubic": "resize(decode_image(image), [40, 56], method='bicubic')",
    "nearest": "resize(decode_image(image), [40, 56], method='nearest')",
    "grey": "random_resized_crop(decode_image(image, channels=1), 48)",
    "padded_crop": "random_flip(random_crop(resize(decode_image(image), [32, 32]), 32, padding=4))",
    "jitter": "color_jitter(random_resized_crop(decode_image(image), 48), 0.4, 0.4, 0.4, 0.1)",
    "draft": "resize(decode_image(image, draft=True), [48, 48])",
    "channels_first": "transpose(float16(random_resized_crop(decode_image(image), 48)) / 255, [2, 0, 1])",
}


def photos(folder: Path, recipe: str, count: int, batch: int, device: str = "cpu") -> Pipeline:
    return {
        "nodes": {
            "files": {"type": "image_folder", "path": str(folder / "photos")},
            "mixed": {"type": "shuffle", "input": "files", "buffer_size": "all"},
            "passes": {"type": "repeat", "input": "mixed"},
            "some": {"type": "take", "input": "passes", "count": count},
            "augment": {"type": "map", "input": "some", "fn": f"lambda image: {recipe}", "device": device},
            "batches": {"type": "batch", "input": "augment", "batch_size": batch},
            "ahead": {"type": "prefetch", "input": "batches"},
        }
    }


def cases(folder: Path) -> dict[str, Pipeline]:
    found: dict[str, Pipeline] = {}
    for name, function in FUNCTIONS.items():
        rows = {"type": "values", "fields": ROWS}
        found[name] = {"nodes": {"rows": rows, "subject": {"type": "map", "input": "rows", "fn": function}}}
    for name, recipe in RECIPES.items():
        found[name] = photos(folder, recipe, count=7, batch=3)
    return found
