#: menu: Recipes / Language model: a tokenizer in Python…
#: order: 345
#: folder: data
#: module: tokenise_text
# JSON Lines text through a real tokenizer, joined end to end and cut into sequences of one length.
headrace: 1
seed: 1
variables:
  data: corpus                      # a folder of .jsonl files, with a "text" in each line
  tokenizer: openai-community/gpt2  # or a tokenizer.json
  length: 1024
  batch: 8
  steps: 200
nodes:
  documents: {type: jsonl, path: "${data}/*.jsonl", columns: [text], types: bytes}
  mine: {type: shard, input: documents}
  mixed: {type: shuffle, input: mine, buffer_size: 10000}
  endless: {type: repeat, input: mixed}
  tokenise:
    type: python_map
    input: endless
    callable: "tokenise_text:encode"
    arguments: {tokenizer: "${tokenizer}"}
    note: >-
      This runs Python, so it waits for you to allow that, and needs the tokenizers package. Each worker has a
      row on the timeline. The unbatch and batch after it pack the documents into sequences.
  tokens: {type: unbatch, input: tokenise}
  sequences: {type: batch, input: tokens, batch_size: "${length}", drop_remainder: true}
  batches: {type: batch, input: sequences, batch_size: "${batch}", drop_remainder: true}
  epoch: {type: take, input: batches, count: "${steps}"}
  ahead: {type: prefetch, input: epoch}
  train: {type: consumer, input: ahead, step_ms: 10}
