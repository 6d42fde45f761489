#pragma once

#include <optional>
#include <vector>

#include "core/data/chunk.h"

// While a graph runs, each value is a Column with a row for every element that is still there, or with one
// row that all of them share.
namespace headrace::fn {

using RowList = std::vector<int64_t>;

// One row, with its axis of rows.
Tensor row_at(const Column& column, int64_t row);
// The listed rows, which may repeat. A shared row stays shared.
Column select_rows(const Column& column, const RowList& rows);
Column slice_rows(const Column& column, int64_t first, int64_t count);
// A list of small rows of one known shape becomes dense, so that operations can run across it.
Column densified(Column column, const TensorType& type);
// One tensor from `rows` rows of `type`, as map_fn gives. Throws Error when their shapes differ.
Tensor stacked(const Column& column, int64_t rows, const TensorType& type);

// Puts a column together from pieces, such as the two sides of a branch. Rows that nothing gives stay
// undefined.
class ColumnBuilder {
 public:
  // The rows are written to `destination` if there is one.
  ColumnBuilder(int64_t rows, const TensorType& type, const Tensor* destination = nullptr);

  // The memory that these rows will have, so that they can be computed in place; undefined if shapes may
  // differ.
  Tensor room(int64_t first, int64_t count);
  void put(int64_t first, int64_t count, Column piece);
  void put(const RowList& rows, Column piece);
  // Takes these rows from a column that has them all.
  void keep(const RowList& rows, const Column& whole);
  Column finish();

 private:
  bool adopt(int64_t count, Column& piece);
  void put_row(int64_t row, const Tensor& value);
  bool extends_parts(int64_t first, int64_t count, const Column& piece) const;
  Column joined_parts() const;

  int64_t rows_;
  const TensorType& type_;
  bool uniform_shape_;
  Tensor dense_;
  std::vector<Tensor> list_;
  std::vector<Column> parts_;  // ragged columns for the first rows, which may be joined into one
  int64_t rows_in_parts_ = 0;
  std::optional<Column> whole_;
};

}  // namespace headrace::fn
