"""Prints another loader's images a second: peers.py NAME DEVICE PHOTOS BATCH_SIZE MOST_IMAGES."""

import itertools
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from machine import NOT_INSTALLED
from pipelines import MEAN, STD

CORES = len(os.sched_getaffinity(0))
WARM_UP_SECONDS = 4
TIMED_SECONDS = 12

# Endless batches, and what waits for the GPU to finish those so far.
Loader = tuple[Iterator[Any], Callable[[], Any]]


def torch_wait(device: str) -> Callable[[], Any]:
    import torch

    wait: Callable[[], Any] = torch.cuda.synchronize if device == "cuda" else lambda: None
    return wait


def data_loader(device: str, photos: Path, batch_size: int) -> Loader:
    import torch
    from torchvision import datasets, transforms

    steps = [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([each / 255 for each in MEAN], [each / 255 for each in STD]),
    ]
    images = datasets.ImageFolder(photos, transforms.Compose(steps))
    # A container's shared memory may be too small for the batches that workers hand over.
    needed = 3 * CORES * batch_size * 224 * 224 * 3 * 4
    if (room := os.statvfs("/dev/shm")).f_bavail * room.f_frsize < needed:
        batch_size = max(1, batch_size * room.f_bavail * room.f_frsize // needed)
    sampler = torch.utils.data.RandomSampler(images, replacement=True, num_samples=10**9)
    loader = torch.utils.data.DataLoader(
        images, batch_size, sampler=sampler, num_workers=CORES, pin_memory=device == "cuda"
    )
    batches = ((x.to(device, non_blocking=True), y.to(device, non_blocking=True))[0] for x, y in loader)
    return batches, torch_wait(device)


def torchvision_decoding(device: str, photos: Path, batch_size: int) -> Loader:
    import torch
    from torchvision import io
    from torchvision.transforms import v2

    def decode(files: Any) -> Any:
        return io.decode_jpeg(files, mode=io.ImageReadMode.RGB, device=device)

    def decodable(path: Path) -> bool:
        try:
            decode([io.read_file(str(path))])
        except RuntimeError:  # CMYK, say
            return False
        return True

    paths = [str(path) for path in photos.glob("*/*") if decodable(path)]
    augment = v2.Compose([v2.RandomResizedCrop(224, antialias=True), v2.RandomHorizontalFlip()])
    mean, std = (torch.tensor(each, device=device).view(3, 1, 1) for each in (MEAN, STD))

    def read() -> list[Any]:
        return [io.read_file(path) for path in random.choices(paths, k=batch_size)]

    def batches() -> Iterator[Any]:
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(read)
            while True:
                files, coming = coming.result(), reader.submit(read)
                yield (torch.stack([augment(image) for image in decode(files)]) - mean) / std

    return batches(), torch_wait(device)


def dali(device: str, photos: Path, batch_size: int) -> Loader:
    from nvidia.dali import fn, pipeline_def, types

    on_gpu = device == "cuda"

    def graph() -> Any:
        file, label = fn.readers.file(file_root=str(photos), random_shuffle=True)
        image = fn.decoders.image_random_crop(
            file, device="mixed" if on_gpu else "cpu", random_area=[0.08, 1], random_aspect_ratio=[3 / 4, 4 / 3]
        )
        image = fn.resize(image, size=[224, 224], interp_type=types.INTERP_LINEAR, antialias=True)
        image = fn.crop_mirror_normalize(image, mean=MEAN, std=STD, mirror=fn.random.coin_flip(), output_layout="HWC")
        return image, label.gpu() if on_gpu else label

    pipeline = pipeline_def(graph, batch_size=batch_size, num_threads=CORES, device_id=0 if on_gpu else None)()
    pipeline.build()
    # Its run() returns only what is finished.
    return (pipeline.run()[0] for _ in itertools.count()), lambda: None


def rate_of(loader: Loader, seconds: float, most_images: int) -> float:
    batches, wait = loader
    began = time.perf_counter()
    images = 0
    while time.perf_counter() - began < seconds and images < most_images:
        images += len(next(batches))
    wait()
    return images / (time.perf_counter() - began)


def main() -> None:
    name, device, photos, batch_size, most_images = sys.argv[1:]
    make = {"DataLoader": data_loader, "torchvision": torchvision_decoding, "DALI": dali}[name]
    try:
        loader = make(device, Path(photos), int(batch_size))
    except ModuleNotFoundError:
        sys.exit(NOT_INSTALLED)
    next(loader[0])
    rate_of(loader, WARM_UP_SECONDS, 2 * int(most_images))
    print(rate_of(loader, TIMED_SECONDS, 2 * int(most_images)))


if __name__ == "__main__":
    main()
