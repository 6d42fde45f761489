#: menu: Lessons: where the time goes / 7. Cache
#: order: 170
# A cache keeps the first epoch's elements for all the others.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      Only the first of five epochs opens, reads and maps; in the rest, train never waits. The memory
      chart shows the price, as kept grows and stays. Cache after what is slow and always the same, and
      before anything random.
  prepare:
    type: map
    input: storage
    num_parallel_calls: 1
    fn: |
      def prepare(value):
          sleep(30)  # stands in for work
          return value
  kept: {type: cache, input: prepare}
  train: {type: consumer, input: kept, step_ms: 10, epochs: 5}
