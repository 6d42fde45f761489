#pragma once

#include "formats/text/csv/csv_scanner.h"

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

  // One column of the present rows.
  class Cells {
   public:
    Cells(const char* text, const uint32_t* bounds, size_t stride)
        : text_(text), bounds_(bounds), stride_(stride) {}

    // As it is written, with any quotes and spaces.
    std::string_view operator[](int64_t row) const {
      const uint32_t* bounds = bounds_ + row * stride_;
      return {text_ + bounds[0], bounds[1] - bounds[0] - 1};
    }

   private:
    const char* text_;
    const uint32_t* bounds_;
    size_t stride_;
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

  // The value of a written cell, with 16 readable bytes after it. It is valid until the next call.
  [[gnu::always_inline]] std::string_view value_of(std::string_view cell) {
    if (cell.empty() || (cell.front() != quote_ && cell.front() != space_ && cell.back() != space_))
      return cell;
    if (cell.front() == quote_ && cell.find(quote_, 1) == cell.size() - 1)
      return cell.substr(1, cell.size() - 2);
    return rereader_.cell_at(cell.data());
  }

 private:
  uint32_t* bounds() const { return reinterpret_cast<uint32_t*>(bounds_.data()); }

  const char* text_;
  size_t stride_;
  int64_t most_rows_;
  // A line end, which no cell starts or ends with, stands for none.
  char quote_;
  char space_;
  std::vector<bool> checked_;
  CsvScanner scanner_;
  CsvScanner rereader_;
  Buffer bounds_;  // for each row, where it starts and then what split_row gives
  std::vector<int64_t> lines_;
  std::vector<Misshapen> misshapen_;
};

}  // namespace headrace
