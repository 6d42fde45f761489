#pragma once

#include <optional>

#include "io/random_access.h"
#include "io/reader.h"

namespace headrace {

struct ArchiveEntry {
  enum class Kind { File, Link, Other };

  std::string name;
  Kind kind = Kind::Other;
  int64_t size = 0;
  int64_t header_offset = 0;
  std::optional<int64_t> verbatim_offset;  // of a zip member's contents, if they are stored as they are
};

// Goes through a tar or zip file's entries. As a Reader, it gives the present one's contents.
class Archive : public Reader {
 public:
  // `offset` is that of a header, and is where `reader` stands.
  static std::unique_ptr<Archive> of_tar(const std::string& path, std::unique_ptr<Reader> reader,
                                         int64_t offset);
  static std::unique_ptr<Archive> of_zip(const std::string& path,
                                         std::shared_ptr<const RandomAccessFile> file);

  // Nothing at the end. Throws Error, naming the file.
  virtual std::optional<ArchiveEntry> next_entry() = 0;
  // Where next_entry() last passed over a damaged tar header, if it did. Asking clears it.
  virtual std::optional<int64_t> take_damage() = 0;
};

// The most that is held in memory so that a compressed file can be read out of order.
inline constexpr int64_t kMaxUnpackedBytes = int64_t{1} << 30;

// All that `reader` has left. Past the limit, it throws an Error with the message `too_large`.
std::unique_ptr<RandomAccessFile> hold_in_memory(Reader& reader, const std::string& too_large);

// A file whose index is at its end. One that is wrapped in gzip or zstd, or small and remote, is held in
// memory.
std::unique_ptr<RandomAccessFile> open_unpacked(const std::string& path);

}  // namespace headrace
