"""The image built-ins and the detection recipe against torchvision, on Pillow images."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, RandAugment, autoaugment, v2

pytestmark = pytest.mark.frameworks

Element = dict[str, Any]
Mapper = Callable[..., list[Element]]

OPERATIONS = list(RandAugment()._augmentation_space(31, (1, 1)))


def picture(height: int, width: int) -> Any:
    """Smooth patches under noise, with a different range of levels in each channel."""
    random = np.random.default_rng(0)
    patches = Image.fromarray(random.integers([20, 0, 60], [200, 240, 150], (5, 5, 3), np.uint8))
    noise = random.integers(-12, 12, (height, width, 3))
    return np.clip(np.asarray(patches.resize((width, height))) + noise, 0, 255).astype(np.uint8)


@pytest.fixture
def saved(cli: Callable[..., Any], tmp_path_factory: pytest.TempPathFactory) -> Mapper:
    def run(*arguments: object) -> list[Element]:
        folder = tmp_path_factory.mktemp("saved")
        cli("run", *arguments, "--save", folder)
        return [dict(np.load(file)) for file in sorted(folder.iterdir())]

    return run


@pytest.fixture
def mapped(saved: Mapper, pipeline: Callable[..., Path], tmp_path: Path) -> Callable[..., Element]:
    """mapped(function, copies, x=array) is a batch of the function's results for so many copies of one element."""

    def run(function: str, copies: int, **fields: Any) -> Element:
        arrays: dict[str, Any] = {name: value[None] for name, value in fields.items()}
        np.savez(tmp_path / "input.npz", **arrays)
        nodes = f"""
            one: {{type: npy, path: input.npz}}
            kept: {{type: cache, input: one}}
            many: {{type: repeat, input: kept, count: {copies}}}
            results: {{type: map, input: many, fn: {json.dumps(function)}}}
            batch: {{type: padded_batch, input: results, batch_size: {copies}}}
        """
        return saved(pipeline(nodes))[0]

    return run


def augmented(image: Any, name: str, magnitude: int, fill: Any = None) -> set[bytes]:
    """What torchvision's RandAugment may make of the image with this operation."""
    amounts, signed = RandAugment()._augmentation_space(31, image.shape[:2])[name]
    amount = float(amounts[magnitude]) if amounts.ndim else 0.0
    return {
        autoaugment._apply_op(Image.fromarray(image), name, sign * amount, InterpolationMode.NEAREST, fill).tobytes()
        for sign in ([1, -1] if signed else [1])
    }


def same_distribution(ours: Any, theirs: Any) -> bool:
    """Kolmogorov and Smirnov's test, at a significance of about 1 in 10,000."""
    both = np.concatenate([ours, theirs])
    shares = [np.searchsorted(np.sort(sample), both, "right") / len(sample) for sample in (ours, theirs)]
    return bool(np.abs(shares[0] - shares[1]).max() < 2.2 * np.sqrt(1 / len(ours) + 1 / len(theirs)))


def assert_spread_alike(ours: list[list[Any]], theirs: list[list[Any]]) -> None:
    assert all(map(same_distribution, np.array(ours).T, np.array(theirs).T))


def extent(marked: Any) -> list[Any]:
    """The top, left, height and width of what is marked."""
    rows, columns = np.flatnonzero(marked.any(1)), np.flatnonzero(marked.any(0))
    return [rows[0], columns[0], len(rows), len(columns)] if marked.any() else [0, 0, 0, 0]


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize(("size", "grey"), [((37, 53), False), ((20, 331), True)])
def test_each_operation_gives_pillows_pixels(mapped: Any, name: str, size: tuple[int, int], grey: bool) -> None:
    image = picture(*size)[..., 1].copy() if grey else picture(*size)
    fill = [128] if grey else [1, 2, 3]
    own_name = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)[1:]
    calls = ", ".join(f"rand_augment(x, 1, {magnitude}, {fill}, ['{own_name}'])" for magnitude in range(31))
    results = mapped(f"lambda x: [{calls}]", 24, x=image)["x"]
    for magnitude in range(31):
        ours = {result.tobytes() for result in results[:, magnitude]}
        assert ours == augmented(image, name, magnitude, fill), magnitude


@pytest.mark.parametrize(("name", "own_name"), [("ShearY", "shear_y"), ("Rotate", "rotate")])
def test_bilinear_operations_are_within_two_levels_of_pillows(mapped, name, own_name):
    image = picture(37, 53)
    amount = float(RandAugment()._augmentation_space(31, image.shape[:2])[name][0][19])
    theirs = [
        np.int64(autoaugment._apply_op(Image.fromarray(image), name, each, InterpolationMode.BILINEAR, None))
        for each in (amount, -amount)
    ]
    for ours in mapped(f"lambda x: rand_augment(x, 1, 19, 0, ['{own_name}'], 'bilinear')", 8, x=image)["x"]:
        # A pixel whose centre falls on the edge may be on either side of it.
        assert min(np.mean(np.abs(each - ours) > 2) for each in theirs) < 0.005


@pytest.mark.parametrize("turns", [-0.5, 0.0625])
def test_every_colour_gets_pillows_hue(mapped: Any, turns: float) -> None:
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    ours = mapped(f"lambda x: color_jitter(x, hue=[{turns}, {turns}])", 1, x=colours)["x"][0]
    assert np.array_equal(ours, v2.functional.adjust_hue(Image.fromarray(colours), turns))


def test_operations_and_signs_are_drawn_evenly_and_independently(mapped: Any) -> None:
    image, draws = picture(18, 20), 20_000
    expected = {image.tobytes(): float(draws)}
    for _ in range(2):
        before, expected = expected, defaultdict(float)
        for pixels, count in before.items():
            for name in OPERATIONS:
                results = augmented(np.frombuffer(pixels, np.uint8).reshape(image.shape), name, 9)
                for result in results:
                    expected[result] += count / len(OPERATIONS) / len(results)

    seen = Counter(each.tobytes() for each in mapped("lambda x: rand_augment(x)", draws, x=image)["x"])
    assert seen.keys() == expected.keys()
    chi_squared = sum((seen[pixels] - count) ** 2 / count for pixels, count in expected.items())
    assert chi_squared < len(expected) + 4 * np.sqrt(2 * len(expected))


@pytest.mark.parametrize("size", [(40, 40), (6, 60)])
def test_erased_rectangles_are_spread_alike(mapped: Any, size: tuple[int, int]) -> None:
    ours = mapped("lambda x: random_erasing(x, 0.7)", 3000, x=np.ones(size, np.uint8))["x"]
    torch.manual_seed(0)
    erase = v2.RandomErasing(0.7)
    theirs = [erase(torch.ones(1, *size))[0].numpy() for _ in range(3000)]
    assert_spread_alike([extent(each == 0) for each in ours], [extent(each == 0) for each in theirs])


def test_erasing_noise_is_standard_normal(mapped: Any) -> None:
    function = "lambda x: random_erasing(x, 1, [0.5, 0.5], [1, 1], 'random')"
    erased = mapped(function, 1, x=np.full((99, 99, 3), 9, np.float32))["x"]
    noise = erased[erased != 9]
    assert len(noise) == 70 * 70 * 3
    assert same_distribution(noise, np.random.default_rng(0).normal(size=100_000))
    assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.04


@pytest.mark.parametrize("name", ["MixUp", "CutMix"])
def test_mixing_agrees_in_pixels_labels_and_draws(mapped: Any, name: str) -> None:
    images = np.random.default_rng(0).normal(size=(3, 3, 12, 17)).astype(np.float32)
    function = f"def f(x):\n  x, y = {name.lower()}(x, eye(3), 0.4)\n  return {{'x': x, 'y': y}}"
    results = mapped(function, 1500, x=images)
    transform = getattr(v2, name)(alpha=0.4, num_classes=3)
    batch, labels = torch.from_numpy(images), torch.arange(3)

    def draws(mixed: Any, mixed_labels: Any) -> list[Any]:
        return [mixed_labels[0, 0], *(extent(mixed[0, 0] != images[0, 0]) if name == "CutMix" else [0] * 4)]

    ours = list(map(draws, results["x"], results["y"]))
    for index, (share, top, left, height, width) in enumerate(ours[:50]):
        given = {"labels": labels, "batch_size": 3, "lam": float(share), "lam_adjusted": 1 - height * width / (12 * 17)}
        given["box"] = (left, top, left + width, top + height)
        np.testing.assert_allclose(results["x"][index], transform.transform(batch, given), atol=1e-6)
        np.testing.assert_allclose(results["y"][index], transform.transform(labels, given), atol=1e-6)
    torch.manual_seed(0)
    assert_spread_alike(ours, [draws(*(each.numpy() for each in transform(batch, labels))) for _ in range(1500)])


@pytest.mark.parametrize(("mode", "suffix"), [("P", "png"), ("P", "bmp"), ("L", "png"), ("1", "png"), ("I;16", "png")])
@pytest.mark.parametrize("levels", [2, 4, 16, 200])
def test_masks_are_pillows_arrays(mapped: Any, tmp_path: Path, mode: str, suffix: str, levels: int) -> None:
    numbers: Any = np.random.default_rng(0).integers(0, levels, (9, 13), np.uint8)
    numbers = numbers.astype(np.uint16) * 300 if mode == "I;16" else numbers > 0 if mode == "1" else numbers
    mask = Image.fromarray(numbers)
    if mode == "P":
        mask.putpalette(np.random.default_rng(1).bytes(3 * levels))
    mask.save(tmp_path / f"mask.{suffix}")
    ours = mapped(f"lambda x: {{'x': decode_mask(read_file('mask.{suffix}'), uint16)}}", 1, x=np.zeros(1))
    np.testing.assert_array_equal(ours["x"][0], numbers)


def sample_of(image: Any, mask: Any, boxes: Any) -> Element:
    return {
        "image": Image.fromarray(image),
        "mask": tv_tensors.Mask(mask),
        "boxes": tv_tensors.BoundingBoxes(boxes.astype(np.float32), format="XYXY", canvas_size=mask.shape),
        "labels": torch.arange(len(boxes)),
    }


def random_boxes(height: int, width: int, count: int) -> Any:
    corners = np.random.default_rng(count).uniform(0, [width, height], (count, 2, 2))
    return np.sort(corners, 1).reshape(-1, 4)


def assert_same_boxes(boxes: Any, labels: Any, theirs: Element, padding_label: int) -> None:
    padding = len(labels) - len(theirs["labels"])
    np.testing.assert_allclose(boxes, np.pad(theirs["boxes"], [(0, padding), (0, 0)]), atol=1e-4)
    assert labels.tolist() == theirs["labels"].tolist() + [padding_label] * padding


def test_a_resized_crop_moves_mask_and_boxes_alike(mapped: Any) -> None:
    image, boxes = picture(60, 80), random_boxes(60, 80, 12)
    places = np.arange(60 * 80, dtype=np.int32).reshape(60, 80)
    function = "lambda **sample: random_resized_crop(sample, [64, 96])"
    ours = mapped(function, 30, image=image, mask=places, boxes=boxes, labels=np.arange(12))
    for index, mask in enumerate(ours["mask"]):
        (top, left), (bottom, right) = divmod(int(mask[0, 0]), 80), divmod(int(mask[-1, -1]), 80)
        crop = (top, left, bottom + 1 - top, right + 1 - left, [64, 96])
        theirs = sample_of(image, places, boxes)
        theirs |= {key: v2.functional.resized_crop(theirs[key], *crop) for key in ("image", "boxes")}
        # Rounding may take a box past the edge, and it would then be dropped.
        theirs = v2.SanitizeBoundingBoxes()(v2.ClampBoundingBoxes()(theirs))
        assert np.abs(ours["image"][index].astype(int) - theirs["image"]).max() <= 1
        pillows = v2.functional.resized_crop(Image.fromarray(places), *crop, InterpolationMode.NEAREST)
        np.testing.assert_array_equal(mask, pillows)
        assert_same_boxes(ours["boxes"][index], ours["labels"][index], theirs, 0)


@pytest.mark.parametrize(("size", "count"), [((17, 15), 9), ((7, 15), 3), ((8, 9), 0)])
def test_the_detection_recipe(saved: Mapper, root: Path, tmp_path: Path, size: tuple[int, int], count: int) -> None:
    image, boxes = picture(*size), random_boxes(*size, count)
    places = np.arange(size[0] * size[1], dtype=np.uint8).reshape(size)
    Image.fromarray(image).save(tmp_path / "image.png")
    palette_mask = Image.fromarray(places)
    palette_mask.putpalette(np.random.default_rng(0).bytes(768))
    palette_mask.save(tmp_path / "mask.png")
    line = {"image": "image.png", "mask": "mask.png", "boxes": boxes.tolist(), "labels": list(range(count))}
    (tmp_path / "annotations.jsonl").write_text((json.dumps(line) + "\n") * 1200)

    reference = v2.Compose(
        [
            v2.RandomCrop(11, pad_if_needed=True, fill={tv_tensors.Mask: 255, "others": 0}),
            v2.RandomHorizontalFlip(),
            v2.SanitizeBoundingBoxes(),
            v2.ToImage(),
            v2.ToDtype({tv_tensors.Image: torch.float32, "others": None}, scale=True),
            v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    torch.manual_seed(0)
    # The mask tells which crop and flip were drawn.
    by_mask = {each["mask"].numpy().tobytes(): each for each in map(reference, [sample_of(image, places, boxes)] * 800)}

    settings = [f"--set={each}" for each in (f"data={tmp_path}", "size=11", "batch=100", "train.step_ms=0")]
    seen = set()
    for batch in saved(root / "resources/examples/recipe_detection.yaml", *settings, "--epochs=1"):
        for index, mask in enumerate(batch["mask"]):
            theirs = by_mask[mask.tobytes()]
            seen.add(mask.tobytes())
            np.testing.assert_allclose(batch["image"][index], theirs["image"], atol=1e-5)
            assert_same_boxes(batch["boxes"][index], batch["labels"][index], theirs, -1)
    assert seen == by_mask.keys()


def test_the_report_says_which_decoder_ran(cli: Any, pipeline: Any, tmp_path: Path) -> None:
    image = Image.fromarray(picture(30, 40))
    image.save(tmp_path / "a.img", "JPEG")
    image.save(tmp_path / "b.img", "JPEG", progressive=True)
    image.save(tmp_path / "c.img", "PNG")
    nodes = """
        files: {type: list_files, pattern: "*.img"}
        images: {type: map, input: files, fn: "lambda path: decode_image(read_file(path))"}
    """
    report = json.loads(cli("run", pipeline(nodes), "--report", "-").stdout)
    assert report["decoders"] == {"JPEG, fast": 2, "PNG, fast": 1}
