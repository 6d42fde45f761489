headrace: 1
nodes:
  numbers: {type: range, stop: 12}
  slow:
    type: map
    input: numbers
    num_parallel_calls: 1
    fn: |
      def slow(value):
          sleep(500 if value == 9 else 0)
          return value
