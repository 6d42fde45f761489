"""Indexing, masks and tables give NumPy's values at the sizes where their fast paths begin."""

import json

import numpy as np
import pytest

NUMPY = {"arange": np.arange, "pad": np.pad, "uint8": np.uint8, "int64": np.int64, "float32": np.float32}
MODES = [[], ["--no-optimize"]]


@pytest.fixture
def mapped(pipeline, printed):
    def run(source, expression, mode):
        function = json.dumps(f"lambda x, k: {{'y': {expression}}}")
        file = pipeline(f"a: {source}\nb: {{type: map, input: a, fn: {function}}}")
        return [element["y"] for element in printed(file, *mode)]

    return run


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "expression",
    [
        "x[1:] - x[:-1]",
        "x[2:] * 2 + x[:-2] + x[2:]",
        "x[..., [2, 1, 0]]",
        "x[:, [3, 3], 1:]",
        "x[[1, 4, 7], ::-1]",
        "x[:, arange(40) * 7 % 31]",
        "x[:, arange(40) * 7 % 31 - 20, 0]",
        "x[::-2, arange(30) * k % 31]",
        "x[k, arange(30) * k % 31, :2]",
        "x[(arange(9) * k % 29)[:, None], arange(30) * k % 31]",
        "x[arange(12) * 2, (arange(9) * k % 29)[:, None]]",
        "x[arange(12) * 2, :, arange(12) % 3]",
        "x[:, (arange(9) * 3)[:, None], arange(10) % 3]",
        "x[x[..., 0] % 29, x[..., 1] % 31]",
        "(arange(256) * 3 % 256)[x]",
        "uint8(arange(256) * 3 % 256)[x]",
        "uint8(arange(7) + k)[x % 7]",
        "(arange(256)[:, None] + [1, 2, 3])[x[..., 0]]",
        "(arange(50)[:, None] + [1, 2, 3])[k]",
        "x[x > 200]",
        "x[x[..., 0] > 200]",
        "x[:, x[0, :, 0] > 100]",
        "uint8(255 * (float32(x) / 255) ** 0.5 + 0.25)",
        "int64(x) * 1000 // 7 % 13",
        "pad(x, [[2, 40], [33, 1], [0, 0]], mode='reflect')",
        "pad(x, [[0, 0], [3, 4], [5, 6]], mode='wrap')",
        "pad(x, 2, mode='edge')",
    ],
)
def test_images(mapped, tmp_path, expression, mode):
    random = np.random.default_rng(0)
    images, numbers = random.integers(0, 256, (12, 29, 31, 3), np.uint8), random.integers(1, 29, 12)
    np.savez(tmp_path / "a.npz", x=images, k=numbers)
    expected = [eval(expression, NUMPY | {"x": x, "k": k}).tolist() for x, k in zip(images, numbers, strict=True)]
    assert mapped("{type: npy, path: a.npz}", expression, mode) == expected


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("lengths", [(0, 9), (6, 7)])
@pytest.mark.parametrize(
    "expression",
    ["x[x > 4]", "x[x > 99]", "x[:3]", "x[k:]", "x[-k:-1]", "x[x % 2 == 0][1:] + 1", "(arange(10) * 5)[x - k]"]
    + ["arange(10)[arange(10) > k]", "arange(10)[k:]", "(x[:, None] * [1, 2])[k:]"],
)
def test_rows_of_different_lengths(mapped, tmp_path, expression, lengths, mode):
    random = np.random.default_rng(1)
    rows = [
        {"x": random.integers(0, 10, random.integers(*lengths)).tolist(), "k": int(random.integers(0, 6))}
        for _ in range(3000)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    expected = [eval(expression, NUMPY | {"x": np.array(row["x"], int), "k": row["k"]}).tolist() for row in rows]
    assert mapped("{type: jsonl, path: a.jsonl}", expression, mode) == expected


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("expression", "message"),
    [("arange(200)[x]", "index 200 is out of range"), ("one_hot(x, 100)", "class 200 is out of range")],
)
def test_one_level_past_a_table_fails(pipeline, cli, tmp_path, expression, message, mode):
    images = np.ones((3, 50, 50), np.uint8)
    images[2, 49, 48] = 200
    np.save(tmp_path / "a.npy", images)
    file = pipeline(f"a: {{type: npy, path: a.npy}}\nb: {{type: map, input: a, fn: 'lambda x: {expression}'}}")
    assert message in cli("run", file, *mode, status=1).stderr
