"""One process of test_trainers.py: trainer_job.py TRAINER FOLDER. It writes down the batches of each run."""

import json
import os
import sys
import warnings
from pathlib import Path

import headrace
import torch

EPOCHS = 3
FOLDER = Path(sys.argv[2])
RANKS = int(os.environ.get("TEST_RANKS", 1))
warnings.simplefilter("ignore")


def load(name, **options):
    return headrace.load(FOLDER / f"{name}.yaml", **{"framework": "torch", **options})


def write(rank, runs):
    (FOLDER / f"{rank}.json").write_text(json.dumps(runs))


def epochs_of(batches):
    return [[batch["value"].tolist() for batch in batches] for _ in range(EPOCHS)]


def spawned(rank):
    """As PyTorch's ImageNet example starts: nothing in the environment says which rank this is."""
    early = load("counted")
    torch.distributed.init_process_group("gloo", f"file://{FOLDER}/store", rank=rank, world_size=RANKS)
    alone = [torch.distributed.new_group([each]) for each in range(RANKS)][rank]
    wrapped = torch.utils.data.DataLoader(load("counted"), batch_size=None)
    runs = {"early": epochs_of(early), "wrapped": epochs_of(wrapped), "len": len(wrapped)}
    write(rank, runs | {"alone": epochs_of(load("counted", process_group=alone))})
    torch.distributed.destroy_process_group()


def spawn():
    torch.multiprocessing.spawn(spawned, nprocs=RANKS)


def lightning():
    import lightning as pl

    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.seen = torch.nn.Linear(1, 1), []

        def training_step(self, batch):
            self.seen.append([self.current_epoch, batch["value"].tolist()])
            return self.layer(batch["value"].float()[:, None]).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0)

    def fit(name, resume=None, callbacks=(), **options):
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        model, loader = Model(), load(name)
        trainer = pl.Trainer(
            accelerator="cpu",
            devices=RANKS,
            max_epochs=EPOCHS,
            callbacks=list(callbacks),
            enable_checkpointing=bool(callbacks),
            **quiet,
            **options,
        )
        trainer.fit(model, loader, ckpt_path=resume)
        return model.seen, trainer.global_rank

    runs = {}
    for name, options in [("counted", {}), ("uncounted", {}), ("uncounted", {"limit_train_batches": 2})]:
        folder = FOLDER / f"{name}{len(options)}"
        saving = {"dirpath": folder, "save_top_k": -1, "auto_insert_metric_name": False}
        callbacks = [
            pl.pytorch.callbacks.ModelCheckpoint(filename="{step}-step", every_n_train_steps=1, **saving),
            pl.pytorch.callbacks.ModelCheckpoint(filename="{step}-epoch", **saving),
        ]
        whole, rank = fit(name, callbacks=callbacks, **options)
        paths = [path for path in sorted(folder.iterdir()) if not options or "epoch" in path.name]
        runs[folder.name] = {"whole": whole, "resumed": {path.stem: fit(name, path, **options)[0] for path in paths}}
    write(rank, runs)


def hugging_face():
    from accelerate import Accelerator
    from accelerate.data_loader import DataLoaderShard, prepare_data_loader
    from accelerate.utils import broadcast_object_list
    from transformers import Trainer, TrainingArguments

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer, self.seen = torch.nn.Linear(1, 1), []

        def forward(self, value):
            self.seen.append(value.tolist())
            return {"loss": self.layer(value.float()[:, None]).sum()}

    class Wrapper(torch.utils.data.IterableDataset):
        def __init__(self, loader):
            self.loader = loader

        def __iter__(self):
            return iter(self.loader)

        def __len__(self):
            return len(self.loader)

    def train(way, resume=None):
        quiet = {"report_to": "none", "disable_tqdm": True, "logging_strategy": "no"}
        arguments = TrainingArguments(
            FOLDER / way,
            use_cpu=True,
            ddp_backend="gloo" if RANKS > 1 else None,
            num_train_epochs=EPOCHS,
            per_device_train_batch_size=3,
            save_steps=1 if resume is None else 1000,
            **quiet,
        )
        model = Model()
        if way == "batches":
            loader = load("counted")
            trainer = Trainer(model, arguments)
            trainer.get_train_dataloader = lambda: DataLoaderShard(loader, batch_size=None)
        else:
            loader = load("counted", node="mine", set={"numbers.stop": 12})
            trainer = Trainer(model, arguments, train_dataset=loader if way == "elements" else Wrapper(loader))
        trainer.train(resume and str(FOLDER / way / f"checkpoint-{resume}"))
        return model.seen

    runs = {"wrapper": {"whole": train("wrapper")}}
    for way in ("batches", "elements"):
        runs[way] = {"whole": train(way)}
        runs[way]["resumed"] = {step: train(way, step) for step in range(1, len(runs[way]["whole"]))}
    accelerator = Accelerator(cpu=True)
    loader = accelerator.prepare(load("counted"))
    accelerator.register_for_checkpointing(loader)
    first = iter(loader)
    runs["accelerate"] = {"first": next(first)["value"].tolist()}
    accelerator.save_state(FOLDER / "state")
    accelerator.wait_for_everyone()
    runs["accelerate"]["rest"] = [batch["value"].tolist() for batch in first]
    accelerator.load_state(FOLDER / "state")
    runs["accelerate"]["resumed"] = [batch["value"].tolist() for batch in loader]

    def prepared(batch_size, dispatch, state=None):
        """Each step's values, and the state after it."""
        loader = load("counted", node="mine", set={"numbers.stop": 11}) if batch_size else load("counted")
        if state:
            loader.load_state_dict(state)
        steps = prepare_data_loader(
            torch.utils.data.DataLoader(loader, batch_size=batch_size),
            "cpu",
            put_on_device=True,
            dispatch_batches=dispatch,
        )
        return [(batch["value"].tolist(), broadcast_object_list([loader.state_dict()])[0]) for batch in steps]

    runs["prepared"] = []
    for way in [(None, True), (2, True), (2, False)]:
        steps = prepared(*way)
        for done, (_, state) in enumerate(steps, 1):
            resumed = prepared(*way, state)
            runs["prepared"].append([[values for values, _ in each] for each in (steps[done:] or steps, resumed)])
    write(accelerator.process_index, runs)


def keras():
    import keras

    class Loss(keras.losses.Loss):
        def call(self, truth, predicted):
            return predicted[:, 0] * 0 + keras.ops.cast(truth, "float32")

    def fit(name, first_epoch):
        """The mean of each epoch so far, after each step."""
        model = keras.Sequential([keras.layers.Reshape([1]), keras.layers.Dense(1)])
        model.compile("sgd", Loss())
        seen = []

        def note(_step, logs):
            seen.append(float(logs["loss"]))

        data = headrace.keras.data(load(name, framework="numpy"), x="value", y="value")
        callbacks = [keras.callbacks.LambdaCallback(on_train_batch_end=note), *([data.callback] if first_epoch else [])]
        model.fit(data, epochs=EPOCHS, initial_epoch=first_epoch, callbacks=callbacks, verbose=0)
        return seen

    write(os.environ.get("RANK", 0), {name: [fit(name, 0), fit(name, 1)] for name in ("counted", "uncounted")})


if __name__ == "__main__":
    globals()[sys.argv[1]]()
