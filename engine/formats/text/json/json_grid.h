#pragma once

#include "formats/text/json_line.h"
#include "formats/text/text_file.h"
#include "kernels/text/integers.h"

namespace headrace {

// Finds the values in a block of JSON Lines as a program writes a flat table: every line is the first one
// with other values. They can then be read a column at a time, as those of a CSV file are.
class JsonGrid {
 public:
  // Returns nothing for any other block. The block must outlive the grid.
  static std::optional<JsonGrid> of(const TextBlock& block);

  const std::vector<std::string>& keys() const { return keys_; }
  int64_t rows() const { return rows_; }
  // As they are written, with any quotes.
  scan::Cells column(size_t index) const { return {text_, bounds() + 2 * index, 2 * keys_.size()}; }
  bool has_escapes(size_t index) const { return has_escapes_[index] != 0; }

  // A string keeps its escapes.
  static JsonValue value_of(std::string_view cell) {
    if (cell.front() != '"') return {.kind = kind_of_word(cell), .raw = cell, .text = cell};
    return {.kind = JsonValue::Kind::Text, .raw = cell, .text = cell.substr(1, cell.size() - 2)};
  }

 private:
  uint32_t* bounds() const { return reinterpret_cast<uint32_t*>(bounds_->data()); }
  bool learn(std::string_view line);
  bool split(const char* end);

  const char* text_ = nullptr;
  int64_t rows_ = 0;
  std::vector<std::string> keys_;
  std::vector<std::string_view> between_;  // what stands before each value, and after the last
  std::vector<uint8_t> has_escapes_;
  std::unique_ptr<Buffer> bounds_;
};

}  // namespace headrace
