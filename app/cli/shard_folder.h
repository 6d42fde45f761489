#pragma once

#include "app/cli/commands.h"
#include "formats/writing/record_writer.h"

namespace headrace::cli {

// One rank's shards in a folder, and the hidden record of how many of them are whole.
class ShardFolder {
 public:
  // Throws Error if the folder has another job's shards, or this rank is writing there already.
  ShardFolder(const WriteOptions& options, Rank rank);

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
  std::string name_of_shard() const { return fmt::format("shard{}-{:05}", tag_, shards_); }
  void read_record();
  void write_record() const;
  void close_shard();

  const WriteOptions& options_;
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

}  // namespace headrace::cli
