#pragma once

#include "cache/block.h"
#include "cache/folder.h"

namespace headrace::cache {

inline constexpr int kFormatVersion = 1;

// Writes one pass to a cache file. Every method throws Error if writing fails. If it is destroyed before
// publish(), it leaves no file behind.
class CacheWriter {
 public:
  CacheWriter(std::unique_ptr<Draft> draft, std::string key);

  void add(const Chunk& chunk);
  // `description` is shown to users. `readings` is the log of the files that the pass read (see
  // access_log.h).
  void publish(std::string_view description, std::string_view readings);
  // Valid after publish(). See CacheFile::identity().
  uint64_t identity() const { return identity_; }

 private:
  uint64_t kind_of(const Chunk& chunk);
  void end_block();

  std::unique_ptr<Draft> draft_;
  std::string key_;
  std::vector<SignaturePtr> signatures_;
  BlockBuilder block_;
  uint64_t block_kind_ = 0;
  int64_t blocks_ = 0;
  int64_t failures_ = 0;
  std::string index_;
  uint64_t identity_ = 0;
};

// A complete cache, in blocks that are verified as they are read. It stays readable if its file is replaced
// or removed. Thread-safe.
class CacheFile {
 public:
  // Returns null if there is no cache with this key. Throws Damaged.
  static std::unique_ptr<CacheFile> open(const std::filesystem::path& folder, const std::string& key);
  CacheFile(const std::string& path, const std::string& key);

  const std::string& description() const { return description_; }
  const std::string& readings() const { return readings_; }
  // A hash of the file's contents.
  uint64_t identity() const { return identity_; }
  int64_t size() const { return blocks_.empty() ? 0 : blocks_.back().end_element; }
  // Whether no element failed and all have the same signature.
  bool uniform() const { return uniform_; }

  size_t blocks() const { return blocks_.size(); }
  size_t block_of(int64_t position) const;
  int64_t first_of(size_t block) const { return block == 0 ? 0 : blocks_[block - 1].end_element; }
  // Throws Damaged.
  Chunk read(size_t block) const;

 private:
  struct Block {
    int64_t end_byte;
    int64_t end_element;
    uint64_t checksum;
  };

  std::string read_bytes(int64_t offset, int64_t size) const;
  void read_summary(std::string_view summary, const std::string& key, int64_t blocks_end);

  ReadableFile file_;
  std::string description_;
  std::string readings_;
  uint64_t identity_ = 0;
  bool uniform_ = true;
  std::vector<SignaturePtr> signatures_;
  std::vector<Block> blocks_;
};

}  // namespace headrace::cache
