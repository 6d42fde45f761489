#include "formats/text/csv/csv_sniffing.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"

namespace headrace {
namespace {

constexpr size_t kMostSampleRows = 200;
constexpr int64_t kFewestSampleLines = 8;
constexpr size_t kMostCellsClassified = 32;  // of a row
// They are ordered from the rarest in ordinary text, because the first wins a tie.
constexpr std::string_view kDelimiters = "\t;,|";

// Each of many small files is sampled, so plain numbers take a short cut. The cell is written at `start`.
bool is_number(std::string_view cell, const char* start, NumberStyle style) {
  PlainNumber number;
  return (number.scan(start, '.', '.') && (number.places == 0 || style != NumberStyle::GroupedComma) &&
          number.end == start + cell.size()) ||
         classify_number(cell, style) != NumberKind::Text;
}

std::vector<SampleRow> rows_of(const CsvSample& sample, const CsvDialect& dialect) {
  std::vector<SampleRow> rows;
  CsvScanner scanner(sample.text(), dialect, sample.first_line);
  for (int64_t line = scanner.line(); rows.size() < kMostSampleRows; line = scanner.line()) {
    const size_t begin = scanner.position() - sample.text().data();
    if (!scanner.next_row()) break;
    SampleRow row{.line = scanner.row_line(),
                  .begin = begin,
                  .is_remark = *scanner.position() == '#',
                  .gap_before = scanner.row_line() > line,
                  .starts_quoted = *scanner.position() == dialect.quote};
    while (scanner.in_row()) {
      const char* start = scanner.position();
      const std::string_view cell = without_spaces(scanner.next_cell());
      if (++row.cells == 1) row.first = {start, scanner.position() - 1};
      if (cell.empty()) continue;
      row.width = row.cells;
      if (++row.filled <= kMostCellsClassified && is_number(cell, start, dialect.numbers)) ++row.numbers;
    }
    if (scanner.flaw() == CsvScanner::Flaw::UnclosedQuote && !rows.empty()) break;
    rows.push_back(row);
  }
  return rows;
}

// The width that accounts for most cells, among rows of more than one.
size_t usual_width(std::span<const SampleRow> rows) {
  std::map<size_t, size_t> cells_by_width{{2, 0}};
  for (const SampleRow& row : rows) {
    if (row.width > 1) cells_by_width[row.width] += row.width;
  }
  return std::max_element(cells_by_width.rbegin(), cells_by_width.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

// Whether the first row is a title although it is as wide as the table: a comment, or a title followed by a
// gap.
bool is_wide_title(std::span<const SampleRow> rows) {
  if (rows.size() < 3 || rows[0].numbers == rows[0].filled || rows[1].numbers > 0 ||
      rows[1].filled < rows[0].width)
    return false;
  return rows[1].is_remark ? rows[0].is_remark
                           : (rows[0].is_remark || rows[1].gap_before) && rows[2].numbers > 0;
}

// The header is the first row as wide as the table. Titles are narrower.
void find_header(CandidateDialect& reading) {
  const std::span<const SampleRow> rows = reading.rows;
  const size_t width = usual_width(rows);
  size_t header = 0;
  const auto starts_table = [&](size_t row) {
    return rows[row].width >= width && (row + 1 < rows.size() ? rows[row + 1].cells > 1 : row == 0);
  };
  while (header < rows.size() && !starts_table(header)) ++header;
  const auto below = rows.subspan(header);
  reading.is_table = 2 * std::ranges::count_if(below, [](const SampleRow& row) { return row.cells > 1; }) >
                     std::ssize(below);
  if (!reading.is_table) header = 0;

  reading.table_line = rows[header].line;

  // A row of numbers is not a header. If a row of names is above it, that is the header, and the rows of
  // another width will be reported as errors.
  for (size_t above = header; above-- > 0 && rows[header].numbers > 0;) {
    if (rows[above].width >= width && rows[above].numbers == 0) header = above;
  }
  if (header > 0 && rows[header].numbers > 0 && rows[header - 1].numbers == 0 &&
      (rows[header].numbers == rows[header].filled ||
       (rows[header - 1].width > 1 && !rows[header].gap_before))) {
    --header;
    reading.is_table = rows[header].width > 1;
    reading.table_line = rows[header].line;
  }
  while (is_wide_title(rows.subspan(header))) ++header;
  reading.header = header;
}

// R writes a name, different for each row, in front of the cells that the header names. Between commas, a
// cell too many may also come of a decimal comma, so a bare number is not taken for such a name there.
bool has_row_names(std::span<const SampleRow> rows, const CsvDialect& dialect) {
  const SampleRow& header = rows.front();
  if (rows.size() < 2 || header.width < 2 || header.width < header.cells || header.is_remark ||
      rows[1].gap_before)
    return false;
  std::set<std::string_view> names;
  bool fills_last = false;
  for (const SampleRow& row : rows.subspan(1)) {
    if (row.cells != header.cells + 1 || row.first.empty() || !names.insert(row.first).second ||
        (dialect.delimiter == ',' && classify_number(row.first, dialect.numbers) != NumberKind::Text))
      return false;
    fills_last = fills_last || row.width == row.cells;
  }
  return fills_last;
}

CandidateDialect read_by(char delimiter, const CsvSample& sample, const CsvOptions& options) {
  CandidateDialect reading{
      {delimiter, options.quote,
       options.numbers.value_or(delimiter == ';' ? NumberStyle::Either : NumberStyle::Point)}};
  reading.dialect.keeps_spaces =
      delimiter == '\t' && (options.delimiter || sample.text().find('\t') != std::string_view::npos);
  reading.rows = rows_of(sample, reading.dialect);
  if (reading.rows.empty()) return reading;
  if (options.names.empty() && !options.header_line) {
    find_header(reading);
  } else {
    reading.is_table = reading.rows.front().width > 1 && options.names.size() != 1;
  }
  if (options.names.empty()) {
    // With no numbers to go by, a header that lacks the row names was taken for a title.
    const std::span<const SampleRow> rows = reading.rows;
    if (reading.header == 1 && (delimiter != ',' || rows[0].starts_quoted) &&
        std::ranges::all_of(rows, [](const SampleRow& row) { return row.numbers == 0; }) &&
        has_row_names(rows, reading.dialect))
      reading.header = 0;
    reading.has_row_names = has_row_names(rows.subspan(reading.header), reading.dialect);
  }
  const size_t width = options.names.empty()
                           ? reading.rows[reading.header].width + (reading.has_row_names ? 1 : 0)
                           : options.names.size();
  for (const SampleRow& row : std::span(reading.rows).subspan(reading.header)) {
    reading.fitting_rows += row.width <= width && width <= row.cells ? 1 : 0;
    reading.numbers += row.numbers;
    reading.words += static_cast<int64_t>(std::min(row.filled, kMostCellsClassified) - row.numbers);
  }
  return reading;
}

}  // namespace

CsvSample::CsvSample(TextFile& file) : first_line(file.line()) {
  size_t size = kSampleBytes;
  while (size < kMostSampleBytes && file.peek(size).size() == size &&
         count_line_ends(file.peek(size), LineEnds::Any) < kFewestSampleLines) {
    size *= 2;
  }
  text_ = file.peek(size + 1);
  is_whole_file = text_.size() <= size;
  if (!is_whole_file) {
    if (!text_.ends_with("\r\n")) text_.pop_back();
    text_.resize(text_.find_last_of("\r\n") + 1);
  }
  size_in_file = text_.size();
  if (text_.empty() || !is_line_end(text_.back())) text_ += '\n';
  text_.append(kPadding, '\0');
}

CandidateDialect best_reading(const CsvSample& sample, std::optional<char> delimiter,
                              const CsvOptions& options) {
  // With one column name there is nothing to split, so the least likely delimiter is chosen.
  if (!delimiter && options.names.size() == 1) delimiter = '\t';
  if (delimiter) return read_by(*delimiter, sample, options);
  std::optional<CandidateDialect> best;
  for (const char candidate : kDelimiters) {
    if (candidate == options.quote ||
        (candidate != ',' && sample.text().find(candidate) == std::string_view::npos))
      continue;
    CandidateDialect reading = read_by(candidate, sample, options);
    const bool divides = !reading.rows.empty() && reading.rows[reading.header].cells > 1;
    if ((divides || candidate == ',') && (!best || reading.merit() > best->merit()))
      best = std::move(reading);
  }
  return best ? std::move(*best) : read_by('\t', sample, options);
}

std::optional<std::string> doubt_about(const CandidateDialect& reading, const std::string& path) {
  const SampleRow& header = reading.rows[reading.header];
  for (const SampleRow& title : std::span(reading.rows).first(reading.header)) {
    // If there are no numbers below it, the title may really be the header of one column of sentences.
    const bool may_head_prose = reading.numbers == 0 && title.cells == 1 && !header.gap_before;
    if ((title.filled < 2 && !may_head_prose) || title.is_remark) continue;
    return fmt::format(
        "{} line {} is taken for the header, and line {} for a title above it. Set header_line to say "
        "which is the header.",
        path, header.line, title.line);
  }
  return std::nullopt;
}

// A space is never guessed to be the delimiter, because `1 234` may be one number. It only causes a warning.
std::optional<std::string> doubt_about_spaces(const CsvSample& sample, const CsvOptions& options,
                                              const std::string& path) {
  const CandidateDialect spaced = read_by(' ', sample, options);
  if (!spaced.is_table || spaced.numbers == 0 ||
      spaced.fitting_rows < std::max<size_t>(2, spaced.rows.size() - spaced.header))
    return std::nullopt;
  return fmt::format(
      "{} is read as one column, though spaces seem to divide it. Set delimiter: space, or "
      "delimiter: tab to keep it whole.",
      path);
}

}  // namespace headrace
