#include "formats/text/csv/csv_survey.h"

#include <limits>
#include <mutex>
#include <numeric>

#include "core/text.h"
#include "formats/text/columns.h"
#include "formats/text/csv/csv_grid.h"

namespace headrace {
namespace {

constexpr uint64_t kExactInFloat32 = uint64_t{1} << std::numeric_limits<float>::digits;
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
  bool is_settled = false;  // as text
  bool has_few_integers = false;
  std::array<First, kMissing + 1> first{};
  First own_name{};
};

// Sorts the cells of one block into kinds. A misshapen row is ignored, and fails when it is read.
class BlockSurveyor {
 public:
  BlockSurveyor(const TextBlock& block, const CsvDialect& dialect, const CsvOptions& options,
                std::string_view first_name)
      : tallies(dialect.width),
        options_(options),
        style_(dialect.numbers),
        first_name_(first_name),
        grid_(block, dialect, std::vector<bool>(dialect.width)),
        end_line_(block.first_line + block.lines) {
    for (; grid_.advance(); counted_ += grid_.rows()) {
      rows += grid_.rows() + std::ssize(grid_.misshapen());
      for (size_t column = 0; column < tallies.size(); ++column) count(grid_.column(column), tallies[column]);
    }
  }

  std::vector<BlockSummary> tallies;
  int64_t rows = 0;

 private:
  void count(CsvGrid::Cells cells, BlockSummary& tally) {
    if (count_mostly_integers(cells, tally)) return;
    for (int64_t row = 0; row < grid_.rows() && !tally.is_settled;) {
      const size_t kind = count_one(cells, row++, tally);
      if (kind == static_cast<size_t>(NumberKind::Text)) {
        settle_if_text(row, tally);
      } else if (kind < kMissing && plain_is_number_) {
        const int64_t end = kind == static_cast<size_t>(NumberKind::Integer)
                                ? pass_integers(cells, row, tally)
                                : pass_numbers(cells, row, static_cast<NumberKind>(kind), tally);
        tally.counts[kind] += end - std::exchange(row, end);
      }
    }
  }

  size_t count_one(CsvGrid::Cells cells, int64_t row, BlockSummary& tally) {
    const size_t kind =
        cells[row].empty() && tallies.size() > 1 ? kMissing : kind_of(cells[row], grid_.line_of(row), tally);
    ++tally.counts[kind];
    if (tally.first[kind].cell == nullptr) tally.first[kind] = {cells[row].data(), grid_.line_of(row)};
    return kind;
  }

  // The short cut for a column of short integers, perhaps with gaps. Returns whether it counted the rows.
  bool count_mostly_integers(CsvGrid::Cells cells, BlockSummary& tally) {
    if (!plain_is_number_ || grid_.rows() == 0 || tally.has_few_integers) return false;
    std::array<int64_t, CsvGrid::kRowsAtOnce> values;
    const scan::IntegersRead read = scan::read_short_integers(cells, grid_.rows(), values.data());
    tally.has_few_integers = read.count <= grid_.rows() / 4;
    if (tally.has_few_integers) return false;
    uint32_t& integers = tally.counts[static_cast<size_t>(NumberKind::Integer)];
    const bool may_be_wide = !tally.is_wide && read.size_bound >= kExactInFloat32;
    for (int64_t row = 0; row < grid_.rows() && (read.count < grid_.rows() || may_be_wide || integers == 0);
         ++row) {
      if (values[row] == scan::kNotRead) {
        count_one(cells, row, tally);
        continue;
      }
      BlockSummary::First& first = tally.first[static_cast<size_t>(NumberKind::Integer)];
      if (first.cell == nullptr) first = {cells[row].data(), grid_.line_of(row)};
      tally.is_wide |= static_cast<int64_t>(static_cast<float>(values[row])) != values[row];
    }
    integers += read.count;
    tally.has_signs |= read.has_negatives;
    return true;
  }

  // These two are short cuts too. They return the first row from `row` on that is not simply of the same
  // kind.
  int64_t pass_integers(CsvGrid::Cells cells, int64_t row, BlockSummary& tally) const {
    const uint64_t limit = tally.is_wide ? UINT64_MAX : kExactInFloat32;
    bool has_signs = false;
    for (const int64_t end = grid_.rows(); row < end; ++row) {
      const std::string_view cell = cells[row];
      PlainNumber number;
      if (!number.read_whole(cell) || number.digits >= limit || number.is_code(cell.data())) break;
      has_signs |= number.negative;
    }
    tally.has_signs |= has_signs;
    return row;
  }

  int64_t pass_numbers(CsvGrid::Cells cells, int64_t row, NumberKind kind, const BlockSummary& tally) const {
    for (const int64_t end = grid_.rows(); row < end; ++row) {
      const std::string_view cell = cells[row];
      PlainNumber number;
      if (!number.read(cell, style_) || classify_number(number, cell.data(), style_) != kind ||
          !(tally.is_wide || number.fits_float32(cell, style_)))
        break;
    }
    return row;
  }

  size_t kind_of(std::string_view cell, int64_t line, BlockSummary& tally) {
    const std::string_view text = without_spaces(grid_.value_of(cell));
    if (tallies.size() == 1 && text == first_name_ && tally.own_name.cell == nullptr)
      tally.own_name = {cell.data(), line};
    if (options_.is_missing_number(text)) return kMissing;
    PlainNumber number;
    const bool is_plain = number.read(text, style_);
    const NumberKind kind =
        is_plain ? classify_number(number, text.data(), style_) : classify_number(text, style_);
    if (kind < NumberKind::Code && !tally.is_wide)
      tally.is_wide = !(is_plain ? number.fits_float32(text, style_) : survives_float32(text, style_));
    tally.has_signs |= kind == NumberKind::Integer && !is_digit(text.front());
    return static_cast<size_t>(kind);
  }

  // The rows to come are counted at once, so that the share of words stays about right.
  void settle_if_text(int64_t rows_seen, BlockSummary& tally) const {
    uint32_t& words = tally.counts[static_cast<size_t>(NumberKind::Text)];
    tally.is_settled =
        5 * int64_t{words} >= 4 * (counted_ + rows_seen - tally.counts[kMissing]) + kWordsThatSettle;
    if (tally.is_settled) words += std::max<int64_t>(end_line_ - grid_.line_of(rows_seen - 1) - 1, 0);
  }

  const CsvOptions& options_;
  bool plain_is_number_ = !options_.has_numeric_missing();
  NumberStyle style_;
  std::string_view first_name_;
  CsvGrid grid_;
  int64_t end_line_;
  int64_t counted_ = 0;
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
      kept = {file, seen.line, excerpt(CsvScanner(block.text.view(), dialect).cell_at(seen.cell))};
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
