#pragma once

#include "runtime/streams/stream.h"

namespace headrace {

// Whether any of its values is a file that has not been read yet.
bool has_deferred_bytes(const Chunk& chunk);

// The same elements with their deferred files read. A file that cannot be read fails its element.
StreamPtr with_files_loaded(StreamPtr input);

}  // namespace headrace
