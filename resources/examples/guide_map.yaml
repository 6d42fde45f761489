#: menu: Lessons: where the time goes / 5. A slow function
#: order: 150
# A map that runs one call at a time, only when it is asked.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      Read, map and train form a staircase, about 390 ms long. prepare has the longest steps, so it is
      marked as the bottleneck: speeding up anything else would gain little. Set its num_parallel_calls
      to auto, and run again.
  prepare:
    type: map
    input: storage
    num_parallel_calls: 1
    fn: |
      def prepare(value):
          sleep(30)  # stands in for work
          return value
  train: {type: consumer, input: prepare, step_ms: 10, epochs: 2}
