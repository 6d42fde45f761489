"""`headrace stats`, and the recipes for labelled images and for tables."""

import csv
import json
import random
import shutil

import headrace
import numpy as np
import pytest


def test_figures_are_numpys_at_any_offset_and_thread_count(pipeline, cli, tmp_path):
    dice = np.random.default_rng(1)
    far, image = dice.normal(1e9, 3, 5000), dice.integers(0, 256, (5000, 2, 5, 3), np.uint8)
    far[::7] = np.nan
    np.savez(tmp_path / "a.npz", far=far, image=image)
    file = pipeline("rows: {type: npy, path: a.npz}")
    text = cli("stats", file, "-o", "-").stdout
    assert text == cli("stats", file, "-o", "-", "--threads", 1, "--no-optimize").stdout
    stats = json.loads(text)
    wanted = [np.nanmean(far), np.nanstd(far), np.nanmin(far), np.nanmax(far), np.isnan(far).sum()]
    assert [stats["far"][name] for name in ("mean", "std", "min", "max", "missing")] == pytest.approx(wanted, rel=1e-9)
    assert stats["image"]["channels"]["mean"] == pytest.approx(image.mean((0, 1, 2)).tolist())
    assert stats["image"]["channels"]["std"] == pytest.approx(image.std((0, 1, 2)).tolist())


def test_a_resumed_count_ends_with_the_same_file(pipeline, cli, tmp_path):
    file = pipeline("a: {type: range, stop: 3000}\nb: {type: map, input: a, fn: 'lambda x: random_normal()'}")
    saved = ["--checkpoint", tmp_path / "saved", "--resume", tmp_path / "saved"]
    cli("stats", file, "--limit", 1234, *saved)
    assert cli("stats", file, "-o", "-", *saved).stdout == cli("stats", file, "-o", "-").stdout


def test_nothing_is_written_for_no_elements(pipeline, cli, tmp_path):
    said = cli("stats", pipeline("a: {type: range, stop: 0}"), "-o", tmp_path / "out.json", status=1)
    assert "no elements" in said.stderr and not (tmp_path / "out.json").exists()


def write_rows(path, rows, **dialect):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


@pytest.mark.frameworks
def test_the_table_recipe_is_what_pandas_gives(root, cli, printed, tmp_path):
    import pandas as pd

    numbers = ["Lot Frontage", "Lot Area", "Year Built", "Gr Liv Area"]
    categories = ["Neighborhood", "Garage Type", "Sale Type"]
    dice = random.Random(1)
    rows = [
        [f"{index:010}", dice.randint(10**4, 10**6)]
        + [dice.choice(["", "NA"]) if dice.random() < 0.1 else dice.randint(1, 5000) for _ in numbers]
        + [dice.choice(["NA", "", "North, old", "Zoë", "b", f"rare{index}"]) for _ in categories]
        for index in range(400)
    ]
    write_rows(tmp_path / "houses/houses.csv", [["PID", "SalePrice", *numbers, *categories], *rows])
    file = shutil.copy(root / "resources/examples/recipe_table.yaml", tmp_path)
    cli("stats", file, "--node", "training", "-o", tmp_path / "houses/stats.json")

    table = pd.read_csv(tmp_path / "houses/houses.csv", dtype={"PID": str}).set_index("PID")
    parts = {
        part: table.loc[[row["PID"] for row in printed(file, "--node=training", f"--set=training.part={part}")]]
        for part in ("train", "validation")
    }
    train = parts["train"]
    for part, frame in parts.items():
        got = pd.DataFrame(printed(file, "--node=encode", f"--set=training.part={part}"))
        scaled = ((frame[numbers] - train[numbers].mean()) / train[numbers].std(ddof=0)).fillna(0)
        codes = [pd.Index(sorted(train[name].dropna().unique())).get_indexer(frame[name]) + 1 for name in categories]
        np.testing.assert_allclose(got["numbers"].tolist(), scaled, atol=1e-5)
        np.testing.assert_array_equal(got["missing"].tolist(), frame[numbers].isna())
        np.testing.assert_array_equal(got["categories"].tolist(), np.transpose(codes))
        np.testing.assert_allclose(got["price"], np.log(frame["SalePrice"]), rtol=1e-6)


@pytest.mark.frameworks
def test_the_labels_recipe_splits_stably_and_agrees_with_torchvision(root, printed, tmp_path):
    from PIL import Image
    from torchvision import transforms

    dice = np.random.default_rng(1)
    classes = ["bird", "cat", "dog"]
    rows = [[f"{index:04}", classes[index % 3]] for index in range(50)]
    (tmp_path / "pets/images").mkdir(parents=True)
    for name, _ in rows:
        Image.fromarray(dice.integers(0, 256, (40, 60, 3), np.uint8)).save(tmp_path / f"pets/images/{name}.jpg")
    file = shutil.copy(root / "resources/examples/recipe_labels.yaml", tmp_path)

    def ids(node):
        return {row["id"] for row in printed(file, "--node", node)}

    write_rows(tmp_path / "pets/labels.csv", [["id", "label"], *rows[::-2]], delimiter=";")
    before = ids("validation")
    write_rows(tmp_path / "pets/labels.csv", [["id", "label"], *rows])
    assert before == ids("validation") & {name for name, _ in rows[::-2]}
    assert sorted([*ids("training"), *ids("validation")]) == [name for name, _ in rows]
    assert sum(len(batch["label"]) for batch in headrace.load(file)) == len(ids("training"))

    (batch,) = headrace.load(file, node="validate")
    usual = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224)])
    for image, label, name in zip(batch["image"], batch["label"], batch["id"], strict=True):
        assert label == int(name) % 3
        wanted = usual(Image.open(tmp_path / f"pets/images/{name.decode()}.jpg"))
        np.testing.assert_allclose(image * [58, 57, 57] + [124, 116, 104], wanted, atol=2.01)
