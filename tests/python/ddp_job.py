"""One rank of test_ddp.py: ddp_job.py FOLDER. It trains on each pipeline there, and writes down every batch.

The first launch does all that without a stop, and then again until one rank is killed. The next goes on from there.
"""

import json
import os
import signal
import sys
import warnings
from pathlib import Path

import headrace
import torch
import torch.distributed as dist

EPOCHS = 2
FOLDER = Path(sys.argv[1])
RANK = int(os.environ["RANK"])


def train(loader, after_step=lambda history: None):
    """[epoch, values] of each batch. A rank with a step too many would wait in backward() until the timeout."""
    history = []
    for epoch in range(loader.epoch, EPOCHS):
        for batch in loader:
            model(batch["value"].float()[:, None]).sum().backward()
            history.append([epoch, batch["value"].tolist()])
            after_step(history)
    return history


def load(name):
    return headrace.load(FOLDER / f"{name}.yaml", framework="torch")


def write(name, content):
    (FOLDER / f"{name}.{RANK}.json").write_text(json.dumps(content))


def with_every_stop(name):
    states, resumed = [], []
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        loader = load(name)
        if RANK == 0:  # a look at one batch, by one rank alone
            next(iter(loader))
            loader.set_epoch(0)
        whole = train(loader, lambda _: states.append(loader.state_dict()))
    dist.broadcast_object_list(states, src=len(name) % 2)  # either rank's serve both
    for state in states:
        loader.load_state_dict(state)
        resumed.append(train(loader))
    write(name, {"whole": whole, "resumed": resumed, "warnings": [str(each.message) for each in given]})


def at_odd_moments():
    loader, steps, states = load("nearly_even"), 0, []
    for _ in range(EPOCHS):
        for step, _batch in enumerate(loader, 1):
            steps += 1
            dist.barrier()
            if RANK == 0:
                states.append(loader.state_dict())
            if step == 5:  # which is the last
                break
    refusals = []
    for state in states[:5]:
        try:
            headrace.load(FOLDER / "nearly_even.yaml", set={"batches.batch_size": 2}).load_state_dict(state)
            refusals.append(False)
        except headrace.PipelineError:
            refusals.append(True)
    write("odd_moments", {"steps": steps, "refusals": refusals})


def from_version_1():
    """Rank 0 had run out, and was repeating its first batches."""
    stored = json.loads(Path(__file__).with_name("version_1").joinpath("uneven.json").read_text())
    loader = load("filtered")
    loader.load_state_dict(stored["state"])
    write("version_1", {"found": [batch["value"].tolist() for batch in loader], "stored": stored["rest"][RANK]})


def until_killed(loader):
    def save(history):
        write("saved", {"history": history, "state": loader.state_dict()})
        dist.barrier()
        if len(history) == 8:
            if RANK == 1:
                os.kill(os.getpid(), signal.SIGKILL)
            signal.pause()

    train(loader, save)


dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
if (saved := FOLDER / f"saved.{RANK}.json").exists():
    before = json.loads(saved.read_text())
    loader = load("odd")
    loader.load_state_dict(before["state"])
    write("killed", before["history"] + train(loader))
else:
    for file in sorted(FOLDER.glob("*.yaml")):
        with_every_stop(file.stem)
    from_version_1()
    at_odd_moments()
    until_killed(load("odd"))
dist.destroy_process_group()
