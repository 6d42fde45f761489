#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "formats/text/csv_survey.h"
#include "formats/text/json_line.h"
#include "formats/text/text_formats.h"
#include "io/access_observer.h"

namespace headrace {
namespace {

struct CsvField {
  std::string column;  // as the first file spells it
  std::optional<Fallback> fallback;
  bool may_be_absent;
  bool is_guess = false;  // its type comes from a sample
  std::string refusal;    // why it cannot be read, if so
};

// How one file's cells go into the fields.
struct CsvLayout {
  CsvDialect dialect;
  std::vector<int> field_of_column;  // -1 for one that is not read
  std::vector<int> absent_fields;
};

std::string shown(char delimiter) { return delimiter == '\t' ? "tabs" : excerpt({&delimiter, 1}); }

// Parses one block.
class RowParser {
 public:
  RowParser(const SignaturePtr& signature, std::span<const CsvField> fields, const CsvOptions& options,
            const CsvLayout& layout, const TextBlock& block)
      : fields_(fields),
        options_(options),
        layout_(layout),
        block_(block),
        scanner_(block.text.view(), layout.dialect, block.first_line),
        good_{signature} {
    // This bounds the rows: a good one has at least a byte for each column, and a bad one is overwritten.
    const int64_t most_rows =
        std::min(block.lines, std::ssize(block.text.view()) / std::ssize(layout.field_of_column) + 1);
    const bool plain_is_number = !options.has_numeric_missing();
    outputs_.reserve(fields.size());
    for (const Field& field : *signature) {
      const DType dtype = field.type.dtype;
      outputs_.push_back({dtype, dtype == DType::Bytes ? Tensor() : Tensor::empty(dtype, {most_rows}),
                          ColumnBuilder(dtype)});
      if (dtype == DType::Bytes) texts_.push_back(&outputs_.back().text);
    }
    for (const int field : layout.field_of_column) {
      const DType dtype = field >= 0 ? outputs_[field].dtype : DType::Bytes;
      const bool quick =
          plain_is_number && (dtype == DType::Float32 || dtype == DType::Int64 || dtype == DType::Float64);
      cells_.push_back({field, quick ? dtype : DType::Bytes, field >= 0 && fields[field].is_guess,
                        quick ? outputs_[field].numbers.data() : nullptr});
    }
    all_utf8_ = texts_.empty() || options.text.encoding == kUndecoded || is_utf8(block.text.view());
    size_t unread = 0;
    for (Cell& cell : cells_ | std::views::reverse) {
      cell.unread = unread = cell.field < 0 ? unread + 1 : 0;
      if (cell.field >= 0 && outputs_[cell.field].dtype == DType::Bytes && all_utf8_ && !options.missing &&
          !fields[cell.field].fallback)
        cell.text = &outputs_[cell.field].text;
    }
  }

  std::vector<Chunk> parse() {
    std::vector<BadRecord> bad;
    while (scanner_.next_row()) {
      read_row();
      if (why_bad_.empty()) {
        for (ColumnBuilder* text : texts_) text->keep_record();
        good_.origins.append(block_.names, scanner_.row_line());
        ++good_.size;
      } else {
        for (ColumnBuilder* text : texts_) text->drop_record();
        bad.push_back({good_.size, scanner_.row_line(), std::exchange(why_bad_, {})});
      }
    }
    good_.columns.reserve(outputs_.size());
    for (const Output& output : outputs_)
      good_.columns.push_back(output.dtype == DType::Bytes ? output.text.finish()
                                                           : Column(output.numbers.rows(0, good_.size)));
    return with_bad_records(good_, bad, block_.names);
  }

 private:
  struct Output {
    DType dtype;
    Tensor numbers;
    ColumnBuilder text;
  };
  // What the innermost loop needs for one column, packed together for speed.
  struct Cell {
    int field;
    DType quick_type;  // DType::Bytes if there is no fast path
    bool is_guess;
    std::byte* numbers;
    ColumnBuilder* text = nullptr;  // if its cells need no check
    size_t unread = 0;              // how many columns in a row, from this one on, are not read
  };

  void read_row() {
    const char* start = scanner_.position();
    size_t cells = 0;
    while (cells < cells_.size() && scanner_.in_row()) {
      if (cells_[cells].quick_type != DType::Bytes) {
        cells += read_plain_cells(std::span(cells_).subspan(cells));
        if (cells == cells_.size() || !scanner_.in_row()) break;
      }
      if (const Cell& cell = cells_[cells]; cell.text != nullptr) {
        cell.text->add(scanner_.next_cell());
        ++cells;
      } else if (cell.field >= 0 && why_bad_.empty()) {
        store(cell.field, scanner_.next_cell());
        ++cells;
      } else {
        cells += scanner_.skip_cells(std::max<size_t>(cell.unread, 1));
      }
    }
    if (scanner_.in_row()) cells += scanner_.finish_row();
    for (const int field : layout_.absent_fields) store(field, {});
    if (cells != cells_.size() || scanner_.flaw() != CsvScanner::Flaw::None)
      why_bad_ = why_misshapen(start, cells);
  }

  [[gnu::noinline]] size_t read_plain_cells(std::span<const Cell> cells) {
    return scanner_.take_plain_cells(
        cells.size(), [cells, row = good_.size](size_t index, const PlainNumber& number, const char* start) {
          const Cell& cell = cells[index];
          if (cell.is_guess && number.is_code(start)) return false;
          if (cell.quick_type == DType::Float32)
            return number.to(reinterpret_cast<float*>(cell.numbers)[row]);
          if (cell.quick_type == DType::Int64)
            return number.to(reinterpret_cast<int64_t*>(cell.numbers)[row]);
          return cell.quick_type == DType::Float64 && number.to(reinterpret_cast<double*>(cell.numbers)[row]);
        });
  }

  void store(int field, std::string_view cell) {
    Output& output = outputs_[field];
    const std::optional<Fallback>& fallback = fields_[field].fallback;
    const std::string& name = (*good_.signature)[field].name;
    if (output.dtype == DType::Bytes) {
      if (options_.is_stated_missing(cell)) cell = fallback ? fallback->values.front() : std::string_view();
      if (!all_utf8_ && !is_utf8(cell))
        why_bad_ = fmt::format("{} in {} {}", excerpt(cell), name, is_not_in(block_.encoding));
      return output.text.add(cell);
    }
    const size_t size = size_of(output.dtype);
    std::byte* out = output.numbers.data() + good_.size * size;
    cell = without_spaces(cell);
    if (fields_[field].is_guess && !options_.is_missing_number(cell) &&
        classify_number(cell, layout_.dialect.numbers) == NumberKind::Code) {
      why_bad_ =
          fmt::format("{} in {} has digits that {} would not keep. Say in types what the column should be.",
                      excerpt(cell), name, name_of(output.dtype));
    } else if (!options_.is_missing_number(cell)) {
      const Stored outcome = store_number(cell, layout_.dialect.numbers, output.dtype, out);
      if (outcome != Stored::Done) why_bad_ = why_not_stored(name, cell, outcome, output.dtype);
    } else if (fallback) {
      std::memcpy(out, fallback->values.front().data(), size);
    } else {
      why_bad_ = no_value(name, output.dtype);
    }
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

  std::string why_misshapen(const char* start, size_t cells) const {
    std::string_view row(start, scanner_.position());
    while (is_line_end(row.back())) row.remove_suffix(1);
    if (scanner_.flaw() == CsvScanner::Flaw::None) {
      return fmt::format(
          "the row {} has {} between {}, but the table has {}. {}", excerpt(row),
          count_of(static_cast<int64_t>(cells), "cell"), shown(layout_.dialect.delimiter),
          count_of(std::ssize(cells_), "column"),
          cells > cells_.size()
              ? "Put a value that holds the delimiter in quotes, or set delimiter or header_line."
              : "Complete it, or remove it.");
    }
    return fmt::format(
        "in the row {}, {}. Double a quote within quotes or, if quotes are plain text here, set quote: none.",
        excerpt(row),
        scanner_.flaw() == CsvScanner::Flaw::UnclosedQuote   ? "a quote never closes"
        : scanner_.flaw() == CsvScanner::Flaw::SwallowedRows ? "a quote would swallow the rows below it"
                                                             : "text follows a closing quote");
  }

  std::span<const CsvField> fields_;
  const CsvOptions& options_;
  const CsvLayout& layout_;
  const TextBlock& block_;
  CsvScanner scanner_;
  Chunk good_;
  std::vector<Output> outputs_;
  std::vector<ColumnBuilder*> texts_;
  std::vector<Cell> cells_;
  bool all_utf8_;
  std::string why_bad_;
};

class CsvFormat : public RecordFormat {
 public:
  explicit CsvFormat(CsvOptions options) : options_(std::move(options)) {}

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    CsvFile file = open_csv(path, options_);
    if (file.names.empty()) return std::move(file.rows);
    CsvLayout layout{file.dialect, std::vector<int>(file.names.size(), -1)};
    const NameIndex in_file(file.names);
    for (int field = 0; field < std::ssize(fields); ++field) {
      if (!fields[field].refusal.empty()) throw Error(fields[field].refusal);
      const std::string& name = fields[field].column;
      const int column = in_file.find(name);
      if (column == NameIndex::kAbsent && fields[field].may_be_absent) {
        layout.absent_fields.push_back(field);
      } else if (column == NameIndex::kAbsent) {
        fail("{} has no column {}. {} Add it, leave it out with columns, or give it a value in defaults.",
             path, name, suggest_name(name, file.names));
      } else if (column < 0 || std::exchange(layout.field_of_column[column], field) >= 0) {
        fail(
            "{} does not have exactly one column called {}. Rename one of those that differ only by case or "
            "not at all.",
            path, name);
      }
    }
    const auto is_absent = [&](const std::string& name) { return in_file.find(name) == NameIndex::kAbsent; };
    if ((fields.size() > 1 || !unread_.empty()) && layout.absent_fields.size() == fields.size() &&
        std::ranges::all_of(unread_, is_absent)) {
      fail("{} has none of the columns: its header starts with {}. If it has no header, give names.", path,
           excerpt(file.names.front()));
    }
    file.rows->parse_by([this, layout = std::move(layout)](const TextBlock& block) {
      return RowParser(signature, fields, options_, layout, block).parse();
    });
    return std::move(file.rows);
  }

  std::shared_ptr<const RecordFormat> without(const std::set<std::string>& unread) const override {
    auto format = std::make_shared<CsvFormat>(options_);
    Signature kept;
    for (size_t field = 0; field < fields.size(); ++field) {
      if (unread.contains((*signature)[field].name)) {
        format->unread_.push_back(fields[field].column);
      } else {
        kept.push_back((*signature)[field]);
        format->fields.push_back(fields[field]);
      }
    }
    format->signature = make_signature(std::move(kept));
    format->count = count;
    return format;
  }

  std::vector<CsvField> fields;

 private:
  std::vector<std::string> unread_;
  CsvOptions options_;
};

// The first file that has a header gives the columns. There is none if they are all empty.
std::optional<CsvFile> first_table(const TableFiles& files, const CsvOptions& options) {
  for (const std::string& path : files.paths) {
    try {
      if (CsvFile file = open_csv(path, options, /*doubts_header=*/true); !file.names.empty()) return file;
    } catch (const Error& error) {
      if (!files.skip_errors || &path == &files.paths.back() || !is_bad_data(error.problem)) throw;
    }
  }
  return std::nullopt;
}

// Columns that are asked for by the names in the first row show that it is the header.
void require_header(const CsvFile& file, const ColumnOptions& columns) {
  const NameIndex index(file.names);
  const auto is_there = [&](const std::string& name) { return index.find(name) >= 0; };
  if (!file.data_line || std::ranges::any_of(columns.columns, is_there)) return;
  throw Error(Problem{.message = fmt::format(
                          "{0} line {1} looks like data, not a header: it starts with {2}. If the file has "
                          "no header, give names; if that is it, set header_line: {1}.",
                          file.rows->path(), *file.data_line, excerpt(file.names.front())),
                      .kind = ProblemKind::Data,
                      .parameter = "names"});
}

// A column that cannot be read fails only a run that reads it. One that skips errors reads them all.
void refuse(CsvField& field, const char* parameter, std::string why, const TableFiles& files,
            RecordFormat& format) {
  if (files.skip_errors)
    throw Error(Problem{.message = std::move(why), .kind = ProblemKind::Data, .parameter = parameter});
  add_warning(format, parameter, why);
  field.refusal = std::move(why);
}

// In a file with semicolons, 1.234 may be a little over one, or over a thousand.
void check_ambiguous_marks(CsvField& field, const CsvColumnSurvey& column, const CsvSurvey& survey,
                           const TableFiles& files, RecordFormat& format) {
  const std::string& name = field.column;
  using enum NumberKind;
  const auto first_comma = [](const CsvColumnSurvey& of) {
    return &of.sighting(of.count(Comma) > 0 ? Comma : UnsureComma);
  };
  const Occurrence* unsure = &column.sighting(UnsurePoint);
  const Occurrence* other = first_comma(column);
  for (const CsvColumnSurvey& neighbour : survey.by_column) {
    if (!unsure->exists() || other->exists() || column.count(Point) > 0) break;
    if (neighbour.dtype() == DType::Float32) other = first_comma(neighbour);
  }
  if (unsure->exists() && !other->exists() &&
      std::ranges::none_of(survey.by_column,
                           [](const CsvColumnSurvey& any) { return any.count(Point) > 0; })) {
    add_warning(
        format, "decimal",
        fmt::format("{}: the point of {} in {} is taken for a decimal mark, but may part thousands. Set "
                    "decimal to point or comma.",
                    unsure->place(files), unsure->value, name));
  }
  if (!unsure->exists() && column.count(Comma) == 0) {
    unsure = &column.sighting(UnsureComma);
    other = &column.sighting(Point);
  }
  if (!unsure->exists() || !other->exists()) return;
  refuse(field, "decimal",
         fmt::format("{}: {} in {} may have a decimal mark or a thousands mark, as {} has {}. Set decimal to "
                     "comma or point.",
                     unsure->place(files), unsure->value, name, other->place(files), other->value),
         files, format);
}

// Whether a cell's excerpt is a number with a currency or percent sign.
bool is_money_or_percent(std::string excerpt) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹", "%"}) {
    const size_t place = excerpt.find(sign);
    if (place == std::string::npos) continue;
    std::erase_if(excerpt.erase(place, sign.size()),
                  [](char letter) { return letter == '`' || letter == ' '; });
    return classify_number(excerpt, NumberStyle::Point) != NumberKind::Text;
  }
  return false;
}

// A few odd cells turn a column of numbers into text, which the user would otherwise learn much later.
void warn_if_nearly_numbers(const std::string& name, const CsvColumnSurvey& column, const TableFiles& files,
                            RecordFormat& format) {
  using enum NumberKind;
  if (column.looks_like_phone_numbers()) {
    if (column.count(Integer) <= column.count(PhoneLike)) return;
    const Occurrence& odd = column.sighting(PhoneLike);
    return add_warning(format, "types",
                       fmt::format("{} is read as text, because {} has {}, which may be a telephone number. "
                                   "Say in types what it should be.",
                                   name, odd.place(files), odd.value));
  }
  if (const Occurrence& first = column.sighting(Text); is_money_or_percent(first.value)) {
    return add_warning(
        format, "types",
        fmt::format("{} is read as text, because {} has {}. Remove the signs; or state bytes in types, "
                    "and use strip and to_number in a map.",
                    name, first.place(files), first.value));
  }
  if (column.count(Code) > 0 || 3 * (column.numbers() + column.count(OtherStyle)) < column.count(Text))
    return;
  const bool styled = column.count(OtherStyle) > column.count(Text);
  const Occurrence& odd = column.sighting(styled ? OtherStyle : Text);
  constexpr int64_t kLinesNearTheTop = 10;
  const char* remedy = styled ? "If that is a number, set decimal to point or comma"
                       : odd.line <= kLinesNearTheTop
                           ? "Correct that, list it in missing if it stands for no value, or set header_line "
                             "if the table starts lower"
                           : "Correct that, or list it in missing if it stands for no value";
  add_warning(
      format, "types",
      fmt::format("{} is read as text, because {} has {}. {}; if the column is text, say so in types.", name,
                  odd.place(files), odd.value, remedy));
}

}  // namespace

std::shared_ptr<RecordFormat> csv_format(const TableFiles& files, const CsvOptions& options,
                                         const ColumnOptions& columns) {
  auto format = std::make_shared<CsvFormat>(options);
  std::optional<CsvFile> first = first_table(files, options);
  if (!first) {
    if (!files.may_be_empty) fail("{} is empty: it does not even have a header.", files.paths.front());
    format->signature = make_signature({});
    format->count = 0;
    return format;
  }
  require_header(*first, columns);
  if (first->doubt) add_warning(*format, "header_line", *first->doubt);
  const std::string path = first->rows->path();
  first->rows.reset();
  const NameIndex in_first(first->names);
  if (columns.columns.empty()) {
    std::set<std::string> seen;
    std::erase_if(first->names, [&](const std::string& name) { return !seen.insert(name).second; });
  }
  const std::vector<ChosenColumn> chosen = choose_columns(columns, first->names, path);

  // All the first file's columns are surveyed, so that choosing others does not mean reading again.
  std::vector<std::string> surveyed = first->names;
  for (const ChosenColumn& column : chosen) {
    if (column.source < 0) surveyed.push_back(column.name);
  }
  std::shared_ptr<const CsvSurvey> survey;
  if (std::ranges::any_of(chosen, [](const ChosenColumn& column) { return column.type == nullptr; })) {
    survey = survey_csv(files, options, surveyed);
    format->count = survey->count(files);
  }

  Signature signature;
  size_t next_absent = first->names.size();
  for (const ChosenColumn& column : chosen) {
    const size_t source = column.source < 0 ? next_absent++ : column.source;
    TensorType type = column.type != nullptr ? *column.type : TensorType();
    CsvField field{.column = surveyed[source], .may_be_absent = column.own_default != nullptr};
    if (in_first.find(field.column) == NameIndex::kRepeated) {
      refuse(field, "columns", repeated_column(path, field.column), files, *format);
    } else if (column.type == nullptr) {
      field.is_guess = survey->sampled;
      const CsvColumnSurvey& found = survey->by_column[source];
      type.dtype = type_with_default(found.dtype(), column, columns, found.values() < survey->records,
                                     found.is_wide || survey->sampled);
      if (found.own_name.exists() && options.names.empty()) {
        add_warning(*format, "types",
                    fmt::format("{} is read as a value. If that line repeats the header, remove it; if the "
                                "column is text that has its own name in it, say so in types.",
                                found.own_name.place(files)));
      } else if (found.dtype() == DType::Bytes) {
        warn_if_nearly_numbers(column.name, found, files, *format);
      } else {
        check_ambiguous_marks(field, found, *survey, files, *format);
      }
    }
    field.fallback = fallback_for(column, type, columns);
    format->fields.push_back(std::move(field));
    signature.push_back({column.name, type});
  }
  format->signature = make_signature(std::move(signature));
  return format;
}

}  // namespace headrace
