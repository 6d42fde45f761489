#: menu: Lessons: where the time goes / 6. Overlapping calls
#: order: 160
# A parallel map starts each call as soon as its element has been read.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      prepare gains a row for each call that overlaps another, and the run drops from 390 ms to about 230
      ms. No call got faster. The price is in the memory chart: several elements are now held at once.
  prepare:
    type: map
    input: storage
    num_parallel_calls: auto
    fn: |
      def prepare(value):
          sleep(30)  # stands in for work
          return value
  train: {type: consumer, input: prepare, step_ms: 10, epochs: 2}
