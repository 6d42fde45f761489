#: menu: Recipes / Language model: pre-training on a mixture…
#: order: 342
#: folder: data
# Two corpora, mixed by weight, tokenised, and joined end to end.
headrace: 1
seed: 1
variables:
  data: corpus          # a folder with tokenizer.json, web/*.jsonl and code/*.jsonl
  end: "<|endoftext|>"  # the tokenizer's own mark between documents
  length: 1024
  steps: 200
nodes:
  web: {type: jsonl, path: "${data}/web/*.jsonl", columns: [text], types: bytes}
  my_web: {type: shard, input: web}
  mixed_web: {type: shuffle, input: my_web, buffer_size: 10000}
  endless_web: {type: repeat, input: mixed_web}
  code: {type: jsonl, path: "${data}/code/*.jsonl", columns: [text], types: bytes}
  my_code: {type: shard, input: code}
  mixed_code: {type: shuffle, input: my_code, buffer_size: 10000}
  endless_code: {type: repeat, input: mixed_code}
  mixture: {type: mix, inputs: [endless_web, endless_code], weights: [3, 1]}
  encode:
    type: map
    input: mixture
    fn: |
      def encode(text):
          return {"input_ids": tokenize(text + end, f"{data}/tokenizer.json")}
  rows: {type: pack, input: encode, length: "${length}"}
  batches: {type: batch, input: rows, batch_size: 8}
  epoch: {type: take, input: batches, count: "${steps}"}
  ahead: {type: prefetch, input: epoch}
