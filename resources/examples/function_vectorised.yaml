#: menu: Lessons: functions / 9. Scalar against vectorised
#: order: 220
# The same cheap function twice: on single numbers, and on batches of them.
headrace: 1
nodes:
  numbers: {type: range, stop: 500000}
  scalar:
    type: map
    input: numbers
    num_parallel_calls: 1
    fn: "lambda x: x + 1"
    note: >-
      Both maps add 1 to every number. Run it, and compare their own time in the Nodes tab: it is much
      the same, because the engine hands scalar many numbers at once. Tick Run > No optimisation, which
      moves one element at a time, and scalar becomes far slower than vectorised.
  batches: {type: batch, input: scalar, batch_size: 256}
  vectorised: {type: map, input: batches, num_parallel_calls: 1, fn: "lambda x: x + 1"}
  train: {type: consumer, input: vectorised, epochs: 2}
