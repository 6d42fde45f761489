"""The audio built-ins and the speech recipe, against librosa."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import pytest
import soundfile
from numpy.typing import NDArray

pytestmark = pytest.mark.frameworks

Run = Callable[..., Any]


def voice(rate: int, seconds: float, channels: int = 1) -> NDArray[np.float64]:
    times = np.arange(int(rate * seconds))[:, None] / rate
    phase = 2 * np.pi * times * (120 + 30 * times + 25 * np.arange(channels))
    tone = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))
    return np.asarray(0.2 * tone * np.sin(9 * times) ** 2 + np.random.default_rng(rate).normal(0, 0.002, phase.shape))


def saved(cli: Run, file: Path, folder: Path, *flags: str) -> list[Any]:
    cli("run", file, "--save", folder, *flags)
    return [np.load(path) for path in sorted(folder.iterdir())]


def test_decoding(cli: Run, pipeline: Run, tmp_path: Path) -> None:
    cases = [
        ("WAV", "PCM_16", 22050, 1),
        ("WAV", "PCM_16", 16000, 1),
        ("WAV", "PCM_U8", 8000, 1),
        ("WAV", "ULAW", 8000, 2),
        ("WAV", "IMA_ADPCM", 11025, 1),
        ("WAV", "FLOAT", 96000, 1),
        ("WAVEX", "PCM_24", 48000, 6),
        ("RF64", "PCM_32", 44100, 2),
        ("FLAC", "PCM_16", 16000, 1),
        ("FLAC", "PCM_24", 44100, 2),
        ("OGG", "VORBIS", 44100, 2),
        ("OGG", "OPUS", 48000, 1),
    ]
    paths = [tmp_path / f"{index:02}.sound" for index in range(len(cases))]
    for path, (container, encoding, rate, channels) in zip(paths, cases, strict=True):
        soundfile.write(path, voice(rate, 1.37, channels), rate, encoding, format=container)
    file = pipeline("""
        files: {type: list_files, pattern: "*.sound"}
        sounds:
          type: map
          input: files
          fn: 'lambda p: {"own": decode_audio(read_file(p), None), "at_16k": decode_audio(read_file(p), 16000)}'
    """)
    for path, ours in zip(paths, saved(cli, file, tmp_path / "out"), strict=True):
        np.testing.assert_allclose(ours["own"], librosa.load(path, sr=None)[0], atol=1e-6)
        np.testing.assert_allclose(ours["at_16k"], librosa.load(path, sr=16000)[0], atol=2e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_fft": 400, "hop": 160, "n_mels": 80},
        {"n_fft": 551, "hop": 220, "n_mels": 40},
        {"n_fft": 882, "hop": 1000, "n_mels": 64, "center": False},
        {"n_fft": 512, "hop": 160, "n_mels": 40, "win_length": 401, "fmin": 20},
        {"n_fft": 1024, "hop": 256, "n_mels": 80, "fmax": 8000, "power": 1},
    ],
)
def test_mel_spectrogram(cli: Run, pipeline: Run, tmp_path: Path, settings: dict[str, Any]) -> None:
    sound = voice(22050, 1.0).astype(np.float32)[:, 0]
    np.save(tmp_path / "sound.npy", sound[None])
    arguments = "".join(f", {name}={value}" for name, value in settings.items())
    file = pipeline(f"""
        sound: {{type: npy, path: sound.npy}}
        mel: {{type: map, input: sound, fn: "lambda x: mel_spectrogram(x, 22050{arguments})"}}
    """)
    named = {"hop_length" if name == "hop" else name: value for name, value in settings.items()}
    theirs = librosa.feature.melspectrogram(y=sound, sr=22050, **named).T
    np.testing.assert_allclose(saved(cli, file, tmp_path / "out")[0]["value"], theirs, rtol=1e-3)


def test_speech_recipe(cli: Run, root: Path, tmp_path: Path) -> None:
    (tmp_path / "wavs").mkdir()
    clips = {"a": 22050, "b.flac": 16000, "c.WAV": 44100, "d.flac": 48000, "e": 8000}
    expected = {}
    lines = []
    for index, (name, rate) in enumerate(clips.items()):
        path = tmp_path / "wavs" / (name if "." in name else f"{name}.wav")
        soundfile.write(path, voice(rate, 1.5 + index), rate, "PCM_16")
        text = f'"Clip {index}, with É and one quote'
        lines.append(f"{name}|as written|{text}\n")
        sound = librosa.load(path, sr=16000)[0]
        power = librosa.feature.melspectrogram(y=sound, sr=16000, n_fft=400, hop_length=160, n_mels=80)
        expected[text.lower()] = np.log(np.maximum(power, 1e-5)).T
    (tmp_path / "metadata.csv").write_text("".join(lines))

    recipe = root / "resources/examples/recipe_speech.yaml"
    for batch in saved(cli, recipe, tmp_path / "out", f"--set=data={tmp_path}", "--epochs=1"):
        for row, frames in enumerate(batch["mel_length"]):
            text = bytes(batch["tokens"][row, : batch["token_length"][row]]).decode()
            np.testing.assert_allclose(batch["mel"][row, :frames], expected.pop(text), atol=1e-3)
            np.testing.assert_allclose(batch["mel"][row, frames:], np.log(1e-5))
    assert not expected
