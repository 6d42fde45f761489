"""The loader under the real trainers, alone and on two ranks. trainer_job.py is what they run."""

import itertools
import json
import statistics
import subprocess
import sys
from pathlib import Path

import headrace
import pytest
import torch
import torchrun

pytestmark = pytest.mark.frameworks

EPOCHS = 3
NODES = """
    numbers: {type: range, stop: 13}
    all: {type: filter, input: numbers, fn: 'lambda x: x >= 0', bypass: %s}
    mixed: {type: shuffle, input: all, buffer_size: all}
    mine: {type: shard, input: mixed}
    batches: {type: batch, input: mine, batch_size: 3}
    ahead: {type: prefetch, input: batches}"""


@pytest.fixture(params=[1, 2])
def ranks(request):
    return request.param


@pytest.fixture
def counted(pipeline):
    pipeline(NODES % "false", name="uncounted.yaml")
    return pipeline(NODES % "true", name="counted.yaml")


@pytest.fixture
def expected(counted, printed, ranks):
    """By rank and epoch, the batches that the command line gives."""
    shares = [
        [each["value"] for each in printed(counted, f"--rank={rank}/{ranks}", "--epochs", EPOCHS)]
        for rank in range(ranks)
    ]
    steps = len(shares[0]) // EPOCHS
    assert sorted(value for share in shares for batch in share[:steps] for value in batch) == list(range(13))
    return [[share[epoch * steps : (epoch + 1) * steps] for epoch in range(EPOCHS)] for share in shares]


@pytest.fixture
def run(counted, tmp_path, ranks):
    def start(trainer, under_torchrun=False, **variables):
        program = torchrun.COMMAND if under_torchrun and ranks > 1 else [sys.executable]
        environment = torchrun.environment() | {"TEST_RANKS": str(ranks), "HF_HUB_OFFLINE": "1", **variables}
        command = [*program, Path(__file__).with_name("trainer_job.py"), trainer, tmp_path]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr[-4000:]
        return [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(ranks)]

    return start


def test_spawned_processes_learn_their_rank_from_torch_distributed(run, expected):
    for runs, own in zip(run("spawn"), expected, strict=True):
        assert runs["early"] == runs["wrapped"] == own
        assert runs["len"] == len(own[0])
        assert sorted(sum(runs["alone"][0], [])) == list(range(13))


def test_lightning_resumes_after_any_step_or_epoch(run, expected):
    for runs, own in zip(run("lightning"), expected, strict=True):
        for name, result in runs.items():
            most = 2 if name.endswith("1") else None
            whole = [[epoch, batch] for epoch, batches in enumerate(own) for batch in batches[:most]]
            assert result["whole"] == whole
            assert len(result["resumed"]) >= EPOCHS
            for checkpoint, resumed in result["resumed"].items():
                assert resumed == whole[int(checkpoint.partition("-")[0]) :], (name, checkpoint)


@pytest.mark.parametrize("every", [1, 2])
def test_lightning_keeps_the_epochs_when_it_reloads(counted, tmp_path, every):
    import lightning as pl

    seen = []

    class Model(pl.LightningModule):
        def train_dataloader(self):
            return headrace.load(tmp_path / "uncounted.yaml", framework="torch")

        def training_step(self, batch):
            seen.append(batch["value"].tolist())

        def configure_optimizers(self):
            return torch.optim.SGD(torch.nn.Linear(1, 1).parameters(), 0)

    quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
    pl.Trainer(accelerator="cpu", max_epochs=4, reload_dataloaders_every_n_epochs=every, **quiet).fit(Model())
    loader = headrace.load(counted)
    assert seen == [batch["value"].tolist() for _ in range(4) for batch in loader]


def test_hugging_face_trains_on_everything_and_resumes(run, expected, ranks):
    results = run("hugging_face", under_torchrun=True)
    for runs, own in zip(results, expected, strict=True):
        assert runs["batches"]["whole"] == sum(own, [])
        for way in ("batches", "elements"):
            assert runs[way]["resumed"]
            for step, resumed in runs[way]["resumed"].items():
                assert resumed == runs[way]["whole"][int(step) :], (way, step)
        assert runs["accelerate"] == {"first": own[0][0], "rest": own[0][1:], "resumed": own[0][1:]}
        # Accelerate pads the last step from the first that it has seen.
        assert len(runs["prepared"]) > 6
        for rest, resumed in runs["prepared"]:
            assert resumed[:-1] == rest[:-1]
            assert len(resumed) == len(rest)
    steps = 4 // ranks
    for way in ("elements", "wrapper"):
        orders = [
            [value for runs in results for batch in runs[way]["whole"][first : first + steps] for value in batch]
            for first in range(0, EPOCHS * steps, steps)
        ]
        assert [sorted(order) for order in orders] == [list(range(12))] * EPOCHS
        assert orders[0] != orders[1]


@pytest.mark.parametrize(("ranks", "backend"), [(1, "tensorflow"), (1, "torch"), (2, "jax")], indirect=["ranks"])
def test_keras_gets_each_epoch_in_turn(run, expected, backend):
    for runs, own in zip(run("keras", under_torchrun=True, KERAS_BACKEND=backend), expected, strict=True):
        means = [[statistics.mean(so_far) for so_far in itertools.accumulate(epoch)] for epoch in own]
        wanted = [pytest.approx(sum(means[first_epoch:], [])) for first_epoch in (0, 1)]
        assert runs == {"counted": wanted, "uncounted": wanted}


class InWorker(torch.utils.data.IterableDataset):
    def __init__(self, path):
        self.path = path

    def __iter__(self):
        return iter(headrace.load(self.path))


def test_workers_are_refused_rather_than_left_to_repeat_the_data(counted):
    for dataset, context in [(headrace.load(counted), "fork"), (InWorker(counted), "spawn")]:
        with pytest.raises(headrace.Error, match="num_workers=0"):
            list(torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2, multiprocessing_context=context))
