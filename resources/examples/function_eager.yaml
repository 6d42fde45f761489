#: menu: Lessons: functions / 8. Eager against graph
#: order: 210
# A function made of many tiny steps, where the cost of each step's dispatch outweighs its arithmetic.
headrace: 1
nodes:
  seeds: {type: range, stop: 2000}
  power:
    type: map
    input: seeds
    num_parallel_calls: 1
    note: >-
      Run it, tick Run > Eager functions, and run again; the top bar keeps both times. Eager mode walks
      through the loop afresh for every element. Graph mode traced it once, and runs each step over many
      elements at a time. The Log shows the tracing: trace_print speaks once for the graph.
    fn: |
      def power(value):
          trace_print("tracing power")
          cells = (arange(64) + value) % 3 - 1
          step = int32(reshape(cells, [8, 8]))
          result = int32(eye(8))
          for _ in range(100):
              result = step @ result
          return result
  train: {type: consumer, input: power, epochs: 2}
