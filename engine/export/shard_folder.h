#pragma once

#include "formats/writing/record_writer.h"
#include "runtime/host/launcher.h"

namespace headrace {

struct ShardOptions {
  std::string format;  // one of kShardFormats
  std::string folder;
  int64_t shard_bytes = 256 << 20;
};

// One rank's shards in a folder, and the hidden record of how many of them are whole.
class ShardFolder {
 public:
  // Throws Error if the folder has another job's shards, or this rank is writing there already.
  ShardFolder(const ShardOptions& options, Rank rank);

  std::string checkpoint_path() const { return folder_ / (".headrace" + tag_ + ".checkpoint"); }
  // These two count what is in whole shards.
  int64_t shards() const { return shards_; }
  int64_t elements() const { return elements_; }
  bool is_finished() const { return is_finished_; }

  // Returns whether that has completed a shard.
  bool add(const Chunk& chunk, int64_t element);
  void finish();

 private:
  std::string record_path() const { return folder_ / (".headrace" + tag_ + ".json"); }
  std::string name_of_shard(int64_t number) const { return fmt::format("shard{}-{:05}", tag_, number); }
  void read_record();
  void write_record() const;
  void close_shard();

  const ShardOptions options_;
  const ShardFormat& format_;
  std::filesystem::path folder_;
  std::string tag_;  // of the rank
  std::optional<FileDescriptor> lock_;
  int64_t shards_ = 0;
  int64_t elements_ = 0;
  bool is_finished_ = false;
  // Of the open shard:
  SignaturePtr signature_;
  std::optional<ShardFile> file_;
  std::unique_ptr<RecordWriter> writer_;
  int64_t added_ = 0;
};

}  // namespace headrace
