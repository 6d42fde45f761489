"""Times the speech recipe beside a PyTorch loader that does the same with librosa.

~/.cache/headrace/frameworks/bin/python tests/bench/speech.py build/bin/headrace
"""

import argparse
import os
import tempfile
import time
from bisect import bisect_right
from pathlib import Path

# Threads inside each worker would only fight the other workers.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import librosa
import numpy as np
import soundfile
import torch
from numpy.typing import NDArray
from program import Program, print_header, print_row, set_flags
from torch.nn.utils.rnn import pad_sequence

RECIPE = Path(__file__).resolve().parents[2] / "resources/examples/recipe_speech.yaml"
BOUNDARIES = [300, 500, 700, 900]
BATCH_SIZES = [64, 40, 28, 22, 16]
EPOCHS = 3

RECOGNITION = {"rate": 16000, "n_fft": 400, "hop": 160}
SYNTHESIS = {"rate": 22050, "n_fft": 1024, "hop": 256}
# The files' extensions and rates, taken in turn, and the recipe's variables.
WORKLOADS = {
    "mixed": ([("wav", 22050), ("flac", 16000)], RECOGNITION),
    "wav": ([("wav", 22050)], SYNTHESIS),
    "resampled": ([("wav", 22050)], RECOGNITION),
    "flac": ([("flac", 16000)], RECOGNITION),
}


def voice(rate: int, seconds: int) -> NDArray[np.float64]:
    """Harmonics of a wandering pitch, in syllables, over noise: FLAC halves it, as it does speech."""
    times = np.arange(rate * seconds) / rate
    phase = 2 * np.pi * np.cumsum(140 + 40 * np.sin(2.1 * times)) / rate
    tone = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 12))
    noise = np.random.default_rng(0).normal(0, 0.002, len(times))
    return np.asarray(0.15 * tone * np.sin(11 * times) ** 2 + noise)


def make_corpus(folder: Path, kinds: list[tuple[str, int]], clips: int) -> None:
    """Clips of 2 to 10 seconds, as LJSpeech's are."""
    (folder / "wavs").mkdir(parents=True)
    voices = {rate: voice(rate, 20) for _, rate in kinds}
    random = np.random.default_rng(1)
    lines = []
    for index in range(clips):
        extension, rate = kinds[index % len(kinds)]
        start, length = random.integers(10 * rate), random.integers(2 * rate, 10 * rate)
        name = f"clip-{index}.{extension}"
        soundfile.write(folder / "wavs" / name, voices[rate][start : start + length], rate, "PCM_16")
        text = '"Printing, in the only sense with which we are concerned, ' * int(length // (4 * rate) + 1)
        lines.append(f"{name}|{text}|{text}\n")
    (folder / "metadata.csv").write_text("".join(lines))


class Clips:
    def __init__(self, folder: Path, settings: dict[str, int]) -> None:
        self.folder, self.settings = folder, settings
        self.rows = [line.split("|") for line in (folder / "metadata.csv").read_text().splitlines()]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        name, _, text = self.rows[index]
        rate, n_fft, hop = self.settings.values()
        sound, _ = librosa.load(self.folder / "wavs" / name, sr=rate)
        power = librosa.feature.melspectrogram(y=sound, sr=rate, n_fft=n_fft, hop_length=hop, n_mels=80)
        tokens = np.frombuffer(text.lower().encode(), np.uint8).copy()
        return torch.from_numpy(np.log(np.maximum(power, 1e-5)).T), torch.from_numpy(tokens)

    def batches(self) -> list[list[int]]:
        """Bucketed ahead of time from the files' headers, as a batch sampler would. This is not timed."""
        buckets: list[list[int]] = [[] for _ in BATCH_SIZES]
        for index, (name, _, _) in enumerate(self.rows):
            samples = soundfile.info(self.folder / "wavs" / name).duration * self.settings["rate"]
            buckets[bisect_right(BOUNDARIES, 1 + samples // self.settings["hop"])].append(index)
        return [
            bucket[first : first + size]
            for bucket, size in zip(buckets, BATCH_SIZES, strict=True)
            for first in range(0, len(bucket), size)
        ]


def collate(clips: list[tuple[torch.Tensor, torch.Tensor]]) -> tuple[torch.Tensor, ...]:
    mels, tokens = zip(*clips, strict=True)
    lengths = torch.tensor([(len(mel), len(text)) for mel, text in clips])
    return pad_sequence(list(mels), True, -11.512925), pad_sequence(list(tokens), True), lengths


def librosa_seconds(clips: Clips, workers: int) -> float:
    loader = torch.utils.data.DataLoader(
        clips, batch_sampler=clips.batches(), collate_fn=collate, num_workers=workers, persistent_workers=workers > 0
    )
    epochs = []
    for _ in range(EPOCHS):
        began = time.perf_counter()
        assert sum(len(lengths) for _, _, lengths in loader) == len(clips)
        epochs.append(time.perf_counter() - began)
    return min(epochs)


def headrace_seconds(program: Program, folder: Path, settings: dict[str, int], clips: int) -> float:
    flags = [f"--set=data={folder}", "--set=train.step_ms=0", f"--epochs={EPOCHS}", *set_flags(settings)]
    report = program.report(RECIPE, *flags)
    assert report["nodes"]["features"]["elements"] == EPOCHS * clips
    return float(min(epoch["seconds"] for epoch in report["epochs"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", type=Path)
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    parser.add_argument("--clips", type=int, default=1000)
    arguments = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    print_header(["workload", "Headrace, clips/s", "librosa, clips/s", "its best workers", "ratio"])
    for name in arguments.workload or WORKLOADS:
        kinds, settings = WORKLOADS[name]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            make_corpus(folder, kinds, arguments.clips)
            clips = Clips(folder, settings)
            clips[0]  # librosa compiles and imports on first use, and the workers inherit that
            theirs, workers = min((librosa_seconds(clips, count), count) for count in {0, cores, cores + 1})
            ours = headrace_seconds(Program(arguments.executable, folder), folder, settings, len(clips))
        rates = [f"{len(clips) / seconds:,.0f}" for seconds in (ours, theirs)]
        print_row([name, *rates, str(workers), f"{theirs / ours:.1f}×"])


if __name__ == "__main__":
    main()
