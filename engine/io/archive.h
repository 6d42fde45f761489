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
  std::optional<int64_t> verbatim_offset;  // where an uncompressed zip member's contents start
};

// Goes through a tar or zip file's entries. As a Reader, it gives the present one's contents.
class Archive : public Reader {
 public:
  // `reader` must be at a header, and `offset` is that header's place in the file.
  static std::unique_ptr<Archive> of_tar(const std::string& path, std::unique_ptr<Reader> reader,
                                         int64_t offset);
  static std::unique_ptr<Archive> of_zip(const std::string& path,
                                         std::shared_ptr<const RandomAccessFile> file);

  // A zip that is read from its start, or a bzip2 or xz file, which has one entry.
  static std::unique_ptr<Archive> of_stream(const std::string& path, std::unique_ptr<Reader> reader,
                                            bool is_zip);

  // Returns nothing at the end. Throws Error, naming the file.
  virtual std::optional<ArchiveEntry> next_entry() = 0;
  // The offset of the damaged tar header that next_entry() last skipped, if any. The call clears it.
  virtual std::optional<int64_t> take_damage() = 0;
};

}  // namespace headrace
