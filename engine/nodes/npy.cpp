#include "formats/npy.h"

#include "nodes/binary_source.h"
#include "nodes/common.h"

namespace headrace {
namespace {

std::shared_ptr<const RecordFormat> make(const RecordRequest& request) {
  return std::make_shared<ArrayFormat>(
      paths_of(request), [field = request.parameters.text("field"), columns = columns_of(request.parameters)](
                             const std::string& path) { return open_numpy(path, field, columns); });
}

}  // namespace

NodeDescriptor npy_node() {
  return {
      .type = "npy",
      .title = "NumPy arrays",
      .family = NodeFamily::Source,
      .help = "The rows of .npy files, or one row of each array in .npz files, under the arrays' own names.",
      .parameters = {path_parameter(),
                     field_parameter(),
                     {.name = "columns",
                      .type = ParameterType::TextList,
                      .help = "Which arrays of an .npz, or fields of a structured array, to read.",
                      .when_absent = "all"}},
      .describe = describe_records<make>,
      .open = open_arrays<make>};
}

}  // namespace headrace
