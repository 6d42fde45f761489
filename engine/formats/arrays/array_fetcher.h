#pragma once

#include "core/memo_store.h"
#include "formats/arrays/array_files.h"
#include "io/random_access.h"

namespace headrace {

// Reads an addressable format's rows in any order, on one thread at a time.
class ArrayFetcher {
 public:
  explicit ArrayFetcher(const ArrayFormat& format) : format_(format) {}
  ArrayFetcher(const ArrayFetcher&) = delete;
  ArrayFetcher& operator=(const ArrayFetcher&) = delete;
  ~ArrayFetcher();

  Chunk fetch(std::span<const int64_t> positions);

 private:
  struct HeldArray;
  // One array of one file, as this pass has used it.
  struct Use {
    std::weak_ptr<const HeldArray> held;
    int64_t reads = 0;  // since it was last held or refused
  };

  // Puts the stored rows side by side at `out`.
  void gather(size_t file, size_t array, std::span<const int64_t> positions, std::byte* out);
  std::shared_ptr<const HeldArray> held(size_t file, size_t array, std::span<const int64_t> wanted);
  void read(size_t file, const ArrayLayout& array, int64_t offset, std::span<std::byte> out);

  const ArrayFormat& format_;
  std::vector<std::pair<size_t, std::unique_ptr<RandomAccessFile>>> open_files_;
  std::vector<std::vector<Use>> uses_;  // by file and array
  std::shared_ptr<MemoryLedger> pool_;  // of the held arrays alone
  std::shared_ptr<MemoryLedger> ledger_;
  std::vector<MemoStore::Key> kept_;  // in its memos
};

}  // namespace headrace
