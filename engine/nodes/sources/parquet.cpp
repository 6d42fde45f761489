#include "formats/records/record_formats.h"

#include "formats/records/parquet_paths.h"
#include "formats/tensor_type.h"
#include "model/memory_model.h"
#include "nodes/sources/binary_source.h"
#include "nodes/sources/item_types.h"

namespace headrace {
namespace {

// The code and tables of Arrow that a run touches.
constexpr double kArrowBytes = 18 << 20;

void keep_data_files(std::vector<NamedFile>& files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const NamedFile& file : files) paths.push_back(file.path);
  const std::vector<bool> is_data = parquet::which_are_data(paths);
  std::vector<NamedFile> kept;
  for (size_t index = 0; index < files.size(); ++index) {
    if (is_data[index]) kept.push_back(std::move(files[index]));
  }
  files = std::move(kept);
}

std::map<std::string, TensorType> types_of(const Parameters& parameters) {
  std::map<std::string, TensorType> types;
  if (!parameters.has("types")) return types;
  about_parameter("types", ProblemKind::Design, [&] {
    const Value& written = parameters.value("types");
    if (written.is_scalar()) fail("types must be a map from columns to types, such as {{score: float32}}.");
    for (const Value::Entry& entry : written.entries) {
      if (!entry.value.is_scalar())
        fail("column {} needs a type, such as int64 or \"float32[16]\" with its quotes.", entry.key);
      types[entry.key] = parse_tensor_type(entry.value.text);
    }
  });
  return types;
}

std::shared_ptr<const RecordFormat> make_parquet(const RecordRequest& request) {
  const Parameters& parameters = request.parameters;
  // The files of an interleave's items come here together, as they were listed.
  std::vector<NamedFile> files = request.files;
  keep_data_files(files);
  if (files.empty() && request.running == nullptr)
    fail("path names only files that start with _ or a dot, which are passed over.");
  ParquetOptions options{columns_of(parameters), types_of(parameters), defaults_of(parameters)};
  for (const NamedFile& file : files) options.names.push_back(file.name);
  auto format = parquet_format(paths_of({request.node, parameters, files, request.running}), options);
  if (!files.empty()) check_default_names(parameters, *format->signature);
  return format;
}

void describe_parquet(const NodeSetup& node, NodeFacts& facts) {
  load_parquet_reader();
  if (describe_record_source(node, facts, make_parquet, keep_data_files) == nullptr)
    offer_shared_types(node, make_parquet, Evidence::EveryRecord);
}

StreamPtr open_parquet(const StreamContext& context) {
  return open_record_source(context, with_shared_types<make_parquet>, nullptr, keep_data_files);
}

constexpr FileKind kParquetFiles[] = {{FileContent::Records, "Parquet", "parquet parq pq",
                                       [](std::string_view start) { return start.starts_with("PAR1"); }}};

}  // namespace

NodeDescriptor parquet_node() {
  NodeDescriptor descriptor = record_source<make_parquet>(
      {.type = "parquet",
       .title = "Parquet",
       .help = "The rows of Parquet files. Lists are tensors, a struct's members are named parent_child, and "
               "name=value folders are columns.",
       .parameters = {{.name = "columns",
                       .type = ParameterType::TextList,
                       .help = "The columns to read. A struct's name stands for all its members.",
                       .when_absent = "all"},
                      {.name = "types",
                       .type = ParameterType::ByName,
                       .help = "A map by column, such as {score: float32, boxes: \"int64[?,4]\"}. bytes "
                               "gives any value as its JSON text.",
                       .when_absent = "the widest of the files'"},
                      binary_defaults_parameter(
                          "What stands in for a null, or for a column that a file lacks.")},
       .recognises = kParquetFiles,
       .describe = describe_parquet,
       .open = open_parquet});
  static const auto of_any_records = *descriptor.traits.memory;
  descriptor.traits.memory = [](const model::StageView& view) {
    model::MemoryUse use = of_any_records(view);
    use.scratch += kArrowBytes;
    return use;
  };
  return descriptor;
}

}  // namespace headrace
