#: menu: Recipes / A table with categories and gaps…
#: order: 560
#: folder: data
# The folder holds houses.csv, with the columns of the Ames housing data. First write its statistics:
#   headrace stats THIS_FILE --node training -o houses/stats.json
headrace: 1
variables:
  data: houses
  stats: {file: "${data}/stats.json"}
  numbers: [Lot Frontage, Lot Area, Year Built, Gr Liv Area]
  categories: [Neighborhood, Garage Type, Sale Type]
nodes:
  rows:
    type: csv
    path: "${data}/houses.csv"
    missing: [NA]
    defaults: .nan
    note: NA and empty cells become NaN among numbers, and empty text among categories.
  training:
    type: split
    input: rows
    fractions: {train: 0.8, validation: 0.2}
    part: train
    key: PID
    note: Take the statistics here, so that the validation rows have no part in them.
  encode:
    type: map
    input: training
    note: A missing number gets its column's mean, and a flag. Category 0 is for a missing or unseen value.
    fn: |
      def scaled(row, name):
          x = (row[name] - stats[name]["mean"]) / (stats[name]["std"] or 1)
          return 0 if isnan(x) else x

      def encode(SalePrice, **row):
          return {
              "numbers": [scaled(row, name) for name in numbers],
              "missing": [isnan(row[name]) for name in numbers],
              "categories": [1 + lookup(row[name], stats[name]["values"], -1)
                             for name in categories],
              "price": log(SalePrice),
          }
  kept: {type: cache, input: encode}
  mixed: {type: shuffle, input: kept, buffer_size: all}
  batches: {type: batch, input: mixed, batch_size: 64}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 1, epochs: 5}
