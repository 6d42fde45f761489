#: menu: Lessons: functions / 11. A mistake that never runs
#: order: 240
# A graph computes only what its result needs.
headrace: 1
nodes:
  numbers: {type: range, stop: 5}
  lookup:
    type: map
    input: numbers
    note: >-
      Line 3 reads past the end of the table, yet the run succeeds: nothing uses that value, so the graph
      never computes it. Tick Run > Eager functions, which runs every line as written, and the run fails
      there. So does the graph, if you return unused instead.
    fn: |
      def lookup(value):
          table = [10, 20, 30]
          unused = gather(table, value + 3)
          return gather(table, value % 3)
  train: {type: consumer, input: lookup}
