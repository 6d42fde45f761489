headrace: 1
seed: 3
nodes:
  starts: {type: range, stop: 4000, step: 100}
  numbers: {type: range, start: "${item.value}", stop: 4000, step: 700}
  woven: {type: interleave, input: starts, each: numbers, cycle_length: 3}
  kept: {type: map, input: woven, num_parallel_calls: 1, fn: "lambda value: value"}
  mixed: {type: shuffle, input: kept, buffer_size: 8}
