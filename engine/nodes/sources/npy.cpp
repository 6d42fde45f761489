#include "formats/arrays/npy.h"

#include "formats/arrays/npy_header.h"
#include "nodes/common/common.h"
#include "nodes/detection/source_guesses.h"
#include "nodes/sources/binary_source.h"

namespace headrace {
namespace {

std::shared_ptr<const RecordFormat> make_npy(const RecordRequest& request) {
  return std::make_shared<ArrayFormat>(
      paths_of(request), [field = request.parameters.text("field"), columns = columns_of(request.parameters)](
                             const std::string& path) { return open_numpy(path, field, columns); });
}

// The arrays of an .npz have names of their own.
Settings suggest_npy(const std::string& path, const std::string& written) {
  return extension_of(path) == "npz" ? Settings() : suggest_field(path, written);
}

constexpr FileKind kNpyFiles[] = {{FileContent::Arrays, "NumPy", "npy npz",
                                   [](std::string_view start) { return start.starts_with(kNpyMark); },
                                   suggest_npy}};

}  // namespace

NodeDescriptor npy_node() {
  return array_source<make_npy>(
      {.type = "npy",
       .title = "NumPy arrays",
       .help = "The rows of .npy files, or one row of each array in .npz files, under the arrays' own names.",
       .parameters = {field_parameter(),
                      {.name = "columns",
                       .type = ParameterType::TextList,
                       .help = "Which arrays of an .npz, or fields of a structured array, to read.",
                       .when_absent = "all"}},
       .recognises = kNpyFiles});
}

}  // namespace headrace
