"""Trains a small stand-in model on a Headrace pipeline. Put your own in make_model and loss_of.

Run it with python, or with torchrun for several ranks. --help lists its options.
"""

import argparse
import itertools
import os
from pathlib import Path
from typing import Any

import headrace
import torch  # type: ignore[import-not-found, unused-ignore]
from torch import nn  # type: ignore[import-not-found, unused-ignore]

# <settings>
PIPELINE = Path(__file__).resolve().parent / "pipeline.yaml"
SETTINGS: dict[str, str] = {}
OPTIONS: dict[str, Any] = {}
EPOCHS = 1
# </settings>


# <model>
def make_model() -> nn.Module:
    return nn.Linear(1, 1)


def loss_of(model: nn.Module, batch: dict[str, torch.Tensor]) -> torch.Tensor:
    return model(batch["x"]).sum()


# </model>
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="set a pipeline variable")
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--steps", type=int, help="end each epoch after this many")
    arguments = parser.parse_args()
    settings = SETTINGS | {name: value for name, _, value in (each.partition("=") for each in arguments.set)}

    on_gpu = torch.cuda.is_available()
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu")
    model = make_model().to(device)
    distributed = "WORLD_SIZE" in os.environ
    if distributed:
        torch.distributed.init_process_group("nccl" if on_gpu else "gloo", device_id=device if on_gpu else None)
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

    loader = headrace.load(PIPELINE, set=settings, framework="torch", **OPTIONS)
    for epoch in range(arguments.epochs):
        loader.set_epoch(epoch)
        steps, total = 0, torch.zeros((), device=device)
        for batch in itertools.islice(loader, arguments.steps):
            tensors = {name: x.to(device, non_blocking=True) for name, x in batch.items() if torch.is_tensor(x)}
            loss = loss_of(model, tensors)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            steps, total = steps + 1, total + loss.detach()
        if os.environ.get("RANK", "0") == "0":
            print(f"epoch {epoch + 1}: {steps} steps, mean loss {total.item() / max(steps, 1):.4f}", flush=True)
    loader.close()
    if distributed:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
