headrace: 1
seed: 7
variables:
  count: 12
  stats: {file: stats.json}
nodes:
  numbers: {type: range, stop: "${count}", note: Counts up.}
  part: {type: split, input: numbers, fractions: {train: 0.75, test: 0.25}, part: train}
  mixed: {type: shuffle, input: part, buffer_size: 5}
  unused: {type: skip, input: mixed, count: 1, bypass: true}
  drawn:
    type: map
    input: unused
    fn: |
      def draw(value):
          return {"value": value - stats["value"]["max"], "die": random_int(1, 7), "name": f"n{value}"}
  batches: {type: batch, input: drawn, batch_size: 4}
  train: {type: consumer, input: batches, epochs: 2}
output: train
layout:
  numbers: [0, 0]
