"""The two language-model recipes, each beside its usual implementation."""

import json
import shutil
import sys

import headrace
import numpy as np
import pytest

WORDS = "the a river mill wheel turns slowly naïve 水車 🌊 42 ,\n".split(" ")
# Enough of the tokenizers package for the recipe's module: a token for each byte.
BYTE_TOKENIZER = """
from types import SimpleNamespace
class Tokenizer:
    from_pretrained = classmethod(lambda cls, name: cls())
    no_truncation = no_padding = lambda self: None
    def token_to_id(self, token): return 256
    def encode(self, text, add_special_tokens): return SimpleNamespace(ids=list(text.encode()))
"""


@pytest.fixture
def windows(root):
    return root / "resources/examples/recipe_token_windows.yaml"


@pytest.fixture
def packed(root, tmp_path):
    shutil.copy(root / "resources/examples/tokenise_text.py", tmp_path)
    return shutil.copy(root / "resources/examples/recipe_packed_text.yaml", tmp_path)


@pytest.fixture
def corpus(tmp_path):
    """The documents of tmp_path/corpus, some empty and some longer than a sequence."""
    draws = np.random.default_rng(0)
    texts = [" ".join(draws.choice(WORDS, size)) for size in draws.choice([0, 3, 20, 150], 90)]
    (tmp_path / "corpus").mkdir()
    for part in range(3):
        lines = [json.dumps({"id": 1, "text": text}, ensure_ascii=part == 0) for text in texts[30 * part :][:30]]
        (tmp_path / f"corpus/{part}.jsonl").write_text("\n".join(lines))
    return texts


def write_numbered_tokens(path, count):
    """Each pair of tokens spells its own place, so a window tells where it starts."""
    pairs = np.arange(count // 2)
    np.stack([0x8000 | pairs >> 15, pairs & 0x7FFF], axis=1).astype(np.uint16).tofile(path)


def start_of(window):
    odd = int(window[0] < 0x8000)
    return 2 * ((window[odd] & 0x7FFF) << 15 | window[odd + 1]) - odd


@pytest.mark.parametrize("method", ["permutation", "buffer"])
def test_windows_are_a_memmaps_from_a_file_larger_than_the_budget(windows, tmp_path, method):
    write_numbered_tokens(tmp_path / "train.bin", 32 << 20)
    tokens = np.memmap(tmp_path / "train.bin", np.uint16, "r")
    budget = tokens.nbytes // 4
    settings = {"data": tmp_path, "steps": 100, "mixed.method": method}
    loader = headrace.load(windows, set=settings, memory_budget=budget)
    starts = []
    for batch in loader:
        assert batch["inputs"].shape == (16, 1024) and batch["inputs"].dtype == np.int64
        for inputs, targets in zip(batch["inputs"], batch["targets"], strict=True):
            starts.append(start := start_of(inputs))
            np.testing.assert_array_equal(inputs, tokens[start : start + 1024])
            np.testing.assert_array_equal(targets, tokens[start + 1 : start + 1025])
    assert len(set(starts)) == 1600
    tenths, _ = np.histogram(starts, 10, (0, len(tokens)))
    assert tenths.min() > 110 and tenths.max() < 210
    assert loader.report()["peak_bytes"] < tokens.nbytes // 2


@pytest.mark.parametrize("method", ["permutation", "buffer"])
def test_billions_of_windows_are_shuffled_and_resumed_in_megabytes(cli, windows, tmp_path, method):
    with open(tmp_path / "train.bin", "wb") as file:
        file.truncate(20 << 30)  # a hole, which takes no room
    flags = ["--set", f"data={tmp_path}", "--set", f"mixed.method={method}", "--set", "train.step_ms=0"]
    flags += ["--checkpoint", tmp_path / "saved", "--resume", tmp_path / "saved", "--memory-budget", "16MiB"]
    for _ in range(2):
        report = json.loads(cli("run", windows, *flags, "--limit", 20, "--report", "-").stdout)
        assert report["elements"] == 20 and report["peak_bytes"] < 24 << 20


def test_ranks_share_no_window(windows, tmp_path):
    write_numbered_tokens(tmp_path / "train.bin", 72)
    starts = []
    for rank in range(2):
        settings = {"data": tmp_path, "window": 9, "steps": 2, "mine.count": 2, "mine.index": rank}
        starts += [start_of(row) for batch in headrace.load(windows, set=settings) for row in batch["inputs"]]
    assert sorted(starts) == list(range(64))


def test_a_small_buffer_of_overlapping_windows_is_warned_of(cli, windows, tmp_path):
    write_numbered_tokens(tmp_path / "train.bin", 100000)
    flags = ["--set", f"data={tmp_path}", "--set", "mixed.method=buffer"]
    assert cli("check", windows, *flags).stderr == ""
    assert "spans only 2,024 values" in cli("check", windows, *flags, "--set", "mixed.buffer_size=1000").stderr


def assert_packs(recipe, documents, settings):
    """In file order, it is the documents joined and cut; shuffled, each whole document comes once a pass."""
    joined = np.concatenate(documents).astype(np.int64)
    steps = len(joined) // (4 * 32)
    settings = {"length": 32, "batch": 4, "steps": steps, **settings}
    in_order = headrace.load(recipe, set={**settings, "mixed.bypass": True}, allow_python=True)
    expected = joined[: steps * 4 * 32].reshape(steps, 4, 32)
    np.testing.assert_array_equal([batch["input_ids"] for batch in in_order], expected)

    shuffled = headrace.load(recipe, set={**settings, "steps": steps + 1}, allow_python=True)
    one_pass = np.concatenate([batch["input_ids"] for batch in shuffled], axis=None)[: len(joined)]
    found = [list(part) for part in np.split(one_pass, np.flatnonzero(one_pass == joined[-1])[:-1] + 1)]
    assert found != documents and sorted(found) == sorted(documents)


def test_text_is_tokenised_joined_and_cut(packed, corpus, tmp_path):
    (tmp_path / "tokenizers.py").write_text(BYTE_TOKENIZER)
    assert_packs(packed, [[*text.encode(), 256] for text in corpus], {})


def test_packing_resumes_in_the_middle_of_a_document(printed, packed, corpus, tmp_path):
    (tmp_path / "tokenizers.py").write_text(BYTE_TOKENIZER)
    flags = ["--allow-python", "--set", f"tokenise.interpreter={sys.executable}", "--set", "length=50"]
    flags += ["--set", "steps=120", "--set", "train.step_ms=0"]
    whole = printed(packed, *flags)
    flags += ["--checkpoint", tmp_path / "saved", "--resume", tmp_path / "saved"]
    assert printed(packed, *flags, "--limit", 77) + printed(packed, *flags) == whole


@pytest.mark.frameworks
def test_text_through_gpt2s_tokenizer(packed, corpus):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained("openai-community/gpt2")
    assert_packs(packed, [[*tokenizer.encode(text).ids, 50256] for text in corpus], {})
