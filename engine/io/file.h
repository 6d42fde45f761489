#pragma once

#include <filesystem>
#include <string_view>

#include "core/bytes.h"

namespace headrace {

inline constexpr int64_t kMaxWholeFileBytes = int64_t{4} << 30;

// A regular file's contents, as stored. Errors name the path and the reason.
Bytes read_file(std::string_view path);

// Afterwards the file holds all of `contents`, or, if this throws or the process dies, what it held before.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace headrace
