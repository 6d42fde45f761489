#pragma once

#include <optional>
#include <vector>

#include "core/data/bytes.h"
#include "io/listing.h"
#include "io/location.h"
#include "io/random_access.h"
#include "io/reader.h"
#include "io/remote/statuses.h"

// The implementations of io/'s functions for URLs.
namespace headrace::remote {

std::unique_ptr<StoredBytes> open_stream(const std::string& path);
std::unique_ptr<RandomAccessFile> open_random_access(const std::string& path);
Bytes read_whole(const std::string& path, int64_t max_bytes);

// Throws NotFound, or another Error.
FileStatus status_of(const std::string& path);

// What is in `folder`, down to `depth` levels, relative to it and in no order. With a depth of 1, its folders
// are named too, with a slash at the end. Names that do not begin with `start` may be left out.
std::vector<std::string> list(const std::string& folder, const std::string& start, int depth);
inline constexpr int kAnyDepth = 1 << 20;

// The implementations of io/listing.h's functions for URLs.

FolderContents list_folder(const std::string& folder);  // in no order
std::vector<std::string> list_tree(const std::string& folder);
// The files that each glob names, in turn. Throws Error if one with wildcards names none, where each
// `group` in a row count as one.
std::vector<std::string> match_all(const std::vector<std::string>& globs, size_t group);

}  // namespace headrace::remote
