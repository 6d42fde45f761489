"""Feeds a framework through headrace.load: lagging_steps.py FRAMEWORK DEVICE PIPELINE SAME_PIPELINE_ON_THE_CPU.

Each step is queued behind a long kernel and its batch is dropped at once, so the loader runs far ahead of the GPU.
"""

import sys
from collections.abc import Iterable
from typing import Any

import headrace
from machine import NOT_INSTALLED


def torch_sums(batches: Iterable[Any], device: str) -> list[int]:
    import torch

    side = torch.cuda.Stream() if device == "cuda" else None
    sums = []
    for batch in batches:
        assert batch["image"].device.type == device
        if side:
            side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            if side:
                torch.cuda._sleep(50_000_000)
            for values in (batch["image"], batch["label"]):
                sums.append(values.sum(dtype=torch.int64))
                if side:
                    values.record_stream(side)
    if side:
        side.synchronize()
    return [int(each) for each in sums]


def jax_sums(batches: Iterable[Any], device: str) -> list[int]:
    import jax

    if device == "cuda" and jax.default_backend() != "gpu":
        sys.exit(NOT_INSTALLED)

    @jax.jit
    def step(weights: Any, image: Any, label: Any) -> Any:
        weights = jax.lax.fori_loop(0, 20, lambda _, each: jax.numpy.tanh(each @ each), weights)
        late = (weights[0, 0] > 2).astype("int32")  # zero, which the sums have to wait for
        return weights, [(values.astype("int32") + late).sum() for values in (image, label)]

    weights, sums = jax.numpy.ones((4096, 4096) if device == "cuda" else (8, 8)), []
    for batch in batches:
        weights, own = step(weights, batch["image"], batch["label"])
        sums += own
    return [int(each) for each in sums]


def main() -> None:
    framework, device, path, on_cpu = sys.argv[1:]
    expected = [int(batch[name].sum()) for batch in headrace.load(on_cpu) for name in ("image", "label")]
    try:
        loader = headrace.load(path, framework=framework)
    except ModuleNotFoundError:
        sys.exit(NOT_INSTALLED)
    found = {"torch": torch_sums, "jax": jax_sums}[framework](loader, device)
    if found != expected or not found:
        sys.exit(f"the batches add up to {found}, not {expected}")
    print(f"{len(expected) // 2} batches arrive intact")


main()
