// The nodes text_lines, csv and jsonl, which share most of their parameters.

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "formats/tensor_type.h"
#include "formats/text/csv/csv_format.h"
#include "formats/text/text_formats.h"
#include "nodes/sources/item_types.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

using Format = std::shared_ptr<const RecordFormat>;

TextOptions text_options(const Parameters& parameters) {
  return {about_parameter("encoding", ProblemKind::Design,
                          [&] { return known_encoding(parameters.text("encoding")); })};
}

template <typename Read>
auto by_column(const Parameters& parameters, const char* name, Read read) {
  ByColumn<decltype(read(Value()))> values;
  if (!parameters.has(name)) return values;
  about_parameter(name, ProblemKind::Design, [&] {
    const Value& value = parameters.value(name);
    if (!value.is_map()) values.all = read(value);
    for (const Value::Entry& entry : value.entries) values.named.emplace_back(entry.key, read(entry.value));
  });
  return values;
}

TensorType type_from(const Value& value) {
  if (!value.is_scalar()) fail("a type must be a name, such as float32.");
  return parse_tensor_type(value.text);
}

DType natural_type(const Value& scalar) {
  constexpr std::array kOfLiteral{DType::Bool, DType::Int64, DType::Float32, DType::Bytes};
  if (!scalar.quoted && lower_ascii(scalar.text) == "nan") return DType::Float32;
  return kOfLiteral[literal_of(scalar).index()];
}

StatedDefault default_from(const Value& value) {
  StatedDefault stated{.is_list = value.is_list()};
  for (const Value& item : value.is_list() ? std::span(value.items) : std::span(&value, 1)) {
    if (!item.is_scalar())
      fail("a default must be a number or text, or a list of those. Write empty text as \"\".");
    const DType type = natural_type(item);
    stated.natural_type = stated.values.empty() ? type : std::max(stated.natural_type, type);
    // YAML writes .nan and .inf, where files have no dot.
    const bool is_word = type == DType::Float32 && item.text.find_first_of("nN") != std::string::npos;
    stated.values.push_back(item.text);
    if (is_word) std::erase(stated.values.back(), '.');
  }
  return stated;
}

ColumnOptions column_options(const Parameters& parameters) {
  return {columns_of(parameters), by_column(parameters, "types", type_from),
          by_column(parameters, "defaults", default_from)};
}

TableFiles table_files(const RecordRequest& request) {
  TableFiles files{.skip_errors = request.skips_errors(),
                   .may_be_empty = request.running != nullptr,
                   .scan = [&request](const Format& format) { return request.scan(format); }};
  for (const NamedFile& file : request.files) files.paths.push_back(file.path);
  return files;
}

char punctuation(const Parameters& parameters, const char* name) {
  const std::string& text = parameters.text(name);
  const std::string word = lower_ascii(text);
  for (const auto& [spelling, letter] :
       {std::pair{"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}, {"comma", ','}, {"semicolon", ';'}}) {
    if (word == spelling) return letter;
  }
  const auto letter = static_cast<unsigned char>(text.size() == 1 ? text.front() : '0');
  if (std::isalnum(letter) != 0 || letter == 0 || letter > 0x7f ||
      std::string_view("\r\n.+-").find(static_cast<char>(letter)) != std::string_view::npos)
    fail_parameter(
        name, fmt::format("{} must be one ASCII character that cannot be part of a word or a number, not {}.",
                          name, excerpt(text)));
  return static_cast<char>(letter);
}

CsvOptions csv_options(const Parameters& parameters) {
  CsvOptions options{.text = text_options(parameters),
                     .header_line = parameters.optional_integer("header_line")};
  if (parameters.has("delimiter")) options.delimiter = punctuation(parameters, "delimiter");
  options.quote = lower_ascii(parameters.text("quote")) == "none"
                      ? std::nullopt
                      : std::optional(punctuation(parameters, "quote"));
  if (options.quote &&
      (options.quote == options.delimiter.value_or(',') || *options.quote == ' ' || *options.quote == '\t'))
    fail_parameter("quote", "quote cannot be the delimiter, a space or a tab. Use \", ' or none.");
  if (const std::string& mark = parameters.text("decimal"); mark != "auto")
    options.numbers = mark == "point" ? NumberStyle::GroupedPoint : NumberStyle::GroupedComma;
  if (parameters.has("names")) options.names = parameters.texts("names");
  if (options.names.size() > kMaxColumns)
    fail_parameter("names",
                   fmt::format("there are too many names: the limit is {}.", format_count(kMaxColumns)));
  if (parameters.has("missing")) options.missing = parameters.texts("missing");
  return options;
}

Format make_lines(const RecordRequest& request) {
  const TextOptions options = text_options(request.parameters);
  const auto format = lines_format(options);
  try {
    if (request.running != nullptr) return format;
    if (auto doubt = doubt_about_encoding(request.files.front().path, options))
      add_warning(*format, "encoding", std::move(*doubt));
  } catch (const Error& error) {
    if (!request.skips_errors() || !is_bad_data(error.problem)) throw;
  }
  return format;
}

Format make_csv(const RecordRequest& request) {
  const ColumnOptions columns = column_options(request.parameters);
  const auto refuse_lists = [](const TensorType& type) {
    if (type.shape.rank() > 0)
      fail_parameter("types",
                     fmt::format("a cell holds one value, not {}. Read it as bytes, and split it in a map.",
                                 to_string(type)));
  };
  if (columns.types.all) refuse_lists(*columns.types.all);
  for (const auto& [name, type] : columns.types.named) refuse_lists(type);
  return csv_format(table_files(request), csv_options(request.parameters), columns);
}

Format make_jsonl(const RecordRequest& request) {
  return jsonl_format(table_files(request), text_options(request.parameters),
                      column_options(request.parameters));
}

template <MakeFormat make>
void describe_table(const NodeSetup& node, NodeFacts& facts) {
  describe_record_source(node, facts, make);
  offer_shared_types(node, make, Evidence::EveryRecord);
}

ParameterSpec encoding_parameter() {
  return {.name = "encoding",
          .help =
              "What the files were saved in, such as windows-1252; or none, to take their bytes as they are. "
              "A byte-order mark outranks it.",
          .default_value = "utf-8"};
}

ParameterSpec columns_parameter() {
  return {.name = "columns",
          .type = ParameterType::TextList,
          .help = "The columns to read, in this order. Letter case need not match.",
          .when_absent = "all"};
}

ParameterSpec types_parameter(const std::string& example) {
  return {.name = "types",
          .type = ParameterType::ByName,
          .help = "A map by column, such as " + example +
                  ", or one type for all. To infer a type, up to 1 GiB of the files is read once more.",
          .when_absent = "inferred"};
}

ParameterSpec defaults_parameter() {
  return {
      .name = "defaults",
      .type = ParameterType::ByName,
      .help = "What stands in for a missing value: a map by column, such as {age: -1}, or one value for all.",
      .when_absent = "a missing number is an error"};
}

bool has_two_objects(std::string_view start) {
  const size_t end = start.find('\n');
  return start.starts_with("{\"") && end != std::string_view::npos && start.substr(end).starts_with("\n{");
}

constexpr FileKind kTextFiles[] = {{FileContent::Text, "text", "txt text log tokens"}};
constexpr FileKind kCsvFiles[] = {{FileContent::Table, "CSV", "csv tsv tab psv"}};
constexpr FileKind kJsonlFiles[] = {
    {FileContent::JsonLines, "JSON Lines", "jsonl ndjson jsonlines", has_two_objects}};

}  // namespace

NodeDescriptor text_lines_node() {
  return record_source<make_lines>({.type = "text_lines",
                                    .title = "Text lines",
                                    .help = "Each line of text files, empty ones too, without its line end.",
                                    .parameters = {encoding_parameter()},
                                    .recognises = kTextFiles});
}

NodeDescriptor csv_node() {
  return record_source<with_shared_types<make_csv>>(
      {.type = "csv",
       .title = "CSV file",
       .help = "The rows of CSV or TSV files, with a field for each column.",
       .parameters = {columns_parameter(),
                      types_parameter("{zip: bytes}"),
                      defaults_parameter(),
                      {.name = "missing",
                       .type = ParameterType::TextList,
                       .help = "The spellings of no value, besides an empty cell.",
                       .when_absent = "NA, N/A, null and their like, among numbers"},
                      {.name = "names",
                       .type = ParameterType::TextList,
                       .help = "The columns' names, for files with no header.",
                       .when_absent = "from the header"},
                      {.name = "header_line",
                       .type = ParameterType::Integer,
                       .help = "The line that the header is on, from 1.",
                       .when_absent = "the first below any titles",
                       .minimum = 1,
                       .maximum = 1e6},
                      {.name = "delimiter",
                       .help = "One character, or tab or space.",
                       .when_absent = "from the header"},
                      {.name = "quote",
                       .help = "The character around a cell that holds a delimiter or a line break, or none.",
                       .default_value = "\""},
                      {.name = "decimal",
                       .type = ParameterType::Choice,
                       .help = "The decimal mark. Stating it also allows thousands separators. auto is a "
                               "point or, between semicolons, a comma.",
                       .default_value = "auto",
                       .words = {"auto", "point", "comma"}},
                      encoding_parameter()},
       .recognises = kCsvFiles,
       .describe = describe_table<make_csv>});
}

NodeDescriptor jsonl_node() {
  return record_source<with_shared_types<make_jsonl>>(
      {.type = "jsonl",
       .title = "JSON Lines file",
       .help =
           "One JSON object a line, or one array of them, with a field for each key. Lists are tensors, and "
           "a nested object's members are called parent_child. What is no tensor arrives as its JSON text.",
       .parameters = {columns_parameter(), types_parameter("{id: bytes, tokens: \"int32[?]\"}"),
                      defaults_parameter(), encoding_parameter()},
       .recognises = kJsonlFiles,
       .describe = describe_table<make_jsonl>});
}

}  // namespace headrace
