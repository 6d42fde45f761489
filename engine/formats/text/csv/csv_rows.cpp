#include "formats/text/csv/csv_rows.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "formats/text/csv/csv_grid.h"
#include "formats/text/json_line.h"
#include "formats/typed_fields.h"

namespace headrace {
namespace {

std::string shown(char delimiter) { return delimiter == '\t' ? "tabs" : excerpt({&delimiter, 1}); }

std::vector<bool> columns_read(const CsvLayout& layout) {
  std::vector<bool> read(layout.field_of_column.size());
  std::transform(layout.field_of_column.begin(), layout.field_of_column.end(), read.begin(),
                 [](int field) { return field >= 0; });
  return read;
}

class BlockParser {
 public:
  BlockParser(const TextBlock& block, const CsvLayout& layout, const SignaturePtr& signature,
              std::span<const CsvField> fields, const CsvOptions& options)
      : block_(block),
        layout_(layout),
        fields_(fields),
        options_(options),
        grid_(block, layout.dialect, columns_read(layout)),
        rows_{signature} {
    outputs_.reserve(fields.size());
    for (const Field& field : *signature) outputs_.push_back({unfilled(field.type.dtype, grid_.most_rows())});
    const auto is_text = [](const Field& field) { return field.type.dtype == DType::Bytes; };
    all_utf8_ = std::ranges::none_of(*signature, is_text) || options.text.encoding == kUndecoded ||
                is_utf8(block.text.view());
  }

  std::vector<Chunk> parse() {
    for (; grid_.advance(); rows_.size += grid_.rows()) {
      for (const CsvGrid::Misshapen& row : grid_.misshapen())
        bad_.try_emplace(row.line, BadRecord{rows_.size + row.after, row.line, why_misshapen(row)});
      for (size_t column = 0; column < layout_.field_of_column.size(); ++column) {
        if (const int field = layout_.field_of_column[column]; field >= 0)
          read_column(grid_.column(column), field);
      }
      for (const int field : layout_.absent_fields) {
        for (int64_t row = 0; row < grid_.rows(); ++row) store(field, row, {});
      }
      add_origins();
    }
    rows_.columns.reserve(outputs_.size());
    for (const Output& output : outputs_) {
      rows_.columns.emplace_back(output.values.rows(0, rows_.size));
      if (output.has_long_text) rows_.columns.back().dense().keep_contents();
    }
    std::vector<BadRecord> bad;
    bad.reserve(bad_.size());
    for (auto& [line, record] : bad_) bad.push_back(std::move(record));
    return with_bad_records(std::move(rows_), bad, block_.names);
  }

 private:
  struct Output {
    Tensor values;
    BytesArena arena = BytesArena();  // text is copied, so that no element keeps its whole block alive
    bool has_long_text = false;
  };
  void read_column(CsvGrid::Cells cells, int field) {
    const DType dtype = outputs_[field].values.dtype();
    if (dtype == DType::Bytes && all_utf8_ && !options_.missing && !fields_[field].fallback)
      return read_texts(cells, outputs_[field]);
    if (plain_is_number_) {
      if (dtype == DType::Int64) return read_numbers<int64_t>(cells, field);
      if (dtype == DType::Int32) return read_numbers<int32_t>(cells, field);
      if (dtype == DType::UInt8) return read_numbers<uint8_t>(cells, field);
      if (dtype == DType::Float32) return read_numbers<float>(cells, field);
      if (dtype == DType::Float64) return read_numbers<double>(cells, field);
    }
    for (int64_t row = 0; row < grid_.rows(); ++row) store(field, row, grid_.value_of(cells[row]));
  }

  void read_texts(CsvGrid::Cells cells, Output& output) {
    BytesView* out = output.values.values<BytesView>().data() + rows_.size;
    const CsvGrid::Edges edges = grid_.edges();  // a copy stays in registers
    for (int64_t row = 0, end = grid_.rows(); row < end; ++row) {
      std::string_view text = cells[row];
      if (!edges.is_bare(text)) text = grid_.value_of(text);
      if (text.size() <= BytesView::kMostInline) {
        out[row] = BytesView::of_padded(text);
      } else {
        out[row] = output.arena.copy(text);
        output.has_long_text = true;
      }
    }
  }

  template <typename T>
  void read_numbers(CsvGrid::Cells cells, int field) {
    T* out = outputs_[field].values.values<T>().data() + rows_.size;
    const auto read = [ style = layout_.dialect.numbers, is_guess = fields_[field].is_guess ](
        std::string_view text, T & value) __attribute__((always_inline)) {
      PlainNumber number;
      if (!(std::is_integral_v<T> ? number.read_whole(text) : number.read(text, style)) ||
          (is_guess && number.is_code(text.data())))
        return false;
      std::conditional_t<std::is_integral_v<T>, int64_t, T> wide = 0;
      const bool is_exact = number.to(wide);
      value = static_cast<T>(wide);
      return is_exact && (!std::is_integral_v<T> || value == wide);
    };
    constexpr bool kIsInt64 = std::is_same_v<T, int64_t>;
    if constexpr (kIsInt64) {
      if (scan::read_short_integers(cells, grid_.rows(), out).count == grid_.rows()) return;
    }
    for (int64_t row = 0, end = grid_.rows(); row < end; ++row) {
      if ((kIsInt64 && static_cast<int64_t>(out[row]) != scan::kNotRead) || read(cells[row], out[row]))
          [[likely]]
        continue;
      const std::string_view text = grid_.value_of(cells[row]);
      if (const std::optional<Fallback>& fallback = fields_[field].fallback; text.empty() && fallback) {
        std::memcpy(&out[row], fallback->values.front().data(), sizeof(T));
      } else if (!read(text, out[row])) {
        store(field, row, text);
      }
    }
  }

  // The general case, for any type and spelling.
  [[gnu::noinline]] void store(int field, int64_t row, std::string_view cell) {
    Output& output = outputs_[field];
    const DType dtype = output.values.dtype();
    const std::optional<Fallback>& fallback = fields_[field].fallback;
    const std::string& name = (*rows_.signature)[field].name;
    std::byte* out = output.values.data() + (rows_.size + row) * size_of(dtype);
    if (dtype == DType::Bytes) {
      if (options_.is_stated_missing(cell)) cell = fallback ? fallback->values.front() : std::string_view();
      if (!all_utf8_ && !is_utf8(cell))
        refuse(row, fmt::format("{} in {} {}", excerpt(cell), name, is_not_in(block_.encoding)));
      *reinterpret_cast<BytesView*>(out) = output.arena.copy(cell);
      output.has_long_text |= cell.size() > BytesView::kMostInline;
      return;
    }
    cell = without_spaces(cell);
    if (options_.is_missing_number(cell)) {
      if (!fallback) return refuse(row, no_value(name, dtype));
      std::memcpy(out, fallback->values.front().data(), size_of(dtype));
    } else if (fields_[field].is_guess &&
               classify_number(cell, layout_.dialect.numbers) == NumberKind::Code) {
      refuse(row, fmt::format(
                      "{} in {} has digits that {} would not keep. Say in types what the column should be.",
                      excerpt(cell), name, name_of(dtype)));
    } else if (const Stored outcome = store_number(cell, layout_.dialect.numbers, dtype, out);
               outcome != Stored::Done && !bad_.contains(grid_.line_of(row))) {
      refuse(row, why_not_stored(name, cell, outcome, dtype));
    }
  }

  // The leftmost reason is kept.
  void refuse(int64_t row, std::string why) {
    const int64_t line = grid_.line_of(row);
    bad_.try_emplace(line, BadRecord{rows_.size + row, line, std::move(why), true});
  }

  void add_origins() {
    const int64_t count = grid_.rows();
    if (count > 0 && grid_.line_of(count - 1) - grid_.line_of(0) == count - 1)
      return rows_.origins.append(Origins(block_.names, grid_.line_of(0), count), 0, count);
    for (int64_t row = 0; row < count; ++row) rows_.origins.append(block_.names, grid_.line_of(row));
  }

  std::string why_not_stored(const std::string& name, std::string_view cell, Stored outcome,
                             DType dtype) const {
    const char* remedy =
        outcome != Stored::NotANumber ? "Give the column another type in types"
        : classify_number(cell, layout_.dialect.numbers) == NumberKind::OtherStyle
            ? "Set decimal to point or comma, to say how numbers are written, or give the column another "
              "type in types"
            : "If it stands for no value, list it in missing; or give the column another type in types";
    return fmt::format("{} in {} {}. {}.", excerpt(cell), name, describe(outcome, dtype), remedy);
  }

  std::string why_misshapen(const CsvGrid::Misshapen& row) const {
    const size_t width = layout_.dialect.width;
    if (row.flaw == CsvScanner::Flaw::None) {
      return fmt::format(
          "the row {} has {} between {}, but the table has {}. {}", excerpt(row.text),
          count_of(static_cast<int64_t>(row.cells), "cell"), shown(layout_.dialect.delimiter),
          count_of(static_cast<int64_t>(width), "column"),
          row.cells > width
              ? "Put a value that holds the delimiter in quotes, or set delimiter or header_line."
              : "Complete it, or remove it.");
    }
    return fmt::format(
        "in the row {}, {}. Double a quote within quotes or, if quotes are plain text here, set quote: none.",
        excerpt(row.text),
        row.flaw == CsvScanner::Flaw::UnclosedQuote   ? "a quote never closes"
        : row.flaw == CsvScanner::Flaw::SwallowedRows ? "a quote would swallow the rows below it"
                                                      : "text follows a closing quote");
  }

  const TextBlock& block_;
  const CsvLayout& layout_;
  std::span<const CsvField> fields_;
  const CsvOptions& options_;
  bool plain_is_number_ = !options_.has_numeric_missing();
  bool all_utf8_;
  CsvGrid grid_;
  Chunk rows_;
  std::vector<Output> outputs_;
  std::map<int64_t, BadRecord> bad_;  // by line
};

}  // namespace

std::vector<Chunk> parse_csv_block(const TextBlock& block, const CsvLayout& layout,
                                   const SignaturePtr& signature, std::span<const CsvField> fields,
                                   const CsvOptions& options) {
  return BlockParser(block, layout, signature, fields, options).parse();
}

}  // namespace headrace
