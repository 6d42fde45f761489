"""The ImageNet recipe, from JPEG files to float32 batches in the GPU's memory."""

import json
import sys

import pipelines
from machine import NOT_INSTALLED, Machine

# The map's device and decoder.
OURS = {
    "Headrace": ("cuda", "cpu"),
    "Headrace with nvJPEG": ("cuda", "gpu"),
    "Headrace, CPU map and prefetch to the GPU": ("cpu", "cpu"),
}
# How many times faster than each Headrace is meant to be.
PEERS = {"DataLoader": 3.0, "torchvision": None, "DALI": 1.0}


def time_ours(machine: Machine, name: str, device: str, decoder: str) -> float | None:
    options = machine.options
    pipeline = pipelines.photos(machine.folder, pipelines.IMAGENET, options.images, options.batch, device)
    pipeline["nodes"]["ahead"]["device"] = "cuda"
    path = machine.save("imagenet", pipeline)
    trace = ["--trace", options.out / "trace.json"] if name == "Headrace" else []
    done = machine.headrace("run", path, "--epochs=4", "--report", "-", *trace, f"--set=augment.decoder={decoder}")
    if done.status != 0:
        machine.note(name, done.complaint(), failed=True)
        return None
    report = machine.results[f"{name}: report"] = json.loads(done.output)
    # As for the others, the time to warm up does not count.
    timed = report["epochs"][2:]
    rate = float(options.images * len(timed) / sum(epoch["seconds"] for epoch in timed))
    tuned = report["nodes"]["augment"].get("tuned", {})
    details = "".join(f", {key} {value}" for key, value in tuned.items() if key.startswith("nvjpeg"))
    machine.note(name, f"{rate:,.0f} images/s{details}", failed="nvjpeg_failures" in tuned)
    return rate


def imagenet(machine: Machine) -> None:
    options = machine.options
    rates = {name: time_ours(machine, name, *setup) for name, setup in OURS.items()}
    for name, target in PEERS.items():
        device = "cpu" if options.rehearse else "cuda"
        arguments = [name, device, str(machine.folder / "photos"), str(options.batch), str(options.images)]
        done = machine.run(sys.executable, machine.folder / "peers.py", *arguments, seconds=90)
        if done.status == NOT_INSTALLED:
            machine.note_unmeasured(name, "it is not installed")
            continue
        if done.status != 0:
            machine.note(name, done.complaint(), failed=True)
            continue
        rate = float(done.output.split()[-1])
        result = f"{rate:,.0f} images/s"
        if ours := rates["Headrace"]:
            result += f"; Headrace is {ours / rate:.2f} times as fast"
            if target is not None:
                result += f", which {'meets' if ours > target * rate else 'MISSES'} the target of {target:g}"
        machine.note(name, result)
