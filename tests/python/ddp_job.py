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
    until_killed(load("odd"))
dist.destroy_process_group()
