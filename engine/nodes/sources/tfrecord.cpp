#include "formats/records/record_formats.h"

#include "core/count.h"
#include "core/text.h"
#include "formats/records/tf_example.h"
#include "formats/tensor_type.h"
#include "nodes/sources/binary_source.h"
#include "nodes/sources/item_types.h"

namespace headrace {
namespace {

Field feature_of(const Value::Entry& entry) {
  if (!entry.value.is_scalar())
    fail("feature {} needs a type, such as int64 or \"float32[16]\" with its quotes.", entry.key);
  const TensorType type = parse_tensor_type(entry.value.text);
  if (std::count(type.shape.begin(), type.shape.end(), kUnknownSize) > 1 ||
      std::count(type.shape.begin(), type.shape.end(), 0) > 0) {
    fail("feature {} is stored as one flat list, so it cannot be {}: at most one size may be ?, and none 0.",
         entry.key, to_string(type));
  }
  return {entry.key, type};
}

Signature features_of(const Value& written) {
  if (written.entries.empty()) fail("features must be a map from names to types, such as {{label: int64}}.");
  if (written.entries.size() > kMaxFeatures)
    fail("there may be at most {} features.", format_count(kMaxFeatures));
  Signature features;
  int64_t bytes = 0;
  for (const Value::Entry& entry : written.entries)
    bytes = add_counts(bytes, footprint_of(features.emplace_back(feature_of(entry)).type));
  if (bytes > kMaxBinaryRecordBytes)
    fail("these features take more than the limit of {} a record.", format_bytes(kMaxBinaryRecordBytes));
  return features;
}

// Returns nothing if only the files, or the item, can tell the fields.
std::optional<Signature> stated_fields(const Parameters& parameters) {
  if (parameters.has("raw") && parameters.boolean("raw")) {
    if (parameters.has("features") || parameters.has("defaults"))
      fail_parameter("raw", "raw records are not parsed, so they take no features or defaults.");
    return raw_record_fields();
  }
  if (!parameters.has("features")) return std::nullopt;
  return about_parameter("features", ProblemKind::Design,
                         [&] { return features_of(parameters.value("features")); });
}

std::shared_ptr<const RecordFormat> make_tfrecord(const RecordRequest& request) {
  const Parameters& parameters = request.parameters;
  auto format = tfrecord_format(paths_of(request), {.compression = compression_of(parameters),
                                                    .raw = parameters.boolean("raw"),
                                                    .features = stated_fields(parameters),
                                                    .default_of = defaults_of(parameters),
                                                    .samples_every_file = parameters.need_item()});
  // One item's file may well lack a feature that has a default.
  if (parameters.has("features") || request.running == nullptr)
    check_default_names(parameters, *format->signature);
  return format;
}

void describe_tfrecord(const NodeSetup& node, NodeFacts& facts) {
  if (const auto fields = stated_fields(node.parameters)) facts.signature = make_signature(*fields);
  describe_record_source(node, facts, make_tfrecord);
  if (!facts.signature) offer_shared_types(node, make_tfrecord, Evidence::FirstRecords);
}

std::optional<Settings> pin_features(const NodeSetup& source) {
  if (stated_fields(source.parameters)) return Settings();
  Value features = Value::map();
  for (const Field& field : *source.facts.signature)
    features.set(field.name, Value::scalar(to_string(field.type)));
  return Settings{{"features", features}};
}

// A record's 64-bit length, a checksum, and the tag that every tf.train.Example starts with.
bool has_tfrecord_magic(std::string_view start) {
  return start.size() > 12 && start.substr(4, 4) == std::string_view("\0\0\0\0", 4) && start[12] == '\n';
}

constexpr FileKind kTfrecordFiles[] = {
    {FileContent::Records, "TFRecord", "tfrecord tfrecords tfrec", has_tfrecord_magic}};

}  // namespace

NodeDescriptor tfrecord_node() {
  return record_source<with_shared_types<make_tfrecord>>(
      {.type = "tfrecord",
       .title = "TFRecord",
       .help = "The features of each tf.train.Example in TFRecord files. Checksums are verified.",
       .parameters = {{.name = "features",
                       .type = ParameterType::ByName,
                       .help = "The features to read, and their types, such as {x: \"float32[16]\", tokens: "
                               "\"int64[?]\", label: int64}.",
                       .when_absent = "those of the first records"},
                      binary_defaults_parameter("What stands in for a missing feature."),
                      {.name = "raw",
                       .type = ParameterType::Boolean,
                       .help = "Give each record unparsed, as the field record.",
                       .default_value = "false"},
                      compression_parameter("auto goes by each file's first bytes.")},
       .recognises = kTfrecordFiles,
       .describe = describe_tfrecord,
       .pin_fields = pin_features});
}

}  // namespace headrace
