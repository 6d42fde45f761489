#!/usr/bin/env python3
"""The ImageNet recipes beside their usual implementations. It exits with 1 if a target is missed.

`speed` times the training recipe and PyTorch's DataLoader, so run it on an idle machine. `predictions` gives a
pretrained model the evaluation recipe's images and timm's. Both need the frameworks' environment.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from program import Program, print_header, print_row
from torch.utils.data import DataLoader, default_collate
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

EXAMPLES = Path(__file__).resolve().parents[2] / "resources" / "examples"
MODEL = "hf_hub:timm/resnet18.a1_in1k"
BATCH = 64
LEAST_SPEEDUP = 3
LEAST_AGREEMENT = 0.99

MIX = v2.RandomChoice([v2.MixUp(alpha=0.2, num_classes=1000), v2.CutMix(alpha=1.0, num_classes=1000)])


def collate(samples: list[Any]) -> Any:
    return MIX(*default_collate(samples))


def torch_loader(photos: Path, workers: int) -> Any:
    transform = v2.Compose(
        [
            v2.RandomResizedCrop(224),
            v2.RandomHorizontalFlip(),
            v2.RandAugment(num_ops=2, magnitude=9),
            v2.PILToTensor(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225], inplace=True),
            v2.RandomErasing(0.25, inplace=True),
            v2.ToDtype(torch.float16),
        ]
    )
    dataset = ImageFolder(photos, transform)
    return DataLoader(dataset, BATCH, True, num_workers=workers, collate_fn=collate, persistent_workers=workers > 0)


def torch_rate(photos: Path, workers: int, epochs: int) -> float:
    """Images a second in the best epoch, which leaves out starting the workers."""
    loader = torch_loader(photos, workers)
    rates = []
    for _ in range(epochs):
        start = time.perf_counter()
        rates.append(sum(len(images) for images, _ in loader) / (time.perf_counter() - start))
    return max(rates)


def compare_speed(program: Program, photos: Path, epochs: int) -> bool:
    cores = len(os.sched_getaffinity(0))
    theirs = {workers: torch_rate(photos, workers, epochs) for workers in sorted({0, cores, cores + 1, 2 * cores})}
    flags = [f"--set=photos={photos}", f"--set=batch={BATCH}", "--set=train.step_ms=0", f"--epochs={epochs}"]
    seconds = [epoch["seconds"] for epoch in program.report(EXAMPLES / "recipe_imagenet.yaml", *flags)["epochs"]]
    count = len(ImageFolder(photos))
    best = max(theirs.values())

    rates = {f"DataLoader, {workers} workers": rate for workers, rate in theirs.items()}
    rates |= {"Headrace, first epoch": count / seconds[0], "Headrace": count / min(seconds)}
    print_header(["loader", "images a second", "times the best DataLoader"])
    for name, rate in rates.items():
        print_row([name, f"{rate:.0f}", f"{rate / best:.2f}"])
    return bool(rates["Headrace"] >= LEAST_SPEEDUP * best)


def compare_predictions(program: Program, photos: Path) -> bool:
    import timm  # only this check needs it

    model = timm.create_model(MODEL, pretrained=True).eval()
    dataset = ImageFolder(photos, timm.data.create_transform(**timm.data.resolve_model_data_config(model)))
    saved = program.folder / "saved"
    flags = [f"--set=photos={photos}", f"--set=batch={BATCH}", "--set=evaluate.step_ms=0"]
    program.output("run", EXAMPLES / "recipe_imagenet_eval.yaml", *flags, "--save", saved)

    same = 0
    with torch.inference_mode():
        for file, (theirs, _) in zip(sorted(saved.iterdir()), DataLoader(dataset, BATCH), strict=True):
            ours = torch.from_numpy(np.load(file)["image"]).float()
            same += int((model(ours).argmax(1) == model(theirs).argmax(1)).sum())
    print(f"\n{MODEL} predicts the same class for {same} of {len(dataset)} photos.")
    return same >= LEAST_AGREEMENT * len(dataset)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    parser.add_argument("photos", type=Path, help="a folder with a sub-folder of photos for each class")
    parser.add_argument("--only", choices=["speed", "predictions"])
    parser.add_argument("--epochs", type=int, default=4, help="how many to time")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        program = Program(arguments.headrace.resolve(), Path(scratch))
        met = arguments.only == "predictions" or compare_speed(program, arguments.photos, arguments.epochs)
        met &= arguments.only == "speed" or compare_predictions(program, arguments.photos)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
