#pragma once

#include <filesystem>
#include <string_view>

#include "core/data/bytes.h"

namespace headrace {

inline constexpr int64_t kMaxWholeFileBytes = int64_t{4} << 30;

// A regular file's contents, as stored. Errors name the path and the reason.
Bytes read_file(std::string_view path);
Bytes read_file_up_to(std::string_view path, int64_t max_bytes);

// An unused hidden name in the same folder, for a file that is renamed to `path` once complete.
std::filesystem::path draft_beside(const std::filesystem::path& path);

// Synced makes the replacement atomic across a power cut too, which costs milliseconds a file.
enum class Durability { Synced, Unsynced };

// Afterwards the file holds all of `contents`, or, if this throws or the process dies, what it held before.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents,
                           Durability durability = Durability::Synced);

}  // namespace headrace
