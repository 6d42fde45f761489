#pragma once

#include <filesystem>
#include <string_view>

#include "core/bytes.h"

namespace headrace {

inline constexpr int64_t kMaxWholeFileBytes = int64_t{4} << 30;

// A regular file's contents, as stored. Errors name the path and the reason.
Bytes read_file(std::string_view path);
Bytes read_file_up_to(std::string_view path, int64_t max_bytes);

// A hidden name in the same folder that nothing has, for what is to be renamed to `path` once complete.
std::filesystem::path draft_beside(const std::filesystem::path& path);

// Whether a power cut, too, leaves the old contents or the new, which costs milliseconds a file.
enum class Durability { Synced, Unsynced };

// Afterwards the file holds all of `contents`, or, if this throws or the process dies, what it held before.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents,
                           Durability durability = Durability::Synced);

}  // namespace headrace
