#pragma once

#include <functional>
#include <string_view>

#include "io/reader.h"

namespace headrace {

inline constexpr size_t kMaxJsonItemBytes = size_t{256} << 20;

// `text` has 64 readable bytes after it, and starts at `offset` in the file's contents.
using JsonItemVisitor = std::function<void(std::string_view list, std::string_view text, int64_t offset)>;

// Reads a file that is one JSON object of any size, and visits each object in those of its members that are
// lists. It holds one at a time, and checks only that brackets and quotes close. Throws Error.
void for_each_listed_object(Reader& file, const JsonItemVisitor& visit);

}  // namespace headrace
