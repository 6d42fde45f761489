#include "formats/text/csv_survey.h"

#include <charconv>
#include <mutex>
#include <numeric>

#include "core/text.h"
#include "formats/text/columns.h"

namespace headrace {
namespace {

constexpr size_t kMissing = CsvColumnSurvey::kKinds;

// What one column of one block holds. The extra kind is kMissing.
struct BlockSummary {
  struct First {
    const char* cell;
    int64_t line;
  };
  std::array<uint32_t, kMissing + 1> counts{};
  std::array<First, kMissing + 1> first{};
  First rounded{};
  First own_name{};
  bool has_signs = false;
};

bool is_signed(const char* cell, size_t kind) {
  const char first = cell[*cell == '"' ? 1 : 0];
  return (first == '-' || first == '+') && kind == static_cast<size_t>(NumberKind::Integer);
}

// Up to seven digits always fit, which decides nearly every cell quickly.
bool is_rounded_by_float32(const char* cell) {
  constexpr uint64_t kEach = 0x0101010101010101;
  if (*cell == '"') ++cell;
  if (*cell == '-') ++cell;
  uint64_t word = 0;
  std::memcpy(&word, cell, sizeof word);
  if ((word & (kEach * 0xf0)) != kEach * '0') return false;
  constexpr size_t kLongest = 20;
  int64_t whole = 0;
  std::from_chars(cell, cell + kLongest, whole);
  return is_too_long_for_float32(static_cast<double>(whole));
}

class CsvSurveyor : public RecordFormat {
 public:
  CsvSurveyor(const TableFiles& files, const CsvOptions& options, const std::vector<std::string>& names,
              CsvSurvey& survey)
      : options_(options), names_(names), numbers_(files), survey_(survey) {}

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    CsvFile file = open_csv(path, options_);
    std::vector<int> sources;
    sources.reserve(names_.size());
    const NameIndex in_file(file.names);
    for (const std::string& name : names_) sources.push_back(in_file.find(name));
    file.rows->parse_by([this, dialect = file.dialect, width = file.names.size(),
                         sources = std::move(sources), number = numbers_.of(path)](const TextBlock& block) {
      std::vector<BlockSummary> tallies(width);
      const int64_t rows = tally(block, dialect, tallies);
      const std::lock_guard lock(mutex_);
      survey_.records += rows;
      for (size_t column = 0; column < sources.size(); ++column) {
        if (sources[column] >= 0)
          merge(tallies[sources[column]], block, dialect, number, survey_.by_column[column]);
      }
      return std::vector<Chunk>();
    });
    return std::move(file.rows);
  }

 private:
  int64_t tally(const TextBlock& block, const CsvDialect& dialect, std::span<BlockSummary> tallies) const {
    const bool plain_is_number = !options_.has_numeric_missing();
    std::vector<std::pair<const char*, size_t>> row(tallies.size());
    CsvScanner scanner(block.text.view(), dialect, block.first_line);
    int64_t rows = 0;
    for (; scanner.next_row(); ++rows) {
      size_t cells = 0;
      const auto take = [&](size_t index, const PlainNumber& number, const char* start) {
        row[cells + index] = {start, static_cast<size_t>(classify_number(number, start, dialect.numbers))};
        return true;
      };
      while (cells < row.size() && scanner.in_row()) {
        if (plain_is_number) cells += scanner.take_plain_cells(row.size() - cells, take);
        if (cells == row.size() || !scanner.in_row()) break;
        const char* start = scanner.position();
        const std::string_view cell = scanner.next_cell();
        if (row.size() == 1 && cell == names_.front() && tallies[0].own_name.cell == nullptr)
          tallies[0].own_name = {start, scanner.row_line()};
        row[cells++] = {start, options_.is_missing_number(cell)
                                   ? kMissing
                                   : static_cast<size_t>(classify_number(cell, dialect.numbers))};
      }
      // A malformed row is ignored, because its cells may be in the wrong columns. It fails when it is read.
      if (scanner.finish_row() > 0 || cells < row.size() || scanner.flaw() != CsvScanner::Flaw::None)
        continue;
      for (size_t column = 0; column < cells; ++column) {
        const auto [start, kind] = row[column];
        if (tallies[column].counts[kind]++ == 0) tallies[column].first[kind] = {start, scanner.row_line()};
        if (kind != kMissing && tallies[column].rounded.cell == nullptr && is_rounded_by_float32(start))
          tallies[column].rounded = {start, scanner.row_line()};
        tallies[column].has_signs |= is_signed(start, kind);
      }
    }
    return rows;
  }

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
    keep_earlier(column.rounded, tally.rounded);
    keep_earlier(column.own_name, tally.own_name);
    column.has_signs |= tally.has_signs;
  }

  const CsvOptions& options_;
  const std::vector<std::string>& names_;
  FileNumbers numbers_;
  mutable std::mutex mutex_;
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
    survey->complete = files.scan(std::make_shared<CsvSurveyor>(files, options, names, *survey));
    return survey;
  }));
}

}  // namespace headrace
