#: menu: Recipes / Language model: windows of a token file…
#: order: 340
#: folder: data
# Random windows from files of uint16 tokens, of any size: the inputs, and the targets one token later.
headrace: 1
seed: 1
variables:
  data: tokens   # a folder of .bin files
  window: 1025   # the model's context, and one more
  batch: 16
  steps: 1000
nodes:
  windows:
    type: binary
    path: "${data}/*.bin"
    dtype: uint16
    length: "${window}"
    stride: 1
    field: tokens
    note: >-
      A window starts at every token, and only those that are drawn are read. The shuffle computes its order
      instead of storing it, so the memory chart stays flat however large the files are.
  mine: {type: shard, input: windows}
  mixed: {type: shuffle, input: mine, buffer_size: all, method: permutation}
  endless: {type: repeat, input: mixed}
  shifted:
    type: map
    input: endless
    fn: |
      def shift(tokens):
          return {"inputs": int64(tokens[:-1]), "targets": int64(tokens[1:])}
  batches: {type: batch, input: shifted, batch_size: "${batch}", drop_remainder: true}
  epoch: {type: take, input: batches, count: "${steps}"}
  ahead: {type: prefetch, input: epoch}
  train: {type: consumer, input: ahead, step_ms: 2}
