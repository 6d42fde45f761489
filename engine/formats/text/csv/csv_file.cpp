#include "formats/text/csv/csv_file.h"

#include <algorithm>

#include "core/text.h"
#include "formats/text/columns.h"
#include "formats/text/csv/csv_header.h"
#include "formats/text/csv/csv_sniffing.h"
#include "formats/text/json_line.h"

namespace headrace {
namespace {

// A wide table has few rows in a block of the usual size, and each column of a block costs an allocation.
constexpr size_t kColumnsPerBlock = 1024;

// Reads a first line such as `sep=;`, which Excel writes. Returns the delimiter and the line's length.
std::optional<std::pair<char, size_t>> separator_line(std::string_view start) {
  const size_t quotes = start.starts_with('"') ? 1 : 0;
  const size_t end = 5 + 2 * quotes;
  if (start.size() <= end || lower_ascii(start.substr(quotes, 4)) != "sep=" || !is_line_end(start[end]) ||
      is_line_end(start[quotes + 4]))
    return std::nullopt;
  return std::pair(start[quotes + 4], start.substr(end, 2) == "\r\n" ? end + 2 : end + 1);
}

void skip_lines(TextFile& file, int64_t lines) {
  for (size_t size = 2; lines > 0;) {
    const std::string_view text = file.peek(size);
    if (text.empty() && file.line() == 1) return;  // an empty part
    const size_t end = text.find_first_of("\r\n");
    if (end != std::string_view::npos && (end + 1 < text.size() || text.size() < size)) {
      file.skip(text.substr(end, 2) == "\r\n" ? end + 2 : end + 1);
      --lines;
    } else if (text.size() < size || size >= kMaxTextRecordBytes) {
      file.throw_if_damaged();
      fail("{} has too few lines for its header_line.", file.path());
    } else {
      size *= 2;
    }
  }
}

// Cells at the header's end that have no name are columns if all the rows below fill them.
size_t table_width(const CandidateDialect& reading) {
  const SampleRow& header = reading.rows[reading.header];
  const auto below = std::span(reading.rows).subspan(reading.header + 1);
  if (below.empty()) return header.width;
  return std::max(header.width, std::min(header.cells, std::ranges::min(below, {}, &SampleRow::width).width));
}

std::vector<std::string> read_names(CsvScanner& scanner, size_t width, const std::string& path) {
  if (width > kMaxColumns)
    fail("{} has {} columns: the limit is {}.", path, format_count(static_cast<int64_t>(width)),
         format_count(kMaxColumns));
  std::vector<std::string> names;
  scanner.next_row();
  while (names.size() < width) {
    const std::string_view name = without_spaces(scanner.next_cell());
    names.push_back(name.empty() ? fmt::format("column_{}", names.size() + 1) : std::string(name));
  }
  scanner.finish_row();
  return names;
}

// The header that is skipped if it recurs among the rows. A single name or a header of numbers is never
// skipped, because such a row may be data.
std::vector<std::string> unmistakable_header(std::string_view text, const CsvDialect& dialect) {
  std::vector<std::string> cells;
  CsvScanner scanner(text, dialect);
  for (scanner.next_row(); scanner.in_row();)
    cells.push_back(lower_ascii(without_spaces(scanner.next_cell())));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  const auto is_word = [&](const std::string& cell) {
    return !cell.empty() && classify_number(cell, dialect.numbers) == NumberKind::Text;
  };
  return cells.size() > 1 && std::ranges::any_of(cells, is_word) ? cells : std::vector<std::string>();
}

bool same_but_for_case(std::span<const std::string> some, std::span<const std::string> others) {
  return std::ranges::equal(some, others, {}, lower_ascii, lower_ascii);
}

}  // namespace

bool CsvOptions::is_missing_number(std::string_view cell) const {
  if (missing || cell.empty()) return is_stated_missing(cell);
  if (cell.size() > 4 || is_digit(cell.back())) return false;
  const std::string word = lower_ascii(cell);
  return word == "na" || word == "n/a" || word == "#n/a" || word == "<na>" || word == "null" ||
         word == "none" || word == "\\n";
}

bool CsvOptions::has_numeric_missing() const {
  return missing && std::ranges::any_of(*missing, [](const std::string& spelling) {
           return !spelling.empty() && is_digit(spelling.back());
         });
}

CsvFile open_csv(const std::string& path, const CsvOptions& options, bool doubts_header) {
  CsvFile file{std::make_unique<TextFile>(path, options.text)};
  TextFile& text = *file.rows;
  text.count_any_line_end();
  std::optional<char> delimiter = options.delimiter;
  if (const auto told = separator_line(text.peek(16)); told && options.header_line != 1) {
    delimiter = delimiter.value_or(told->first);
    text.skip(told->second);
  }
  if (options.header_line) skip_lines(text, *options.header_line - text.line());

  const CsvSample sample(text);
  const CandidateDialect reading = best_reading(sample, delimiter, options);
  file.dialect = reading.dialect;
  file.names = options.names;
  if (!reading.rows.empty()) {
    const SampleRow& header = reading.rows[reading.header];
    CsvScanner scanner(sample.text().substr(header.begin), file.dialect);
    std::vector<std::string> names =
        read_names(scanner, options.names.empty() ? table_width(reading) : header.width, path);
    const size_t end = std::min<size_t>(scanner.position() - sample.text().data(), sample.size_in_file);
    if (options.names.empty()) {
      if (!is_line_end(sample.text()[end - 1])) text.throw_if_damaged();
      if (scanner.flaw() != CsvScanner::Flaw::None)
        fail("{} line {}: the header's quotes do not pair up. If they are plain text, set quote: none.", path,
             header.line);
      if (!std::ranges::all_of(names, is_utf8))
        fail("{} line {}: the header {}", path, header.line, is_not_in(text.encoding()));
      if (reading.has_row_names) {
        names.insert(names.begin(), "column_1");
      } else if (doubts_header && !options.header_line &&
                 starts_with_data(sample.text().substr(header.begin), file.dialect, options)) {
        file.data_line = header.line;
      }
      if (!options.header_line) file.doubt = doubt_about(reading, path);
      if (!file.doubt && !delimiter && names.size() == 1)
        file.doubt = doubt_about_spaces(sample, options, path);
      file.names = names;
    }
    if (options.header_line || same_but_for_case(names, file.names)) {
      text.skip(end);
      file.dialect.header = unmistakable_header(sample.text().substr(header.begin), file.dialect);
    }
  }
  if (file.names.empty()) {
    if (!sample.is_whole_file || reading.rows.size() > 1)
      fail("{} has no header in its first {}.", path, format_bytes(kMostSampleBytes));
    text.throw_if_damaged();
    text.skip(text.peek(sample.size_in_file).size());
  }
  file.dialect.width = file.names.size();
  text.cut_by(
      [dialect = file.dialect](std::string_view rows, bool last_chance) {
        return whole_csv_rows(rows, dialect, last_chance);
      },
      1 + file.names.size() / kColumnsPerBlock);
  return file;
}

}  // namespace headrace
