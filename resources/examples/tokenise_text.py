"""The Python half of the packed-text recipe. It needs `pip install numpy tokenizers`."""

import functools
import os
from typing import Any

from tokenizers import Tokenizer  # type: ignore[import-not-found, unused-ignore]


@functools.cache
def load(name: str) -> Any:
    """Once in each worker: a tokenizer.json, or a model's name on the Hugging Face Hub."""
    tokenizer = Tokenizer.from_file(name) if os.path.isfile(name) else Tokenizer.from_pretrained(name)
    # Some are saved with these on, and would cut long documents short or pad short ones.
    if hasattr(tokenizer, "compile"):  # from version 1.0
        tokenizer.truncation = tokenizer.padding = None
        return tokenizer.compile()
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def encode(text: str, tokenizer: str, separator: str = "<|endoftext|>") -> dict[str, list[int]]:
    end = load(tokenizer).token_to_id(separator)
    if end is None:
        raise ValueError(f"{tokenizer} has no token {separator}. Name one of its own in the argument `separator`.")
    return {"input_ids": [*load(tokenizer).encode(text, add_special_tokens=False).ids, end]}
