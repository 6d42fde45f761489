#include "formats/webdataset.h"

#include "nodes/binary_source.h"

namespace headrace {
namespace {

std::shared_ptr<const RecordFormat> make(const RecordRequest& request) {
  const Parameters& parameters = request.parameters;
  auto format = webdataset_format(paths_of(request), columns_of(parameters), defaults_of(parameters));
  // One item's file may well lack an extension that has a default.
  if (request.running == nullptr) check_default_names(parameters, *format->signature);
  return format;
}

}  // namespace

NodeDescriptor webdataset_node() {
  return {
      .type = "webdataset",
      .title = "WebDataset",
      .family = NodeFamily::Source,
      .help =
          "The samples of tar files: key, and the bytes of each file that shares it, named by its extension.",
      .parameters = {path_parameter(),
                     {.name = "columns",
                      .type = ParameterType::TextList,
                      .help = "The extensions to read.",
                      .when_absent = "those of the first samples"},
                     binary_defaults_parameter("The text that stands in for a file that a sample lacks.")},
      .describe = describe_records<make>,
      .open = open_records<make>};
}

}  // namespace headrace
