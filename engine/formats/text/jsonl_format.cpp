#include <algorithm>

#include "formats/text/json_fields.h"
#include "formats/text/json_survey.h"
#include "formats/text/numbers.h"
#include "formats/text/text_formats.h"

namespace headrace {
namespace {

using Kind = JsonValue::Kind;

class JsonlFormat : public RecordFormat {
 public:
  JsonlFormat(const TableFiles& files, const TextOptions& options, const ColumnOptions& columns)
      : fields(infer_json_fields(files, options, columns, *this)),
        filter(columns.columns),
        options_(options) {}

  std::unique_ptr<RecordFile> open(const std::string& path) const override;

  const std::vector<JsonField> fields;
  const KeyFilter filter;

 private:
  TextOptions options_;
};

std::string describe_lists(const Shape& shape) {
  return shape.rank() == 0 ? "a single value" : "a list of shape " + to_string(shape);
}

// Parses one block.
class RecordParser : public JsonVisitor {
 public:
  explicit RecordParser(const JsonlFormat& format) : format_(format) {
    outputs_.reserve(format.fields.size());
    for (size_t field = 0; field < format.fields.size(); ++field) {
      const Field& spec = (*format.signature)[field];
      finder_.add(format.fields[field].key);
      outputs_.push_back({spec, format.fields[field], ColumnBuilder(spec.type.dtype)});
    }
  }

  std::vector<Chunk> parse(const TextBlock& block) {
    JsonLineParser parser;
    Chunk good{format_.signature};
    std::vector<BadRecord> bad;
    block.for_each_line([&](std::string_view line, int64_t number) {
      if (is_blank(line)) return;
      empty_lists_.clear();
      for (Output& output : outputs_) {
        output.values = 0;
        output.is_empty_list = false;
        output.is_null = false;
      }
      try {
        if (block.has_undecodable(line)) fail("{} {}", excerpt(line), is_not_in(block.encoding));
        parser.parse(line, *this);
        for (Output& output : outputs_) complete(output);
      } catch (const Error& error) {
        for (Output& output : outputs_) output.column.drop_record();
        return bad.push_back({good.size, number, error.what()});
      }
      for (Output& output : outputs_) output.column.keep_record(output.shape);
      good.origins.append(block.names, number);
      ++good.size;
    });
    good.columns.reserve(outputs_.size());
    for (const Output& output : outputs_) good.columns.push_back(output.column.finish());
    return with_bad_records(good, bad, block.names);
  }

 private:
  struct Output {
    const Field& spec;
    const JsonField& field;
    ColumnBuilder column;
    // These describe the current record.
    int64_t values = 0;
    bool is_empty_list = false;
    bool is_null = false;
    Shape shape;
  };

  bool wants(std::string_view key) override { return format_.filter.passes(key); }

  void values(const std::string& name, const Shape& lists, std::span<const JsonValue> values) override {
    const int field = finder_.find(name);
    if (lists.rank() == 0 && values.front().kind == Kind::Null) {
      if (field >= 0) outputs_[field].is_null = true;
      return;
    }
    if (field < 0 && values.empty()) empty_lists_.emplace_back(name, lists);
    if (field < 0) return;
    Output& output = outputs_[field];
    if (values.empty()) {
      if (output.values == 0) take_empty_list(output, lists);
      return;
    }
    if (output.values > 0 && output.shape != lists) fail_ragged(output);
    output.shape = lists;
    output.values += std::ssize(values);
    for (const JsonValue& value : values) store(output, value);
  }

  static void store(Output& output, const JsonValue& value) {
    const DType dtype = output.spec.type.dtype;
    if (value.kind == Kind::Null) {
      const std::optional<Fallback>& fallback = output.field.fallback;
      if (!fallback && dtype == DType::Bytes) return output.column.add({});
      if (!fallback || fallback->is_list) throw Error("an item of " + no_value(output.spec.name, dtype));
      return output.column.add(fallback->values.front());
    }
    if (dtype == DType::Bytes)
      return value.kind == Kind::Text ? output.column.add(value.text) : output.column.add(value.spelling());
    std::array<std::byte, sizeof(double)> stored{};
    const Stored outcome = value.kind == Kind::Float ? store_number(value.number, dtype, stored.data())
                           : value.kind == Kind::Integer || value.kind == Kind::Bool
                               ? store_number(value.integer, dtype, stored.data())
                               : store_number(value.spelling(), NumberStyle::Point, dtype, stored.data());
    if (outcome != Stored::Done)
      fail("{} in {} {}. Correct it, or give the key another type in types.", excerpt(value.spelling()),
           output.spec.name, describe(outcome, dtype));
    output.column.add({reinterpret_cast<const char*>(stored.data()), size_of(dtype)});
  }

  void complete(Output& output) const {
    const Shape& expected = output.spec.type.shape;
    if (output.values == 0 && !output.is_empty_list) {
      const auto holder = std::ranges::find_if(empty_lists_, [&](const auto& empty) {
        return is_within(output.field.key, empty.first) && empty.second.rank() <= expected.rank();
      });
      if (holder == empty_lists_.end()) {
        take_fallback(output);
      } else {
        take_empty_list(output, holder->second);
      }
    }
    if (output.values > output.shape.count())
      fail(
          "the record has {} more than once. A member of a nested object is called parent_child, and may "
          "clash with a key.",
          output.field.key);
    if (output.values < output.shape.count()) fail_ragged(output);
    if (!std::ranges::equal(output.shape, expected, [](int64_t size, int64_t wanted) {
          return wanted == kUnknownSize || size == wanted;
        })) {
      fail("{} is {}, which does not suit its type, {}. Correct it, or give the key another type in types.",
           output.spec.name, describe_lists(output.shape), to_string(output.spec.type));
    }
  }

  // An empty list does not show the sizes of its inner axes.
  static void take_empty_list(Output& output, const Shape& lists) {
    const Shape& expected = output.spec.type.shape;
    output.is_empty_list = true;
    output.shape = lists;
    while (output.shape.rank() < expected.rank())
      output.shape.push_back(std::max<int64_t>(0, expected[output.shape.rank()]));
  }

  // A scalar default fills a list of fixed length, and leaves any other list empty.
  static void take_fallback(Output& output) {
    constexpr int64_t kMostFilled = kMaxTextRecordBytes / sizeof(double);
    const std::optional<Fallback>& fallback = output.field.fallback;
    output.shape = output.spec.type.shape;
    // As in a CSV or Parquet file, null text is empty text.
    if (!fallback && output.is_null && output.spec.type == TensorType{DType::Bytes}) {
      output.values = 1;
      return output.column.add({});
    }
    if (!fallback) throw Error(no_value(output.spec.name, output.spec.type.dtype));
    for (int axis = 0; axis < output.shape.rank(); ++axis) {
      if (output.shape[axis] == kUnknownSize)
        output.shape[axis] = fallback->is_list ? std::ssize(fallback->values) : 0;
    }
    output.values = output.shape.count();
    if (output.values > kMostFilled)
      fail("{} has no value, and is too large to fill with its default.", output.spec.name);
    for (int64_t value = 0; value < output.values; ++value)
      output.column.add(fallback->values[fallback->is_list ? value : 0]);
  }

  [[noreturn]] static void fail_ragged(const Output& output) {
    fail(
        "{} is not a tensor: its lists differ in length, or some of their objects lack it. Pad them, or "
        "leave it out with columns.",
        output.spec.name);
  }

  const JsonlFormat& format_;
  KeyFinder finder_;
  std::vector<Output> outputs_;
  std::vector<std::pair<std::string, Shape>> empty_lists_;  // whose objects would have held fields
};

std::unique_ptr<RecordFile> JsonlFormat::open(const std::string& path) const {
  auto file = std::make_unique<TextFile>(path, options_);
  file->parse_by([this](const TextBlock& block) { return RecordParser(*this).parse(block); });
  return file;
}

}  // namespace

std::shared_ptr<RecordFormat> jsonl_format(const TableFiles& files, const TextOptions& options,
                                           const ColumnOptions& columns) {
  return std::make_shared<JsonlFormat>(files, options, columns);
}

}  // namespace headrace
