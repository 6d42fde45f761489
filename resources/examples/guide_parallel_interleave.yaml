#: menu: Lessons: where the time goes / 4. Two files at once
#: order: 140
# A parallel interleave reads all its open files at the same time.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      storage now has two rows, one for each file: their opens and reads overlap, and the run halves to
      about 210 ms. The elements still arrive in the same order. Try 4 for both stop on files and
      cycle_length on mixed.
  files: {type: range, stop: 2}
  mixed: {type: interleave, input: files, each: storage, cycle_length: 2, num_parallel_calls: auto}
  train: {type: consumer, input: mixed, step_ms: 10, epochs: 2}
