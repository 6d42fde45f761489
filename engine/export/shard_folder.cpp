#include "export/shard_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <nlohmann/json.hpp>

#include "io/file.h"
#include "io/location.h"

namespace headrace {

namespace fs = std::filesystem;

ShardFolder::ShardFolder(const ShardOptions& options, Rank rank)
    : options_(options),
      format_(*std::ranges::find(kShardFormats, options.format, &ShardFormat::name)),
      folder_(fs::absolute(options.folder)),
      tag_(rank.count > 1 ? fmt::format("-{:05}of{}", rank.index, rank.count) : "") {
  if (is_remote(options.folder)) fail("shards are written to a local folder. Copy them from there.");
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) fail("cannot make the folder {}: {}.", options.folder, error.message());
  const std::string lock = folder_ / (".headrace" + tag_ + ".lock");
  if (lock_.emplace(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)).number() < 0)
    fail_with_errno("write", lock);
  if (flock(lock_->number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail("another job is writing to {}. Wait for it, or write to another folder.", options.folder);
  read_record();
  // Whoever reads the folder would get those too.
  const bool has_begun = fs::exists(checkpoint_path());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    const bool is_of_this_job = name.ends_with(format_.extension) &&
                                (rank.count > 1 ? name.find(fmt::format("of{}-", rank.count)) != name.npos
                                                : name.find("of") == name.npos);
    if (name.starts_with("shard-") && (!is_of_this_job || (!has_begun && name.starts_with("shard" + tag_))))
      fail("{} has {} from another job. Remove the folder, or write to another.", options.folder, name);
  }
}

void ShardFolder::read_record() {
  if (!fs::exists(record_path()) || !fs::exists(checkpoint_path())) return;
  try {
    const auto record = nlohmann::json::parse(read_file(record_path()).view());
    if (record.at("version") != 1) fail("{} is from a later version of Headrace.", record_path());
    record.at("shards").get_to(shards_);
    record.at("elements").get_to(elements_);
    record.at("finished").get_to(is_finished_);
  } catch (const nlohmann::json::exception&) {
    fail("{} is damaged. Remove the folder, or write to another.", record_path());
  }
  for (int64_t shard = 0; shard < shards_; ++shard) {
    if (const std::string name = name_of_shard(shard) + format_.extension; !fs::exists(folder_ / name))
      fail("{} was begun by an earlier job, but has no {}. Remove the folder, or write to another.",
           options_.folder, name);
  }
}

void ShardFolder::write_record() const {
  const nlohmann::json record{
      {"version", 1}, {"shards", shards_}, {"elements", elements_}, {"finished", is_finished_}};
  write_file_atomically(record_path(), record.dump() + '\n');
}

bool ShardFolder::add(const Chunk& chunk, int64_t element) {
  if (signature_ && signature_ != chunk.signature && *signature_ != *chunk.signature)
    fail("the elements change from {} to {}. Give them all the same fields.", to_string(*signature_),
         to_string(*chunk.signature));
  signature_ = chunk.signature;
  if (!writer_) {
    writer_ =
        format_.writer({*signature_, file_.emplace(folder_ / (name_of_shard(shards_) + format_.extension)),
                        name_of_shard(shards_)});
  }
  writer_->add(chunk, element);
  ++added_;
  if (!file_ || file_->size() + writer_->held_bytes() < options_.shard_bytes) return false;
  close_shard();
  write_record();
  return true;
}

void ShardFolder::close_shard() {
  if (!file_) return;
  writer_->finish();
  writer_.reset();
  file_->publish();
  file_.reset();
  ++shards_;
  elements_ += std::exchange(added_, 0);
}

void ShardFolder::finish() {
  close_shard();
  is_finished_ = true;
  write_record();
}

}  // namespace headrace
