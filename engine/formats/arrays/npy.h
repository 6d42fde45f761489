#pragma once

#include "formats/arrays/array_layout.h"

namespace headrace {

// An .npy file, whose field is called `field`, or an .npz. `columns` chooses among an .npz's arrays or a
// structured array's fields; none means all.
std::vector<OpenArray> open_numpy(const std::string& path, const std::string& field,
                                  const std::vector<std::string>& columns);

}  // namespace headrace
