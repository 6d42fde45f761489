#: menu: Lessons: functions / 10. map_fn against batched operations
#: order: 230
# Centring each row of a table, written row by row and written for the whole table.
headrace: 1
nodes:
  numbers: {type: range, stop: 200}
  tables: {type: map, input: numbers, fn: "lambda i: reshape(float32((arange(400 * 32) + i) % 50), [400, 32])"}
  kept: {type: cache, input: tables}
  by_row:
    type: map
    input: kept
    num_parallel_calls: 1
    note: >-
      by_row and whole do the same arithmetic. As a graph, map_fn runs over all the rows together, so
      the two take similar times: write whichever reads better. Tick Run > Eager functions, and map_fn
      becomes a loop with a call for each row, which makes by_row the bottleneck by far.
    fn: |
      def centre(row):
          return row - mean(row)

      def by_row(table):
          return map_fn(centre, table)
  whole:
    type: map
    input: by_row
    num_parallel_calls: 1
    fn: |
      def whole(table):
          means = mean(table, axis=1,
                       keepdims=True)
          return table - means
  train: {type: consumer, input: whole, epochs: 12}
