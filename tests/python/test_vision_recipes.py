"""The examples for DINO, mosaics, keypoints, video and TIFF, on data in which a mistake would show."""

import json

import headrace
import numpy as np
import pytest
import tifffile
from PIL import Image
from test_video import write

pytestmark = pytest.mark.frameworks


@pytest.fixture
def batches(root, tmp_path):
    def run(name, **settings):
        file = root / f"resources/examples/recipe_{name}.yaml"
        loader = headrace.load(file, set={"data": str(tmp_path), **settings})
        return [{field: np.array(value) for field, value in batch.items()} for batch in loader]

    return run


def save_square(path):
    """Black, with a white square from (60, 40) to (100, 80)."""
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.pad(np.full((40, 40), 255, np.uint8), [(40, 40), (60, 60)])).save(path)


def test_dino(batches, tmp_path):
    for number in range(8):
        save_square(tmp_path / f"{number}.png")
    [batch] = batches("dino", batch=8)
    assert batch["first_image"].shape == (8, 3, 224, 224) and batch["local_images"].shape == (8, 8, 3, 96, 96)
    assert len({view.tobytes() for view in batch["local_images"][0]}) > 4


def test_mosaic(batches, tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "data.yaml").write_text("train: images\nnames: [square]")
    for number in range(12):
        save_square(tmp_path / f"images/{number}.png")
        (tmp_path / f"labels/{number}.txt").write_text("0 0.5 0.5 0.25 0.3333\n" * (1 + number % 2))
    [batch] = batches("mosaic", batch=12, size=128)
    assert batch["image"].shape == (12, 3, 128, 128) and (batch["labels"] == 0).sum() > 12
    for image, boxes, labels in zip(batch["image"], batch["boxes"], batch["labels"], strict=True):
        for left, top, right, bottom in boxes[labels == 0].round().astype(int):
            assert (image[:, top + 2 : max(bottom - 2, 0), left + 2 : max(right - 2, 0)] > 140).all()


def test_keypoints(batches, tmp_path):
    save_square(tmp_path / "train2017/a.png")
    points = [[80, 60, 2]] + [[70, 60, 2], [90, 60, 1]] * 8
    person = {"category_id": 1, "bbox": [60, 40, 40, 40], "keypoints": np.ravel(points).tolist()}
    data = {
        "images": [{"id": number, "file_name": "a.png"} for number in range(17)],
        "annotations": [{**person, "image_id": number // 2, "iscrowd": number % 2} for number in range(32)],
    }
    (tmp_path / "annotations").mkdir()
    (tmp_path / "annotations/person_keypoints_train2017.json").write_text(json.dumps(data))
    [batch] = batches("keypoints", batch=17, size=160)
    assert batch["keypoints"].shape == (16, 1, 17, 3) and set(batch["keypoints"][:, 0, 1, 2]) == {1, 2}
    for image, [moved] in zip(batch["image"], batch["keypoints"].astype(int), strict=True):
        assert (image[:, moved[:, 1], moved[:, 0]] > 2).all() and moved[1, 0] < moved[2, 0]


def test_video(batches, tmp_path):
    for name in ("running", "walking"):
        (tmp_path / name).mkdir()
        write(tmp_path / name / "a.mp4", frames=70)
    [batch] = batches("video")
    assert batch["clip"].shape == (2, 3, 16, 224, 224) and sorted(batch["label"]) == [0, 1]


def test_bands(batches, tmp_path):
    scene = np.random.default_rng(0).integers(0, 10000, (64, 64, 13), np.uint16)
    for number in range(64):
        tifffile.imwrite(tmp_path / f"{number}.tif", scene, photometric="minisblack", planarconfig="contig")
    [batch] = batches("bands")
    views = {np.rot90(each, turns).transpose(2, 0, 1).tobytes() for each in (scene, scene[::-1]) for turns in range(4)}
    assert {np.uint16((image * 10000).round()).tobytes() for image in batch["image"]} == views
