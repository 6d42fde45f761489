#include "formats/records/record_formats.h"

#include "nodes/sources/binary_source.h"

namespace headrace {
namespace {

std::shared_ptr<const RecordFormat> make(const RecordRequest& request) {
  const Parameters& parameters = request.parameters;
  auto format = parquet_format(paths_of(request), columns_of(parameters), defaults_of(parameters));
  check_default_names(parameters, *format->signature);
  return format;
}

void describe(const NodeSetup& node, NodeFacts& facts) {
  load_parquet_reader();
  describe_record_source(node, facts, make);
}

constexpr FileKind kFiles[] = {{FileContent::Records, "Parquet", "parquet parq pq",
                                [](std::string_view start) { return start.starts_with("PAR1"); }}};

}  // namespace

NodeDescriptor parquet_node() {
  return record_source<make>(
      {.type = "parquet",
       .title = "Parquet",
       .help = "The rows of Parquet files. Lists are tensors, and a struct's members are named parent_child.",
       .parameters = {{.name = "columns",
                       .type = ParameterType::TextList,
                       .help = "The columns to read. A struct's name stands for all its members.",
                       .when_absent = "all"},
                      binary_defaults_parameter("What stands in for a null.")},
       .recognises = kFiles,
       .describe = describe});
}

}  // namespace headrace
