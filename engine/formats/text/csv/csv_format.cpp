#include "formats/text/csv/csv_format.h"

#include <algorithm>

#include "core/text.h"
#include "formats/text/csv/csv_rows.h"
#include "formats/text/csv/csv_survey.h"
#include "io/access_observer.h"

namespace headrace {
namespace {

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
      return parse_csv_block(block, layout, signature, fields, options_);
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
