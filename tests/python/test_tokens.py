"""tokenize beside Hugging Face's tokenizers."""

import json
import random
from pydoc_data.topics import topics

import headrace as hr
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers

pytestmark = pytest.mark.frameworks

GPT2, BERT = "openai-community/gpt2", "google-bert/bert-base-uncased"
MODELS = [GPT2, BERT, "FacebookAI/roberta-base", "google-bert/bert-base-multilingual-cased"]
MODELS += ["HuggingFaceTB/SmolLM2-135M-Instruct", "EleutherAI/pythia-70m"]
PIECES = [
    *" \t\n\r\v\0\x1c\x7f\x85\xa0\xad\u180e\u2003\u200b\u200d\u2028\u3000\ufeff\ufffd\u0301\u0327\ue000",
    " ",
    "  ",
]
PIECES += "the Mill 's 'S 'll 're don't 7 2048 ½ ٣ Ⅷ . , !? $ ^ … — « naïve İ ΟΔΟΣ ǅ ß ﬁ Å ｶﾞ 水車 みず 물레방아".split()
PIECES += "мельница طاحونة पनचक्की กังหัน טחנה 🌊 👩‍🌾 <|endoftext|> <|im_start|> <mask> [MASK] [mask] <s> < ##".split()
PIECES += ["ab" * 40, "=" * 130, "x" * 101, "supercalifragilistic"]


def texts():
    draws = random.Random(0)
    made = ["".join(draws.choices(PIECES, k=draws.randrange(14))) for _ in range(3000)]
    return made + list(topics.values())[:20]


def assert_same_ids(file, tmp_path):
    theirs, cases = Tokenizer.from_file(str(file)), texts()
    (tmp_path / "texts.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in cases))
    function = f"lambda text: {{'bare': tokenize(text, '{file}'), 'framed': tokenize(text, '{file}', True)}}"
    with hr.jsonl(tmp_path / "texts.jsonl", types="bytes").map(function).loader() as loader:
        for text, ours in zip(cases, loader, strict=True):
            assert ours["bare"].tolist() == theirs.encode(text, add_special_tokens=False).ids, repr(text)
            assert ours["framed"].tolist() == theirs.encode(text).ids


@pytest.mark.parametrize("model", MODELS)
def test_published_tokenizers(model, tmp_path):
    assert_same_ids(hf_hub_download(model, "tokenizer.json"), tmp_path)


def changed(model, tmp_path, **parts):
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    for name, part in parts.items():
        setattr(tokenizer.model if name == "ignore_merges" else tokenizer, name, part)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path / "tokenizer.json"


def split_bytes(pattern, behavior="isolated", invert=False):
    steps = [pre_tokenizers.Split(Regex(pattern), behavior, invert), pre_tokenizers.ByteLevel(False, use_regex=False)]
    return pre_tokenizers.Sequence(steps)


CHAT = r"(?i:'s|'ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
FOLDED = normalizers.Sequence([normalizers.NFKD(), normalizers.Lowercase(), normalizers.StripAccents()])


@pytest.mark.parametrize(
    ("model", "parts"),
    [
        (GPT2, {"pre_tokenizer": split_bytes(CHAT), "normalizer": normalizers.NFKC(), "ignore_merges": True}),
        (GPT2, {"pre_tokenizer": split_bytes(r"\p{L}+", "removed", True)}),
        (GPT2, {"pre_tokenizer": pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizers.ByteLevel(True)])}),
        (BERT, {"pre_tokenizer": pre_tokenizers.Whitespace(), "normalizer": FOLDED}),
        (BERT, {"pre_tokenizer": pre_tokenizers.WhitespaceSplit(), "normalizer": normalizers.NFD()}),
    ],
)
def test_other_parts(model, parts, tmp_path):
    assert_same_ids(changed(model, tmp_path, **parts), tmp_path)


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        ({"normalizer": normalizers.Strip()}, "normalizer Strip"),
        ({"pre_tokenizer": pre_tokenizers.Metaspace()}, "pre_tokenizer Metaspace"),
        ({"pre_tokenizer": pre_tokenizers.Whitespace()}, "model BPE with no ByteLevel"),
        ({"pre_tokenizer": split_bytes(r"[\p{L}&&[^a]]+")}, "Split with that pattern"),
        ({"pre_tokenizer": split_bytes(r".\Z")}, "Split with that pattern"),
        ({"pre_tokenizer": split_bytes("(?m:a.)")}, "Split with that pattern"),
        ({"pre_tokenizer": split_bytes("a(?i)b|c")}, "Split with that pattern"),
        ({"pre_tokenizer": split_bytes("ab{2}?")}, "Split with that pattern"),
        ({"pre_tokenizer": split_bytes("-", "merged_with_next")}, "MergedWithNext"),
    ],
)
def test_a_part_that_is_not_built_in_is_named(parts, named, tmp_path):
    pipeline = hr.values({"x": ["a"]}).map(f"lambda x: tokenize(x, '{changed(GPT2, tmp_path, **parts)}')")
    with pytest.raises(hr.PipelineError, match=f"{named} .*python_map"):
        pipeline.loader()


def test_a_state_does_not_resume_with_another_tokenizer(tmp_path):
    pipeline = hr.values({"x": ["a", "b"]}).map(f"lambda x: tokenize(x, '{changed(GPT2, tmp_path)}')")
    with pipeline.loader() as loader:
        next(iter(loader))
        state = loader.state_dict()
    changed(BERT, tmp_path)
    with pipeline.loader() as loader, pytest.raises(hr.Error, match="tokenizer"):
        loader.load_state_dict(state)


@pytest.fixture
def recipe(root, tmp_path):
    def load(name, model, files, **settings):
        for path, records in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_text("\n".join(map(json.dumps, records)) + "\n\n")
        tokenizer = Tokenizer.from_file(str(changed(model, tmp_path)))
        with hr.load(root / f"resources/examples/recipe_{name}.yaml", set={"data": tmp_path, **settings}) as loader:
            return tokenizer, [
                dict(zip(batch, row, strict=True)) for batch in loader for row in zip(*batch.values(), strict=True)
            ]

    return load


def test_the_pretraining_recipe(recipe):
    files = {"web/a.jsonl": [{"text": "a mill"}] * 9, "code/a.jsonl": [{"text": "x = 1"}] * 5}
    tokenizer, rows = recipe("pretraining", GPT2, files, length=50, steps=20)
    documents = tokenizer.decode([each for row in rows for each in row["input_ids"]], False).split("<|endoftext|>")[:-1]
    assert len(rows) == 160 and set(documents) == {"a mill", "x = 1"}
    assert documents.count("a mill") / len(documents) == pytest.approx(0.75, abs=0.04)


def test_the_chat_recipe_learns_only_the_assistants_turns(recipe):
    call = {"name": "flow", "arguments": {"river": "Wye"}}
    messages = [
        {"role": "user", "content": "Is the Wye high?"},
        {"role": "assistant", "content": None, "tool_calls": [{"type": "function", "function": call}]},
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": 'Yes, "très".', "tool_calls": None},
    ]
    tokenizer, [row] = recipe("chat", MODELS[4], {"a.jsonl": [{"messages": messages}] * 2})
    asked = f"<tool_call>{json.dumps(call)}</tool_call>"
    text = "".join(f"<|im_start|>{each['role']}\n{each['content'] or asked}<|im_end|>\n" for each in messages)
    assert row["input_ids"][row["segment_ids"] == 2].tolist() == tokenizer.encode(text).ids
    assert tokenizer.decode(row["labels"][row["labels"] >= 0], False) == f'{asked}<|im_end|>Yes, "très".<|im_end|>' * 2


def test_the_masked_recipe_has_berts_shares(recipe):
    text = topics["assignment"]
    tokenizer, rows = recipe("masked_lm", BERT, {"a.jsonl": [{"text": text}] * 320})
    tokenizer.enable_truncation(128)
    ids, labels = (np.stack([row[field] for row in rows]) for field in ("input_ids", "labels"))
    chosen = labels >= 0
    assert (np.where(chosen, labels, ids) == tokenizer.encode(text).ids).all() and not chosen[:, [0, -1]].any()
    shares = chosen.mean(), np.mean(ids[chosen] == 103), np.mean(ids[chosen] == labels[chosen])
    assert shares == pytest.approx((0.15, 0.8, 0.1), abs=0.02)


def test_the_masked_recipe_refuses_a_mask_that_is_no_token(recipe):
    with pytest.raises(hr.Error, match="mask is not one of"):
        recipe("masked_lm", MODELS[4], {"a.jsonl": [{"text": "a river"}]})
