#pragma once

#include "runtime/stream.h"

namespace headrace {

// The same elements with their deferred files read. A file that cannot be read fails its element.
StreamPtr with_files_loaded(StreamPtr input);

}  // namespace headrace
