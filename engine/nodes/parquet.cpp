#include "formats/parquet.h"

#include "nodes/binary_source.h"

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

}  // namespace

NodeDescriptor parquet_node() {
  return {
      .type = "parquet",
      .title = "Parquet",
      .family = NodeFamily::Source,
      .help = "The rows of Parquet files. Lists are tensors, and a struct's members are named parent_child.",
      .parameters = {path_parameter(),
                     {.name = "columns",
                      .type = ParameterType::TextList,
                      .help = "The columns to read. A struct's name stands for all its members.",
                      .when_absent = "all"},
                     binary_defaults_parameter("What stands in for a null.")},
      .describe = describe,
      .open = open_records<make>};
}

}  // namespace headrace
