"""Trains a small network on Fashion-MNIST through Headrace.

Run it with python, or with torchrun for several ranks. With --checkpoint, the same command goes on after any
interruption. The checksum that it prints is of every batch so far, and is the same however often that happened.
"""

import argparse
import os
import zlib
from pathlib import Path
from typing import Any

import headrace
import torch
import torch.distributed as dist
from torch import nn

PIPELINE = Path(__file__).with_suffix(".yaml")
BATCH = 256  # over all ranks
STEPS_BETWEEN_SAVES = 100


def make_model() -> nn.Module:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(28 * 28, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)
    )


def from_all_ranks(value: Any) -> list[Any]:
    if not dist.is_initialized():
        return [value]
    values = [None] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values


def save(path: Path, parts: dict[str, Any], loader: headrace.Loader, checksum: int) -> None:
    """One rank's place in the data serves them all."""
    checksums = from_all_ranks(checksum)
    if int(os.environ.get("RANK", 0)) == 0:
        unfinished = path.with_name(path.name + ".part")
        states = {name: part.state_dict() for name, part in parts.items()}
        torch.save(states | {"loader": loader.state_dict(), "checksums": checksums}, unfinished)
        unfinished.replace(path)


def restore(path: Path, parts: dict[str, Any], loader: headrace.Loader) -> int:
    saved = torch.load(path, map_location="cpu")
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    loader.load_state_dict(saved["loader"])
    return int(saved["checksums"][int(os.environ.get("RANK", 0)) % len(saved["checksums"])])


def accuracy_of(model: nn.Module, loader: headrace.Loader, device: torch.device) -> float:
    with torch.inference_mode():
        hits = torch.cat([model(batch["image"].to(device)).argmax(1).cpu() == batch["label"] for batch in loader])
    return float(torch.cat(from_all_ranks(hits)).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder with the four .gz files, if it is not Debian's")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--checkpoint", type=Path, help="save here, and go on from here if it exists")
    parser.add_argument("--watch", action="store_true", help="let the designer attach")
    arguments = parser.parse_args()

    rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    on_gpu = torch.cuda.is_available()
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu")
    if on_gpu:
        torch.cuda.set_device(device)
    if ranks > 1:
        dist.init_process_group("nccl" if on_gpu else "gloo")

    def say(line: str) -> None:
        if rank == 0:
            print(line, flush=True)

    settings = {"batch": BATCH // ranks} | ({"data": arguments.data} if arguments.data else {})
    train = headrace.load(PIPELINE, set=settings, framework="torch", watch=arguments.watch)
    test = headrace.load(PIPELINE, set=settings, framework="torch", node="test_ahead")

    torch.manual_seed(1)
    model = make_model().to(device)
    shared_model = nn.parallel.DistributedDataParallel(model) if ranks > 1 else model
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=arguments.epochs * len(train))
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule}

    checksum = 0
    if arguments.checkpoint and arguments.checkpoint.exists():
        checksum = restore(arguments.checkpoint, parts, train)
        say(f"going on from step {schedule.last_epoch}")

    for epoch in range(train.epoch, arguments.epochs):
        for batch in train:
            checksum = zlib.crc32(batch["label"].numpy(), zlib.crc32(batch["image"].numpy(), checksum))
            loss = nn.functional.cross_entropy(shared_model(batch["image"].to(device)), batch["label"].to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            if arguments.checkpoint and schedule.last_epoch % STEPS_BETWEEN_SAVES == 0:
                save(arguments.checkpoint, parts, train, checksum)
        checksums = " ".join(f"{each:08x}" for each in from_all_ranks(checksum))
        say(f"epoch {epoch + 1}: test accuracy {accuracy_of(model, test, device):.2%}, checksum {checksums}")

    report = train.report()
    say(f"waited for input for {report['consumer_wait_seconds']:.2f} of {report['seconds']:.2f} s")
    if ranks > 1:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
