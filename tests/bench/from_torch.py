"""Times DataLoaders beside the pipelines that from_torch makes of them, and verifies each.

PYTHONPATH=build/python ~/.cache/headrace/frameworks/bin/python tests/bench/from_torch.py PHOTOS
"""

import argparse
import os
import time
from collections.abc import Iterable
from typing import Any

import headrace
import torch
from program import print_header, print_row
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms as v1
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

EPOCHS = 3
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
BILINEAR = v1.InterpolationMode.BILINEAR


class Named(ImageFolder):
    def __getitem__(self, index: int) -> dict[str, Any]:
        return {"image": super().__getitem__(index)[0], "name": self.samples[index][0]}


class Rows(Dataset):
    rows = torch.rand(200_000, 20).numpy()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return torch.from_numpy(self.rows[index]), index % 7


def data_sets(photos: str) -> dict[str, tuple[Dataset, int]]:
    """Each with its batch size."""
    usual = v1.Compose([v1.RandomResizedCrop(224), v1.RandomHorizontalFlip(), v1.ToTensor(), v1.Normalize(MEAN, STD)])
    scaled = [v2.PILToTensor(), v2.ToDtype(torch.float, scale=True), v2.Normalize(MEAN, STD)]
    plain = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), *scaled]
    wide = [v2.RandomResizedCrop(176), v2.RandomHorizontalFlip(), v2.TrivialAugmentWide(interpolation=BILINEAR)]
    return {
        "ImageNet example": (ImageFolder(photos, usual), 256),
        "classification reference": (ImageFolder(photos, v2.Compose(plain)), 32),
        "the same with ta_wide": (ImageFolder(photos, v2.Compose([*wide, *scaled, v2.RandomErasing(0.1)])), 128),
        "a Dataset of photos": (Named(photos, usual), 32),
        "a Dataset of small rows": (Rows(), 256),
    }


def epoch_ends(loader: Iterable[Any], began: float) -> list[float]:
    ends = []
    for _ in range(EPOCHS):
        for _ in loader:
            pass
        ends.append(time.perf_counter() - began)
    return ends


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", help="a folder of class folders")
    photos = parser.parse_args().photos
    print_header(["data set", f"{EPOCHS} epochs from cold", "the last epoch", "verify()", "still Python"])
    for name, (dataset, size) in data_sets(photos).items():
        original = DataLoader(dataset, size, shuffle=True, num_workers=len(os.sched_getaffinity(0)))
        theirs = epoch_ends(original, time.perf_counter())
        began = time.perf_counter()
        pipeline = headrace.from_torch(original)
        with pipeline.loader() as loader:
            ours = epoch_ends(loader, began)
        ratios = theirs[-1] / ours[-1], (theirs[-1] - theirs[-2]) / (ours[-1] - ours[-2])
        verdict = repr(pipeline.verify()).splitlines()[0]
        print_row([name, *(f"{ratio:.1f}×" for ratio in ratios), verdict, ", ".join(pipeline.python_steps)])


if __name__ == "__main__":
    main()
