headrace: 1
nodes:
  numbers: {type: range, stop: 13}
  mine: {type: shard, input: numbers}
  mixed: {type: shuffle, input: mine, buffer_size: all}
  batches: {type: batch, input: mixed, batch_size: 3}
