#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "core/data/chunk.h"
#include "inspect/likeness.h"

namespace headrace::inspect {

// What each of a signature's fields is to an inspection.
struct FieldRoles {
  enum class Role {
    Value,
    Label,
    Identifier,  // it differs even between copies
    File,        // an image, a sound or a video, still encoded
    Path,        // of such a file
    Array,       // decoded pixels
  };

  // `label` may be empty, and is then guessed. With `directory`, a lone field is a path that starts from
  // there.
  FieldRoles(const Chunk& first, const std::string& label, std::optional<std::filesystem::path> directory);

  bool has_media() const;

  std::vector<Role> roles;
  int label = -1;
  std::filesystem::path directory;
};

// What is found in a few samples. Places are rows of their chunk.
struct Measures {
  std::vector<uint64_t> hashes;                       // of each sample's contents; 0 if it is broken
  std::vector<Likeness> likenesses;                   // empty if none has one
  std::map<int64_t, std::string> broken;              // with the reasons
  std::vector<int64_t> tiny;                          // images of a few pixels
  std::map<std::string, std::vector<int64_t>> gaps;   // by field: the rows with NaN, or nothing
  std::map<std::string, std::vector<int64_t>> sizes;  // by title, such as "image: width"
};

inline constexpr int kTinySide = 32;

// It reads and decodes the chunk's files. Throws only Cancelled.
Measures measure(const Chunk& chunk, const FieldRoles& fields);

}  // namespace headrace::inspect
