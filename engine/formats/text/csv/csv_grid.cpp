#include "formats/text/csv/csv_grid.h"

#include <algorithm>
#include <numeric>

namespace headrace {
namespace {

constexpr size_t kSpareBounds = 128;

}  // namespace

CsvGrid::CsvGrid(const TextBlock& block, const CsvDialect& dialect, std::vector<bool> checked)
    : text_(block.text.view().data()),
      width_(dialect.width),
      most_rows_(std::min<int64_t>(block.lines, block.text.view().size() / dialect.width)),
      edges_{dialect.quote.value_or('\n'), dialect.keeps_spaces ? '\n' : ' '},
      checked_(std::move(checked)),
      scanner_(block.text.view(), dialect, block.first_line),
      rereader_(scanner_),
      bounds_((std::min(most_rows_ + 1, kRowsAtOnce) * (width_ + 1) + kSpareBounds) * sizeof(uint32_t)) {
  lines_.reserve(kRowsAtOnce);
}

bool CsvGrid::advance() {
  lines_.clear();
  misshapen_.clear();
  const CsvScanner::Rows usual = scanner_.split_rows(text_, std::min(most_rows_, kRowsAtOnce), bounds());
  if (usual.count > 0) {
    stride_ = usual.stride;
    lines_.resize(usual.count);
    std::iota(lines_.begin(), lines_.end(), scanner_.line() - usual.count);
    return true;
  }
  stride_ = width_ + 1;
  while (rows() < kRowsAtOnce && scanner_.next_row()) {
    const char* start = scanner_.position();
    uint32_t* row = bounds() + rows() * stride_;
    row[0] = static_cast<uint32_t>(start - text_);
    const size_t cells = scanner_.split_row(text_, row + 1, checked_);
    if (cells == width_ && scanner_.flaw() == CsvScanner::Flaw::None) {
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
