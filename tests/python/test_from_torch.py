"""from_torch, on DataLoaders as people write them."""

import collections
import json
import subprocess
import sys

import headrace as hr
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from torch.utils import data
from torchvision import datasets, models
from torchvision import transforms as v1
from torchvision.transforms import v2

pytestmark = pytest.mark.frameworks

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for number in range(24):
        path = folder / ["cat", "cat", "cat", "dog"][number % 4] / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        patches = Image.fromarray(random.integers(0, 256, (4, 5, 3), np.uint8))
        patches.resize((60 + number, 80 - number), Image.Resampling.BICUBIC).save(path)
    return folder


def verified(loader, python_steps=()):
    result = hr.from_torch(loader).verify(seconds=0.01)
    assert result.agrees and result.python_steps == list(python_steps), result
    return result


def training():
    return v1.Compose([v1.RandomResizedCrop(32), v1.RandomHorizontalFlip(), v1.ToTensor(), v1.Normalize(MEAN, STD)])


class Preset:
    def __init__(self, *steps):
        self.transforms = v2.Compose(steps)

    def __call__(self, image):
        return self.transforms(image)


TRANSFORMS = [
    training(),
    v1.Compose([v1.Resize(40), v1.CenterCrop(32), v1.ToTensor(), v1.Normalize(MEAN, STD)]),
    models.ResNet18_Weights.IMAGENET1K_V1.transforms(crop_size=32, resize_size=36),
    Preset(
        v2.RandomResizedCrop(32, interpolation=v2.InterpolationMode.BICUBIC),
        v2.RandAugment(),
        v2.PILToTensor(),
        v2.ToDtype(torch.float, scale=True),
        v2.Normalize(MEAN, STD),
        v2.RandomErasing(0.5, value="random"),
        v2.ToPureTensor(),
    ),
    v1.Compose(
        [
            v1.RandomCrop(32, (1, 9), padding_mode="reflect"),
            v1.RandomVerticalFlip(0.3),
            v1.TrivialAugmentWide(interpolation=v1.InterpolationMode.BILINEAR),
            v1.PILToTensor(),
        ]
    ),
    v2.Compose(
        [v2.ToImage(), v2.RandomCrop(32, (1, 9, 5, 0)), v2.RandomAffine(20, (0.1, 0.2)), v2.ToDtype(torch.float32)]
    ),
    v1.Compose(
        [
            v1.Resize((30, 40)),
            v1.RandomApply([v1.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            v1.RandomGrayscale(0.2),
            v1.GaussianBlur(5),
            v1.RandomSolarize(128),
            v1.ToTensor(),
            v1.RandomErasing(),
        ]
    ),
    v1.Compose([v1.ToTensor(), v1.Resize((20, 20)), v1.Pad(2), v1.RandomRotation(30), v1.RandomPerspective()]),
    v1.Compose([v1.Grayscale(), v1.CenterCrop(28), v1.ToTensor(), v1.Normalize([0.5], [0.5])]),
]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transforms_become_native(photos, transform):
    verified(data.DataLoader(datasets.ImageFolder(photos, transform), 5, shuffle=True))


def test_other_steps_stay_python(photos):
    steps = [v1.CenterCrop(30), v1.Lambda(ImageOps.invert), v1.ToTensor(), v1.Normalize(MEAN, STD), torch.flatten]
    verified(data.DataLoader(datasets.ImageFolder(photos, v1.Compose(steps)), 5), ["Lambda", "flatten"])


class EveryOther(data.Sampler):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return iter(range(self.epoch % 2, 24, 2))

    def __len__(self):
        return 12


SAMPLERS = [
    lambda dataset: data.RandomSampler(dataset, replacement=True, num_samples=40),
    lambda dataset: data.WeightedRandomSampler([1 + 9 * (place % 5 == 0) for place in range(24)], 30),
    lambda dataset: data.SubsetRandomSampler([3, 9, 4, 20, 11]),
    lambda dataset: data.DistributedSampler(dataset, 5, 4),
    lambda dataset: data.DistributedSampler(dataset, 5, 4, shuffle=False, drop_last=True),
]


def cropped(photos):
    return datasets.ImageFolder(photos, v1.Compose([v1.CenterCrop(16), v1.ToTensor()]))


@pytest.mark.parametrize("make", SAMPLERS)
def test_samplers_become_native(photos, make):
    verified(data.DataLoader(cropped(photos), 2, sampler=make(cropped(photos)), drop_last=True))


def test_subsets_concatenations_and_tensors(photos, tmp_path, printed):
    folder = cropped(photos)
    verified(data.DataLoader(data.ConcatDataset([data.random_split(folder, [20, 4])[1], folder]), 3))
    tensors = data.TensorDataset(torch.randn(50, 3, 4), torch.arange(50))
    loader = data.DataLoader(data.Subset(tensors, [7, 3, 9]), 2)
    verified(loader)
    hr.from_torch(loader).save(tmp_path / "a.yaml")
    (copy,) = tmp_path.glob("a-*.npz")
    assert copy.name in (tmp_path / "a.yaml").read_text()
    assert [batch["field_1"] for batch in printed(tmp_path / "a.yaml")] == [[7, 3], [9]]


Pair = collections.namedtuple("Pair", "left right")


class Custom(data.Dataset):
    def __len__(self):
        return 24

    def __getitem__(self, index):
        noisy = torch.full((2, 3), float(index)) + torch.randn(2, 3)
        return noisy, {"name": f"é{index}", "size": Pair(index, 0.5), "flags": np.bool_([1, 0])}, "x"


class Ragged(Custom):
    def __getitem__(self, index):
        return torch.ones(3, index + 1), {"boxes": torch.zeros(index % 3, 4)}


class Stream(data.IterableDataset):
    def __iter__(self):
        return ({"n": n} for n in range(10))


def apart(batch):
    return tuple(zip(*batch, strict=True))


def mixing(batch):
    return v2.MixUp(num_classes=2)(*data.default_collate(batch))


@pytest.mark.parametrize(
    ("make", "python_steps"),
    [
        (lambda photos: data.DataLoader(Custom(), 4, shuffle=True), ["Custom"]),
        (lambda photos: data.DataLoader(Custom(), 4, sampler=SAMPLERS[1](None)), ["Custom"]),
        (lambda photos: data.DataLoader(Ragged(), 4, collate_fn=apart), ["Ragged", "apart"]),
        (lambda photos: data.DataLoader(cropped(photos), 4, collate_fn=mixing), ["mixing"]),
        (lambda photos: data.DataLoader(Ragged(), None), ["Ragged", "default_convert"]),
        (lambda photos: data.DataLoader(Custom(), 4, sampler=EveryOther()), ["EveryOther", "Custom"]),
        (lambda photos: data.DataLoader(Custom(), batch_sampler=[[1, 2], [5]]), ["list", "Custom"]),
        (lambda photos: data.DataLoader(Stream(), 4), ["Stream"]),
    ],
)
def test_anything_else_becomes_a_python_node(photos, make, python_steps):
    verified(make(photos), python_steps)


def change(place, **attributes):
    return lambda loader: vars(loader.dataset.transform.transforms[place]).update(attributes)


@pytest.mark.parametrize(
    ("mistake", "subject"),
    [
        (change(0, scale=(0.3, 1)), "RandomResizedCrop"),
        (change(1, p=0.3), "RandomHorizontalFlip"),
        (change(3, mean=MEAN[::-1]), "Normalize"),
        (change(3, std=[0.229, 0.224, 0.226]), "Normalize"),
        (lambda loader: loader.dataset.transform.transforms.pop(1), "the transforms"),
        (lambda loader: loader.dataset.samples.reverse(), "the items"),
        (lambda loader: vars(loader.sampler).update(replacement=True), "the sampler"),
        (lambda loader: vars(loader.batch_sampler).update(drop_last=True), "the batches"),
    ],
)
def test_a_planted_mistranslation_is_caught(photos, mistake, subject):
    loader = data.DataLoader(datasets.ImageFolder(photos, training()), 5, shuffle=True)
    pipeline = hr.from_torch(loader)
    mistake(loader)
    result = pipeline.verify(seconds=0.01)
    assert not result.agrees and subject in [check.subject for check in result.checks if check.difference]


def test_what_cannot_be_compared_does_not_agree():
    loader = data.DataLoader(range(9), 3, collate_fn=lambda batch: collections.UserString(str(batch)).data and object())
    assert "not compared" in repr(result := hr.from_torch(loader).verify(seconds=0.01)) and not result.agrees


def test_a_training_loop_finds_what_it_reads_of_a_data_loader(photos):
    state = torch.get_rng_state()
    original = data.DataLoader(datasets.ImageFolder(photos, training()), 5, shuffle=True)
    loader = hr.from_torch(original).loader()
    assert torch.equal(state, torch.get_rng_state())
    assert (len(loader), len(loader.sampler), loader.dataset, loader.classes) == (
        5,
        24,
        original.dataset,
        ["cat", "dog"],
    )


CELL = """
import headrace as hr, lightning, torch

def augment(image, label):
    size = [16, 24, 32][min(hr.fn.epoch(), 2)]
    x = hr.fn.random_flip(hr.fn.random_resized_crop(hr.fn.decode_image(image), size, scale=[0.9, 1]))
    return {"image": hr.fn.transpose(x / 255, [2, 0, 1]), "label": label}

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Conv2d(3, 2, 3)

    def training_step(self, batch):
        seen.append([batch["image"].shape[-1], batch["label"].sum().item()])
        return torch.nn.functional.cross_entropy(self.layer(batch["image"]).mean((2, 3)), batch["label"])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

seen = []
train = hr.image_folder(photos).sample(balance="label", count=400).shard().map(augment).batch(100).prefetch()
train = train.python_map(lambda label: label + len(seen))
trainer = lightning.Trainer(max_epochs=3, logger=False, enable_checkpointing=False, enable_progress_bar=False)
trainer.fit(Model(), train.loader(framework="torch"))
"""


def test_a_notebook_cell_trains_under_lightning(photos, tmp_path):
    program = (
        "import sys, IPython\nshell = IPython.InteractiveShell.instance()\nshell.user_ns['photos'] = sys.argv[1]\n"
        "shell.run_cell(sys.stdin.read()).raise_error()\nprint(shell.user_ns['seen'])"
    )
    (folder := tmp_path / "empty").mkdir()
    result = subprocess.run(
        [sys.executable, "-c", program, photos], input=CELL, capture_output=True, text=True, cwd=folder
    )
    assert result.returncode == 0, result.stdout + result.stderr
    sizes, dogs = np.transpose(json.loads(result.stdout.splitlines()[-1]))
    assert sizes.tolist() == [16] * 4 + [24] * 4 + [32] * 4 and 540 < dogs.sum() < 660 and not list(folder.iterdir())
