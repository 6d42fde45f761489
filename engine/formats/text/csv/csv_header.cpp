#include "formats/text/csv/csv_header.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/text.h"

namespace headrace {
namespace {

constexpr size_t kMostRows = 50;
constexpr size_t kMostColumns = 256;

struct SampleColumn {
  std::string top;
  std::vector<std::string> below;  // those that are not missing

  template <typename Test>
  bool is_all(const Test& test) const {
    return !below.empty() && std::ranges::all_of(below, test);
  }
};

std::vector<SampleColumn> columns_of(std::string_view text, const CsvDialect& dialect,
                                     const CsvOptions& options) {
  std::vector<SampleColumn> columns;
  CsvScanner scanner(text, dialect);
  for (size_t row = 0; row < kMostRows && scanner.next_row(); ++row) {
    std::vector<std::string> cells;
    while (scanner.in_row() && cells.size() < kMostColumns)
      cells.emplace_back(without_spaces(scanner.next_cell()));
    scanner.finish_row();
    if (row == 0) {
      for (std::string& cell : cells) columns.push_back({std::move(cell)});
    } else if (!std::ranges::equal(cells, columns, {}, lower_ascii,
                                   [](const SampleColumn& column) { return lower_ascii(column.top); })) {
      for (size_t column = 0; column < std::min(cells.size(), columns.size()); ++column) {
        if (!options.is_missing_number(cells[column])) columns[column].below.push_back(cells[column]);
      }
    }
  }
  return columns;
}

std::optional<int64_t> whole_number(std::string_view cell) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && end == cell.data() + cell.size() ? std::optional(value) : std::nullopt;
}

bool is_year(std::string_view cell) {
  const int64_t number = whole_number(cell).value_or(0);
  return number >= 1700 && number <= 2200;
}

// Numbers name columns if they are whole, in order, and unlike the values: years, or steps above fractions.
bool are_labels(const std::vector<SampleColumn>& columns) {
  std::vector<int64_t> labels;
  for (const SampleColumn& column : columns) {
    const std::optional<int64_t> label = whole_number(column.top);
    if (!label) return false;
    labels.push_back(*label);
  }
  if (std::ranges::adjacent_find(labels, std::greater_equal()) != labels.end() &&
      std::ranges::adjacent_find(labels, std::less_equal()) != labels.end())
    return false;
  if (!std::ranges::all_of(columns, is_year, &SampleColumn::top)) {
    return columns.size() > 2 && std::ranges::all_of(columns, [](const SampleColumn& column) {
             return column.is_all([](const std::string& cell) { return !whole_number(cell); });
           });
  }
  if (columns.size() == 1) return std::ranges::none_of(columns.front().below, is_year);
  return !std::ranges::all_of(columns, [](const SampleColumn& column) { return column.is_all(is_year); });
}

// The cell with each run of digits as one zero, so that dates are alike, and numbered names.
std::string pattern_of(std::string_view cell) {
  std::string pattern;
  for (const char letter : cell) {
    if (!is_digit(letter) || !pattern.ends_with('0')) pattern += is_digit(letter) ? '0' : letter;
  }
  return pattern;
}

// Whether a cell of text is one of its column's few values, or has the form or the extension of them all.
bool is_like_the_rest(const SampleColumn& column, bool is_alone) {
  constexpr size_t kLongestExtension = 5;
  const std::string& top = column.top;
  const bool has_several = column.below.size() > 1;
  if (has_several && !is_alone && 10 * std::ranges::count(column.below, top) > std::ssize(column.below))
    return true;
  if (const size_t dot = top.rfind('.');
      dot != std::string::npos && dot + 1 < top.size() && top.size() - dot <= kLongestExtension &&
      column.is_all([&](const std::string& cell) { return cell.ends_with(top.substr(dot)); }))
    return true;
  return has_several && std::ranges::any_of(top, is_digit) &&
         column.is_all(
             [pattern = pattern_of(top)](const std::string& cell) { return pattern_of(cell) == pattern; });
}

}  // namespace

bool starts_with_data(std::string_view text, const CsvDialect& dialect, const CsvOptions& options) {
  const auto is_number = [&](const std::string& cell) {
    return classify_number(cell, dialect.numbers) != NumberKind::Text;
  };
  const auto is_letter = [](unsigned char letter) { return letter > 0x7f || std::isalpha(letter) != 0; };
  const std::vector<SampleColumn> columns = columns_of(text, dialect, options);
  std::vector<SampleColumn> under_numbers;
  bool has_text_like_data = false;
  for (const SampleColumn& column : columns) {
    const bool holds_numbers = 2 * std::ranges::count_if(column.below, is_number) > std::ssize(column.below);
    if (is_number(column.top)) {
      if (holds_numbers || column.below.empty()) under_numbers.push_back(column);
    } else if (!holds_numbers) {
      has_text_like_data = has_text_like_data || is_like_the_rest(column, columns.size() == 1);
    } else if (!options.is_missing_number(column.top) && std::ranges::any_of(column.top, is_letter)) {
      return false;  // a word above numbers
    }
  }
  return has_text_like_data || (!under_numbers.empty() && !are_labels(under_numbers));
}

}  // namespace headrace
