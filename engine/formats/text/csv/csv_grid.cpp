#include "formats/text/csv/csv_grid.h"

#include <algorithm>

namespace headrace {
namespace {

constexpr size_t kSpareBounds = 64;

}  // namespace

CsvGrid::CsvGrid(const TextBlock& block, const CsvDialect& dialect, std::vector<bool> checked)
    : text_(block.text.view().data()),
      stride_(dialect.width + 1),
      most_rows_(std::min<int64_t>(block.lines, block.text.view().size() / dialect.width)),
      edges_{dialect.quote.value_or('\n'), dialect.keeps_spaces ? '\n' : ' '},
      checked_(std::move(checked)),
      scanner_(block.text.view(), dialect, block.first_line),
      rereader_(scanner_),
      bounds_((std::min(most_rows_ + 1, kRowsAtOnce) * stride_ + kSpareBounds) * sizeof(uint32_t)) {
  lines_.reserve(kRowsAtOnce);
}

bool CsvGrid::advance() {
  lines_.clear();
  misshapen_.clear();
  while (rows() < kRowsAtOnce && scanner_.next_row()) {
    const char* start = scanner_.position();
    uint32_t* row = bounds() + rows() * stride_;
    row[0] = static_cast<uint32_t>(start - text_);
    const size_t cells = scanner_.split_row(text_, row + 1, checked_);
    if (cells == stride_ - 1 && scanner_.flaw() == CsvScanner::Flaw::None) {
      lines_.push_back(scanner_.row_line());
      continue;
    }
    std::string_view text(start, scanner_.position());
    while (is_line_end(text.back())) text.remove_suffix(1);
    misshapen_.push_back({rows(), scanner_.row_line(), text, cells, scanner_.flaw()});
  }
  return rows() > 0 || !misshapen_.empty();
}

std::string_view CsvGrid::value_of_any(std::string_view cell) {
  const bool is_quoted = cell.size() >= 2 && cell.front() == edges_.quote && cell.back() == edges_.quote;
  return is_quoted ? rereader_.unescaped(cell.substr(1, cell.size() - 2)) : rereader_.cell_at(cell.data());
}

}  // namespace headrace
