#pragma once

#include "formats/text/csv/csv_scanner.h"
#include "kernels/text/integers.h"

namespace headrace {

// Finds the cells of a block, some rows at a time, so that they can then be read a column at a time. A loop
// over one column knows its type, and its branches are predictable.
class CsvGrid {
 public:
  // A row whose cells may be in the wrong columns.
  struct Misshapen {
    int64_t after;  // how many of the present rows come before it
    int64_t line;
    std::string_view text;
    size_t cells;
    CsvScanner::Flaw flaw;
  };

  // One column of the present rows, as it is written, with any quotes and spaces.
  using Cells = scan::Cells;
  // A column's cells and their bounds then stay in the first-level cache for the next column.
  static constexpr int64_t kRowsAtOnce = scan::kMostIntegersAtOnce;

  // The letters that mean something at the edge of a cell. A line end, which no cell has there, stands for
  // none.
  struct Edges {
    bool is_bare(std::string_view cell) const {
      return cell.empty() || (cell.front() != quote && cell.front() != space && cell.back() != space);
    }

    char quote;
    char space;
  };

  // `checked` is for CsvScanner::split_row. The block and the dialect must outlive the grid.
  CsvGrid(const TextBlock& block, const CsvDialect& dialect, std::vector<bool> checked);

  // No more rows than this in the whole block can be well-shaped.
  int64_t most_rows() const { return most_rows_; }
  // Moves on to the next rows. Returns false if there are none of either kind.
  bool advance();

  int64_t rows() const { return std::ssize(lines_); }
  int64_t line_of(int64_t row) const { return lines_[row]; }
  std::span<const Misshapen> misshapen() const { return misshapen_; }
  Cells column(size_t index) const { return {text_, bounds() + index, stride_}; }
  Edges edges() const { return edges_; }

  // The value of a written cell, with 16 readable bytes after it. It is valid until the next call.
  [[gnu::always_inline]] std::string_view value_of(std::string_view cell) {
    if (edges_.is_bare(cell)) return cell;
    if (cell.size() >= 2 && cell.size() - 2 < sizeof(Letters) && cell.front() == edges_.quote) {
      const uint32_t quotes = bits_of(letters_at(cell.data() + 1) == static_cast<signed char>(edges_.quote));
      if ((quotes & -quotes) == 1U << (cell.size() - 2)) return {cell.data() + 1, cell.size() - 2};
    }
    return value_of_any(cell);
  }

 private:
  std::string_view value_of_any(std::string_view cell);
  uint32_t* bounds() const { return reinterpret_cast<uint32_t*>(bounds_.data()); }

  const char* text_;
  size_t width_;
  size_t stride_ = 0;  // of the present rows' bounds
  int64_t most_rows_;
  Edges edges_;
  std::vector<bool> checked_;
  CsvScanner scanner_;
  CsvScanner rereader_;
  Buffer bounds_;  // for each row, where it starts and then what split_row gives
  std::vector<int64_t> lines_;
  std::vector<Misshapen> misshapen_;
};

}  // namespace headrace
