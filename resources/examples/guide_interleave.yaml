#: menu: Lessons: where the time goes / 3. Two files in turn
#: order: 130
# An interleave opens the node on its each port once for every input element.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      mixed opens storage once for each of two files, and takes from them in turn. That mixes the data
      but gains no speed: every open and read still waits for the one before, about 420 ms in all. Set
      num_parallel_calls on mixed to auto, and run again.
  files: {type: range, stop: 2}
  mixed: {type: interleave, input: files, each: storage, cycle_length: 2, num_parallel_calls: 1}
  train: {type: consumer, input: mixed, step_ms: 10, epochs: 2}
