#pragma once

#include "core/data/chunk.h"
#include "formats/writing/shard_file.h"

namespace headrace {

// Puts elements of one signature into one shard. Making one throws Error if the format cannot hold such
// fields.
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;

  virtual void add(const Chunk& chunk, int64_t element) = 0;
  // About how much it has yet to append to the file.
  virtual int64_t held_bytes() const { return 0; }
  virtual void finish() {}
};

struct Shard {
  const Signature& signature;
  ShardFile& file;
  std::string name;  // unlike that of any other shard of the set
};

std::unique_ptr<RecordWriter> webdataset_writer(const Shard& shard);
std::unique_ptr<RecordWriter> tfrecord_writer(const Shard& shard);
std::unique_ptr<RecordWriter> parquet_writer(const Shard& shard);

struct ShardFormat {
  std::string_view name;
  const char* extension;
  std::unique_ptr<RecordWriter> (*writer)(const Shard& shard);
};
inline constexpr ShardFormat kShardFormats[] = {{"webdataset", ".tar", webdataset_writer},
                                                {"parquet", ".parquet", parquet_writer},
                                                {"tfrecord", ".tfrecord", tfrecord_writer}};

}  // namespace headrace
