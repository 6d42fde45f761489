"""Whether the GPU gives what the CPU gives."""

import json
import math
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pipelines
from machine import NOT_INSTALLED, Machine


def start(machine: Machine) -> None:
    """Ends the run early, with the engine's own words, where there is no usable GPU."""
    path = machine.save("start", pipelines.photos(machine.folder, pipelines.IMAGENET, 4, 2, "cuda"))
    done = machine.headrace("run", path, "--report", "-")
    if done.status != 0:
        machine.note("start", done.complaint(), failed=True)
        return
    report = json.loads(done.output)
    machine.note("gpu", report["gpu"]["name"])
    machine.note(
        "driver", machine.run("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader").output.strip()
    )
    machine.note("cores", machine.cores)
    machine.note("seconds to the first batch, compiling included", round(report["first_element_seconds"], 2))


def kernels(machine: Machine) -> None:
    environment: dict[str, Any] = machine.environment
    done = machine.run(machine.folder / "gpu_kernel_cases", machine.options.cases, seconds=120, **environment)
    machine.note("kernels", done.output.strip() or done.complaint(), failed=done.status != 0)


def difference(gpu: Any, cpu: Any) -> str | None:
    """Where two printed values first differ by more than float rounding."""
    if isinstance(cpu, dict) and isinstance(gpu, dict) and list(gpu) == list(cpu):
        parts: Any = ((key, gpu[key], cpu[key]) for key in cpu)
    elif isinstance(cpu, list) and isinstance(gpu, list) and len(gpu) == len(cpu):
        parts = zip(range(len(cpu)), gpu, cpu, strict=True)
    elif isinstance(cpu, float) and isinstance(gpu, float):
        close = math.isclose(gpu, cpu, rel_tol=1e-4, abs_tol=1e-5) or (math.isnan(gpu) and math.isnan(cpu))
        return None if close else f" is {gpu}, not {cpu}"
    else:
        return None if gpu == cpu and type(gpu) is type(cpu) else f" is {str(gpu)[:80]}, not {str(cpu)[:80]}"
    for key, gpu_part, cpu_part in parts:
        if found := difference(gpu_part, cpu_part):
            return f"[{key}]{found}"
    return None


def compare(machine: Machine, name: str, pipeline: pipelines.Pipeline, must_give: bool) -> str | None:
    path = machine.save(name, pipeline)
    maps = [node for node, setup in pipeline["nodes"].items() if setup.get("type") == "map"]
    cpu = machine.headrace("print", path)
    if cpu.status is None or (must_give and not cpu.output):
        return f"on the CPU, {cpu.complaint()}"
    gpu = machine.headrace("print", path, *(f"--set={node}.device=cuda" for node in maps))
    if gpu.status != cpu.status or sorted(gpu.errors.splitlines()) != sorted(cpu.errors.splitlines()):
        return f"{gpu.complaint()}\n  where the CPU gives {cpu.complaint()}"
    found = None if gpu.output == cpu.output else difference(gpu.elements(), cpu.elements())
    return found and f"element{found}"


def cases(machine: Machine) -> None:
    own = pipelines.cases(machine.folder)
    every = dict(own)
    for suite in sorted(machine.folder.glob("suites/*.jsonl")):
        for case in map(json.loads, suite.read_text(encoding="utf-8").splitlines()):
            case["pipeline"].setdefault("variables", {})["files"] = str(suite.parent / "files")
            every[f"{suite.stem}-{case['name']}"] = case["pipeline"]
    names = [name for name in every if machine.options.cases in name]
    # The timings need the rest of the time.
    last_start = time.monotonic() + machine.seconds_left() * (0.4 if "imagenet" in machine.options.steps else 0.9)

    def agrees(name: str) -> bool | None:
        if time.monotonic() > last_start:
            return None
        if why := compare(machine, name, every[name], must_give=name in own):
            machine.note(name, why, failed=True)
        return not why

    with ThreadPoolExecutor(min(machine.cores, 12)) as pool:
        results = list(pool.map(agrees, names))
    summary = f"{results.count(True)} of {len(names)} agree; {results.count(None)} had no time to run"
    machine.note("cases", summary, failed=not names or None in results)


def levels(value: Any) -> Iterator[int]:
    if isinstance(value, list):
        for part in value:
            yield from levels(part)
    else:
        yield value


def nvjpeg(machine: Machine) -> None:
    """Its pixels differ a little from libjpeg's, but a wrong region or pitch would differ a lot."""
    recipe = "random_resized_crop(decode_image(image), 48)"
    path = machine.save("nvjpeg", pipelines.photos(machine.folder, recipe, 140, 64, "cuda"))
    cpu = machine.headrace("print", path, "--set=augment.device=cpu")
    gpu = machine.headrace("print", path, "--set=augment.decoder=gpu")
    trace = machine.folder / "nvjpeg-trace.json"
    traced = machine.headrace("run", path, "--trace", trace, "--report", "-", "--set=augment.decoder=gpu")
    for done in (cpu, gpu, traced):
        if done.status != 0 or "nvJPEG" in done.errors:
            machine.note("nvjpeg", done.complaint(), failed=True)
            return
    images = [[image for batch in done.elements() for image in batch["image"]] for done in (gpu, cpu)]
    gaps = [[abs(a - b) for a, b in zip(levels(g), levels(c), strict=True)] for g, c in zip(*images, strict=True)]
    worst_mean = max(sum(each) / len(each) for each in gaps)
    used = "GPU decoding" in trace.read_text()
    result = f"the worst image differs by {worst_mean:.2f} levels on average, a pixel by {max(map(max, gaps))}"
    tuned = json.loads(traced.output)["nodes"]["augment"]["tuned"]
    refused = tuned.get("nvjpeg_failures", 0)
    result += f"; on the GPU's {'engines' if tuned['nvjpeg_engines'] else 'cores'}, {refused} batches refused"
    machine.note("nvjpeg", result if used else "it took no file", failed=worst_mean > 4 or not used or refused > 0)


def frameworks(machine: Machine) -> None:
    device = "cpu" if machine.options.rehearse else "cuda"
    # Batches of three labels share a block, and so start at odd places in it.
    recipe = "random_resized_crop(decode_image(image), 223)"
    paths = []
    for index, where in enumerate([device, "cpu"]):
        pipeline = pipelines.photos(machine.folder, recipe, 120, 3, where)
        paths.append(machine.save(f"frameworks-{index}", pipeline))
    environment: dict[str, Any] = machine.environment | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    for name in ("torch", "jax"):
        done = machine.run(sys.executable, machine.folder / "lagging_steps.py", name, device, *paths, **environment)
        if done.status == NOT_INSTALLED:
            machine.note_unmeasured(name, "it is not installed with CUDA")
        else:
            machine.note(name, done.output.strip() if done.status == 0 else done.complaint(), failed=done.status != 0)


def sanitizer(machine: Machine) -> None:
    tool = shutil.which("compute-sanitizer")
    if tool is None or machine.options.rehearse:
        machine.note_unmeasured("sanitizer", "it needs compute-sanitizer and a real GPU")
        return
    path = machine.save("sanitizer", pipelines.photos(machine.folder, pipelines.IMAGENET, 10, 4, "cuda"))
    for check in ("memcheck", "racecheck"):
        done = machine.headrace("run", path, under=(tool, f"--tool={check}", "--error-exitcode=9"))
        if "Device not supported" in done.output + done.errors:
            machine.note_unmeasured(check, "compute-sanitizer does not support this machine")
            continue
        machine.note(
            check, done.output[-600:] + done.complaint() if done.status != 0 else "clean", failed=done.status != 0
        )
