#include "formats/text/csv/csv_scanner.h"

#include <algorithm>

#include "core/text.h"
#include "kernels/text/scanning.h"

namespace headrace {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kUnpaired = kNowhere - 1;  // no closing quote, whatever text may follow

bool opens_cell(std::string_view text, size_t quote, const CsvDialect& dialect) {
  const char delimiter = dialect.delimiter;
  while (quote > 0 && text[quote - 1] == ' ' && delimiter != ' ' && !dialect.keeps_spaces) --quote;
  return quote == 0 || text[quote - 1] == delimiter || is_line_end(text[quote - 1]);
}

// A quote on a later line with text after it more likely opens another cell. Taking it as the closing quote
// would lose all the rows between.
size_t closing_quote(std::string_view text, size_t opening, char delimiter) {
  const char quote = text[opening];
  size_t at = text.find(quote, opening + 1);
  while (at != kNowhere && at + 1 < text.size() && text[at + 1] == quote) at = text.find(quote, at + 2);
  if (at == kNowhere) return at;
  size_t after = at + 1;
  while (after < text.size() && text[after] == ' ' && delimiter != ' ') ++after;
  const bool ends_cell = after == text.size() || text[after] == delimiter || is_line_end(text[after]);
  return ends_cell || text.substr(opening, at - opening).find_first_of("\r\n") == kNowhere ? at : kUnpaired;
}

struct Cut {
  size_t rows_end = 0;
  size_t open_quote = kNowhere;
};

// Only line ends from `earliest` on count, which avoids searching for them between all the earlier quotes.
Cut find_cut(std::string_view text, const CsvDialect& dialect, size_t earliest) {
  Cut cut;
  for (size_t outside = 0;;) {
    size_t quote = dialect.quote ? text.find(*dialect.quote, outside) : kNowhere;
    while (quote != kNowhere && !opens_cell(text, quote, dialect))
      quote = text.find(*dialect.quote, quote + 1);
    for (size_t end = std::min(quote, text.size()); end > std::max(outside, earliest); --end) {
      if (!is_line_end(text[end - 1])) continue;
      cut.rows_end = end;
      break;
    }
    if (quote == kNowhere) return cut;
    const size_t closing = closing_quote(text, quote, dialect.delimiter);
    if (closing == kNowhere) return {cut.rows_end, quote};
    outside = closing == kUnpaired ? text.find_first_of("\r\n", quote) : closing + 1;
  }
}

}  // namespace

size_t whole_csv_rows(std::string_view text, const CsvDialect& dialect, bool last_chance) {
  if (!dialect.quote || text.find(*dialect.quote) == kNowhere) return text.find_last_of("\r\n") + 1;
  if (const size_t end = scan::end_of_plain_rows(text, {dialect.delimiter, *dialect.quote}); end > 0)
    return end;
  Cut cut = find_cut(text, dialect, text.size() - text.size() / 16);
  if (cut.rows_end == 0) cut = find_cut(text, dialect, 0);
  if (cut.rows_end > 0 || !last_chance || cut.open_quote == kNowhere) return cut.rows_end;
  const size_t end = text.find_first_of("\r\n", cut.open_quote);
  return end == kNowhere ? 0 : text.substr(end, 2) == "\r\n" ? end + 2 : end + 1;
}

CsvScanner::CsvScanner(std::string_view text, const CsvDialect& dialect, int64_t first_line)
    : at_(text.data()),
      end_(text.data() + text.size()),
      header_(dialect.header),
      delimiter_(dialect.delimiter),
      quote_(dialect.quote),
      keeps_spaces_(dialect.keeps_spaces),
      width_(dialect.width),
      line_(first_line) {}

bool CsvScanner::next_row() {
  constexpr char kDosEndOfFile = '\x1a';
  assert(!in_row_);
  const auto start_row = [this] {
    row_start_ = at_;
    row_line_ = line_;
    flaw_ = Flaw::None;
    in_row_ = true;
  };
  if (at_ != end_ && starts_plainly(*at_)) {
    start_row();
    return true;
  }
  while (at_ != end_) {
    const char* at = at_;
    for (;; ++at) {
      // A lone "" is how a table of one column writes a row with no value.
      if (*at == quote_ && at[1] == quote_ && (at[2] == delimiter_ || (at != at_ && is_line_end(at[2])))) {
        ++at;
      } else if (*at != delimiter_ && *at != ' ' && *at != '\t' && *at != kDosEndOfFile) {
        break;
      }
    }
    if (is_line_end(*at)) {
      end_cell(at);
      continue;
    }
    while (*at_ == ' ' && !keeps_spaces_) ++at_;
    start_row();
    if (header_.empty() || !pass_repeated_header()) return true;
  }
  return false;
}

bool CsvScanner::pass_repeated_header() {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const bool has_mark =
      *at_ == kByteOrderMark.front() && std::string_view(at_, end_).starts_with(kByteOrderMark);
  const char* start = at_ + (has_mark ? kByteOrderMark.size() : 0);
  // The first few letters are enough to tell nearly every row from the header.
  const char* letter = start + (*start == quote_ ? 1 : 0);
  const std::string& first = header_.front();
  if (first.empty() && *letter != delimiter_ && *letter != quote_) return false;
  for (const char wanted : first) {
    if (wanted == quote_ || is_line_end(wanted)) break;
    if ((*letter | 0x20) != (wanted | 0x20)) return false;
    if (++letter == end_) return false;
  }

  CsvScanner ahead = *this;
  ahead.at_ = start;
  const auto comes_next = [&](const std::string& name) {
    return ahead.in_row_ ? lower_ascii(without_spaces(ahead.next_cell())) == name : name.empty();
  };
  if (!std::ranges::all_of(header_, comes_next) || ahead.finish_row() > 0) return false;
  *this = std::move(ahead);
  return true;
}

// Whether each line of this row, up to the one that holds `end`, would be a row if quotes were plain text.
bool CsvScanner::are_whole_rows(const char* end) const {
  for (const char* line = row_start_; line <= end;) {
    const char* line_end = std::find_if(line, end_, is_line_end);
    if (line_end > line && static_cast<size_t>(std::count(line, line_end, delimiter_)) + 1 != width_)
      return false;
    line = line_end + 1;
  }
  return true;
}

size_t CsvScanner::split_row(const char* origin, uint32_t* ends, const std::vector<bool>& checked) {
  const scan::PlainRow plain =
      delimiter_ == ' ' ? scan::PlainRow::No
                        : scan::split_plain_row(at_, end_, {delimiter_, quote_.value_or('\n'), width_},
                                                static_cast<uint32_t>(at_ - origin), ends);
  // Between tabs, a row of several lines may have swallowed others.
  if (plain == scan::PlainRow::OnOneLine || (plain == scan::PlainRow::OnSeveralLines && delimiter_ != '\t')) {
    const char* end = origin + ends[width_ - 1] - 1;
    if (plain == scan::PlainRow::OnSeveralLines) line_ += count_line_ends({at_, end}, LineEnds::Any);
    end_cell(end);
    return width_;
  }
  size_t cells = 0;
  for (; cells < width_ && in_row_; ++cells) {
    const Flaw before = flaw_;
    next_cell();
    if (flaw_ == Flaw::TextAfterQuote && !checked[cells]) flaw_ = before;
    ends[cells] = static_cast<uint32_t>(after_cell_ - origin);
  }
  return cells + finish_row();
}

CsvScanner::Rows CsvScanner::split_rows(const char* origin, int64_t most, uint32_t* bounds) {
  const bool has_returns = std::string_view(at_, end_).ends_with("\r\n");
  Rows rows{0, width_ + (has_returns ? 1 : 0)};
  if (delimiter_ == ' ') return rows;
  bounds[0] = static_cast<uint32_t>(at_ - origin);
  const int64_t split = scan::split_plain_rows({at_, end_}, {delimiter_, quote_.value_or('\n'), width_},
                                               has_returns, most, bounds[0], bounds + 1);
  const int64_t first_line = line_;
  for (; rows.count < split; ++rows.count) {
    const char* start = origin + bounds[rows.count * rows.stride];
    if (starts_plainly(*start)) continue;
    at_ = start;
    in_row_ = false;
    if (!next_row() || at_ != start) break;
  }
  at_ = origin + bounds[rows.count * rows.stride];
  line_ = first_line + rows.count;
  in_row_ = false;
  return rows;
}

std::string_view CsvScanner::cell_at(const char* at) {
  while (*at == ' ' && !keeps_spaces_) ++at;
  row_start_ = at_ = at;
  return next_cell();
}

// Finds it for the usual cell, which is on one line and has nothing after it. Null for any other.
const char* CsvScanner::simple_closing_quote(bool& has_quotes) const {
  const char quote = *at_;
  const char* at = next_of(quote, at_ + 1);
  for (; *at == quote && at[1] == quote; has_quotes = true) at = next_of(quote, at + 2);
  return *at == quote && (at[1] == delimiter_ || is_line_end(at[1])) ? at : nullptr;
}

std::string_view CsvScanner::unescaped(std::string_view cell) {
  constexpr size_t kPadding = 64;
  if (unescaped_.size() < cell.size() + kPadding) unescaped_.resize(cell.size() + kPadding);
  return {unescaped_.data(), scan::undouble(cell, quote_.value_or('"'), unescaped_.data())};
}

std::string_view CsvScanner::next_quoted_cell() {
  if (bool has_quotes = false; const char* closing = simple_closing_quote(has_quotes)) {
    const std::string_view cell(at_ + 1, closing);
    end_cell(closing + 1);
    return has_quotes ? unescaped(cell) : cell;
  }
  const std::string_view rest(at_, end_);
  const size_t closing = closing_quote(rest, 0, delimiter_);
  if (closing == kNowhere || closing == kUnpaired) {
    flaw_ = Flaw::UnclosedQuote;
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    end_cell(line.data() + line.size());
    return line;
  }
  std::string_view cell = rest.substr(1, closing - 1);
  if (cell.find('\n') != kNowhere || cell.find('\r') != kNowhere) {
    line_ += count_line_ends(cell, LineEnds::Any);
    // Files with tabs are often written with no thought of quotes, so that two stray ones pair up.
    if (delimiter_ == '\t' && width_ > 1 && flaw_ == Flaw::None && are_whole_rows(at_ + closing))
      flaw_ = Flaw::SwallowedRows;
  }
  if (cell.find(*at_) != kNowhere) cell = unescaped(cell);
  const char* after = at_ + closing + 1;
  while (*after == ' ' && delimiter_ != ' ') ++after;
  const char* end = end_of_unquoted(after);
  if (end != after) flaw_ = std::max(flaw_, Flaw::TextAfterQuote);
  end_cell(end);
  return cell;
}

size_t CsvScanner::finish_row() {
  size_t filled = 0;
  for (size_t cells = 1; in_row_; ++cells) {
    if (!without_spaces(next_cell()).empty()) filled = cells;
  }
  return filled;
}

}  // namespace headrace
