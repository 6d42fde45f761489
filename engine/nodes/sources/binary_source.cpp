#include "nodes/sources/binary_source.h"

#include <cmath>

#include "core/text.h"
#include "formats/arrays/array_fetcher.h"
#include "nodes/common/common.h"
#include "nodes/detection/source_guesses.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

// Lists the scalars of nested lists, and settles the unknown sizes of `shape`. False if they do not have it.
bool flatten(const Value& value, int axis, Shape& shape, std::vector<const Value*>& scalars) {
  if (axis == shape.rank()) {
    scalars.push_back(&value);
    return true;
  }
  if (shape[axis] == kUnknownSize) shape[axis] = std::ssize(value.items);
  return value.is_list() && std::ssize(value.items) == shape[axis] &&
         std::all_of(value.items.begin(), value.items.end(),
                     [&](const Value& item) { return flatten(item, axis + 1, shape, scalars); });
}

// Returns an undefined tensor if the value does not suit the type.
Tensor tensor_of(const Value& value, const TensorType& type) {
  Shape shape = value.is_list() ? type.shape : Shape();
  std::vector<const Value*> scalars;
  if (!flatten(value, 0, shape, scalars)) return {};
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 0);
  Tensor tensor = Tensor::empty(type.dtype, shape);
  for (size_t index = 0; index < scalars.size(); ++index) {
    if (!store_scalar(*scalars[index], tensor.reshaped({tensor.count()}).row(static_cast<int64_t>(index))))
      return {};
  }
  return tensor;
}

class FetchingStream : public Stream {
 public:
  FetchingStream(StreamPtr records, std::shared_ptr<const ArrayFormat> format)
      : format_(std::move(format)), records_(std::move(records)), fetcher_(*format_) {}

  Chunk next(int64_t most) override { return records_->next(most); }
  Selection restrict_to(const Selection& wanted) override { return records_->restrict_to(wanted); }
  std::optional<RandomAccess> random_access() override {
    return RandomAccess{*format_->count, std::bind_front(&ArrayFetcher::fetch, &fetcher_)};
  }

 private:
  std::shared_ptr<const ArrayFormat> format_;
  StreamPtr records_;
  ArrayFetcher fetcher_;
};

}  // namespace

SourcePaths paths_of(const RecordRequest& request) {
  SourcePaths files{.skips_errors = request.skips_errors(), .is_for_one_pass = request.running != nullptr};
  for (const NamedFile& file : request.files) files.paths.push_back(file.path);
  return files;
}

ParameterSpec binary_defaults_parameter(std::string help) {
  return {.name = "defaults",
          .type = ParameterType::ByName,
          .help = std::move(help) + " A map by field, or one value for all the fields that it suits.",
          .when_absent = "none"};
}

DefaultOf defaults_of(const Parameters& parameters) {
  return [&parameters](const Field& field) -> Tensor {
    if (!parameters.has("defaults")) return {};
    const Value& defaults = parameters.value("defaults");
    if (defaults.is_scalar()) {
      const bool is_text = std::holds_alternative<std::string_view>(literal_of(defaults)) &&
                           lower_ascii(defaults.text) != "nan";
      return is_text == (field.type.dtype == DType::Bytes) ? tensor_of(defaults, field.type) : Tensor();
    }
    const Value* value = defaults.find(field.name);
    if (value == nullptr || value->is_null()) return {};
    if (Tensor tensor = tensor_of(*value, field.type); tensor.defined()) return tensor;
    fail_parameter("defaults", fmt::format("{} is {}, so its default cannot be {}.", field.name,
                                           to_string(field.type), to_flow_yaml(*value).substr(0, 100)));
  };
}

void check_default_names(const Parameters& parameters, const Signature& signature) {
  if (!parameters.has("defaults")) return;
  for (const Value::Entry& entry : parameters.value("defaults").entries) {
    if (find_field(signature, entry.key) >= 0) continue;
    fail_parameter("defaults", fmt::format("defaults names {}, which is not a field. {}", entry.key,
                                           suggest_name(entry.key, field_names(signature))));
  }
}

ParameterSpec compression_parameter(std::string help) {
  return {.name = "compression",
          .type = ParameterType::Choice,
          .help = std::move(help),
          .default_value = "auto",
          .words = {"auto", "none", "gzip", "zlib", "zstd"}};
}

Compression compression_of(const Parameters& parameters) {
  const std::string& word = parameters.text("compression");
  if (word == "none") return Compression::None;
  if (word == "gzip") return Compression::Gzip;
  if (word == "zlib") return Compression::Zlib;
  return word == "zstd" ? Compression::Zstd : Compression::ByContent;
}

void describe_arrays(const NodeSetup& node, NodeFacts& facts, MakeFormat make) {
  const auto* format = static_cast<const ArrayFormat*>(describe_record_source(node, facts, make));
  facts.access = format == nullptr          ? Access::Unknown
                 : format->is_addressable() ? Access::Random
                                            : Access::Sequential;
}

Settings suggest_field(const std::string& path, const std::string& /*written*/) {
  Settings settings;
  for (const std::string& word : words_of(file_name_of(path))) {
    if (has_word("images labels x y", word)) settings = {{"field", Value::scalar(word.substr(0, 5))}};
  }
  return settings;
}

StreamPtr with_fetching(StreamPtr records, const std::shared_ptr<const RecordFormat>& format) {
  auto arrays = std::static_pointer_cast<const ArrayFormat>(format);
  if (!arrays->is_addressable()) return records;
  return std::make_unique<FetchingStream>(std::move(records), std::move(arrays));
}

}  // namespace headrace
