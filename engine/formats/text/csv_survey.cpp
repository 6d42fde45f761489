#include "formats/text/csv_survey.h"

#include <mutex>
#include <numeric>

#include "core/text.h"
#include "formats/text/columns.h"

namespace headrace {
namespace {

constexpr size_t kMissing = CsvColumnSurvey::kKinds;

// Once a block's column has this many more words than four for each number, its rest is taken for text
// unseen.
constexpr uint32_t kWordsThatSettle = 64;

// What one column of one block holds. The extra kind is kMissing.
struct BlockSummary {
  struct First {
    const char* cell;
    int64_t line;
  };
  std::array<uint32_t, kMissing + 1> counts{};
  bool is_wide = false;
  bool has_signs = false;
  std::array<First, kMissing + 1> first{};
  First own_name{};
};

// Sorts the cells of one block into kinds.
class BlockSurveyor {
 public:
  BlockSurveyor(const TextBlock& block, const CsvDialect& dialect, const CsvOptions& options,
                std::string_view first_name)
      : tallies(dialect.width),
        options_(options),
        style_(dialect.numbers),
        first_name_(first_name),
        scanner_(block.text.view(), dialect, block.first_line),
        row_(dialect.width),
        end_line_(block.first_line + block.lines) {
    for (; scanner_.next_row(); ++rows) {
      // A malformed row is ignored, because its cells may be in the wrong columns. It fails when it is read.
      if (read_row()) count_row();
    }
  }

  std::vector<BlockSummary> tallies;
  int64_t rows = 0;

 private:
  struct Cell {
    const char* start = nullptr;
    uint8_t kind = static_cast<uint8_t>(NumberKind::Text);
    bool is_wide = false;
    bool is_signed = false;
    bool was_wide = false;  // in an earlier row
    uint32_t settled = 0;   // how many columns in a row, from this one on, are known to be text
  };

  bool read_row() {
    const size_t width = row_.size();
    size_t column = 0;
    const auto take = [&](size_t index, const PlainNumber& number, const char* start) {
      Cell& cell = row_[column + index];
      if (cell.settled > 0) return false;
      const NumberKind kind = classify_number(number, start, style_);
      cell.start = start;
      cell.kind = static_cast<uint8_t>(kind);
      cell.is_wide = cell.was_wide || !number.fits_float32({start, number.end}, style_);
      cell.is_signed = number.negative && kind == NumberKind::Integer;
      return true;
    };
    while (column < width && scanner_.in_row()) {
      if (row_[column].settled > 0) {
        column += scanner_.skip_cells(row_[column].settled);
        continue;
      }
      if (plain_is_number_) column += scanner_.take_plain_cells(width - column, take);
      if (column < width && scanner_.in_row() && row_[column].settled == 0) read_cell(column++);
    }
    return (!scanner_.in_row() || scanner_.finish_row() == 0) && column == width &&
           scanner_.flaw() <= CsvScanner::Flaw::TextAfterQuote;
  }

  void read_cell(size_t column) {
    Cell& cell = row_[column] = {.start = scanner_.position(), .was_wide = row_[column].was_wide};
    const std::string_view text = without_spaces(scanner_.next_cell());
    if (row_.size() == 1 && text == first_name_ && tallies[0].own_name.cell == nullptr)
      tallies[0].own_name = {cell.start, scanner_.row_line()};
    if (options_.is_missing_number(text)) {
      cell.kind = kMissing;
      return;
    }
    const NumberKind kind = classify_number(text, style_);
    cell.kind = static_cast<uint8_t>(kind);
    cell.is_wide = kind < NumberKind::Code && (cell.was_wide || !survives_float32(text, style_));
    cell.is_signed = kind == NumberKind::Integer && !is_digit(text.front());
  }

  void count_row() {
    constexpr auto kText = static_cast<size_t>(NumberKind::Text);
    ++counted_;
    for (size_t column = 0; column < row_.size();) {
      Cell& cell = row_[column];
      if (cell.settled > 0) {
        column += cell.settled;
        continue;
      }
      BlockSummary& tally = tallies[column++];
      if (tally.counts[cell.kind]++ == 0) tally.first[cell.kind] = {cell.start, scanner_.row_line()};
      cell.was_wide = tally.is_wide |= cell.is_wide;
      tally.has_signs |= cell.is_signed;
      if (cell.kind == kText &&
          5 * tally.counts[kText] >= 4 * (counted_ - tally.counts[kMissing]) + kWordsThatSettle)
        settle(column - 1);
    }
  }

  // The rows to come are counted at once, so that the share of words stays about right.
  void settle(size_t column) {
    tallies[column].counts[static_cast<size_t>(NumberKind::Text)] +=
        std::max<int64_t>(end_line_ - scanner_.line(), 0);
    row_[column].settled = 1 + (column + 1 < row_.size() ? row_[column + 1].settled : 0);
    for (; column > 0 && row_[column - 1].settled > 0; --column)
      row_[column - 1].settled = 1 + row_[column].settled;
  }

  const CsvOptions& options_;
  bool plain_is_number_ = !options_.has_numeric_missing();
  NumberStyle style_;
  std::string_view first_name_;
  CsvScanner scanner_;
  std::vector<Cell> row_;
  int64_t end_line_;
  uint32_t counted_ = 0;
};

class CsvSurveyor {
 public:
  CsvSurveyor(const TableFiles& files, const CsvOptions& options, const std::vector<std::string>& names,
              CsvSurvey& survey)
      : options_(options), names_(names), numbers_(files), survey_(survey) {}

  std::unique_ptr<TextFile> open(const std::string& path) {
    CsvFile file = open_csv(path, options_);
    std::vector<int> sources;
    sources.reserve(names_.size());
    const NameIndex in_file(file.names);
    for (const std::string& name : names_) sources.push_back(in_file.find(name));
    file.rows->parse_by([this, dialect = file.dialect, sources = std::move(sources),
                         number = numbers_.of(path)](const TextBlock& block) {
      const BlockSurveyor found(block, dialect, options_, names_.front());
      const std::lock_guard lock(mutex_);
      survey_.records += found.rows;
      for (size_t column = 0; column < sources.size(); ++column) {
        if (sources[column] >= 0)
          merge(found.tallies[sources[column]], block, dialect, number, survey_.by_column[column]);
      }
      return std::vector<Chunk>();
    });
    return std::move(file.rows);
  }

 private:
  static void merge(const BlockSummary& tally, const TextBlock& block, const CsvDialect& dialect, size_t file,
                    CsvColumnSurvey& column) {
    const auto keep_earlier = [&](Occurrence& kept, const BlockSummary::First& seen) {
      if (seen.cell == nullptr || !Occurrence{file, seen.line}.is_before(kept)) return;
      const std::string_view text = block.text.view();
      kept = {file, seen.line,
              excerpt(CsvScanner(text.substr(seen.cell - text.data()), dialect).next_cell())};
    };
    for (size_t kind = 0; kind < kMissing; ++kind) {
      column.counts[kind] += tally.counts[kind];
      keep_earlier(column.first[kind], tally.first[kind]);
    }
    keep_earlier(column.own_name, tally.own_name);
    column.is_wide |= tally.is_wide;
    column.has_signs |= tally.has_signs;
  }

  const CsvOptions& options_;
  const std::vector<std::string>& names_;
  FileNumbers numbers_;
  std::mutex mutex_;
  CsvSurvey& survey_;
};

std::string method_of(const CsvOptions& options, const std::vector<std::string>& names) {
  return fmt::format("csv {} {} {} {} {} {} {}\n{}\n\n{}\n\n{}", options.text.encoding,
                     options.text.block_bytes, options.delimiter.value_or('0'), options.quote.value_or('0'),
                     options.numbers ? static_cast<int>(*options.numbers) : -1,
                     options.header_line.value_or(0), options.missing.has_value(), join(options.names, "\n"),
                     options.missing ? join(*options.missing, "\n") : "", join(names, "\n"));
}

}  // namespace

int64_t CsvColumnSurvey::numbers() const {
  return std::accumulate(counts.begin(), counts.begin() + static_cast<int>(NumberKind::Code), int64_t{0});
}

int64_t CsvColumnSurvey::values() const { return std::accumulate(counts.begin(), counts.end(), int64_t{0}); }

bool CsvColumnSurvey::looks_like_phone_numbers() const {
  const int64_t dialled = count(NumberKind::PhoneLike);
  return dialled > 0 && !has_signs && dialled + count(NumberKind::Integer) == numbers();
}

std::optional<DType> CsvColumnSurvey::dtype() const {
  if (values() == 0) return std::nullopt;
  if (numbers() < values() || looks_like_phone_numbers()) return DType::Bytes;
  return count(NumberKind::Integer) + count(NumberKind::PhoneLike) == values() ? DType::Int64
                                                                               : DType::Float32;
}

std::shared_ptr<const CsvSurvey> survey_csv(const TableFiles& files, const CsvOptions& options,
                                            const std::vector<std::string>& names) {
  return std::static_pointer_cast<const CsvSurvey>(remembered_survey(files, method_of(options, names), [&] {
    auto survey = std::make_shared<CsvSurvey>();
    survey->by_column.resize(names.size());
    CsvSurveyor surveyor(files, options, names, *survey);
    run_survey(
        files, [&](const std::string& path) { return surveyor.open(path); }, *survey);
    return survey;
  }));
}

}  // namespace headrace
