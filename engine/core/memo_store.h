#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>

namespace headrace {

class MemoryLedger;

// Data derived from some bytes, such as a JPEG's index, that speeds up the same work on them next time.
class Memo {
 public:
  virtual ~Memo() = default;
  virtual size_t byte_size() const = 0;
};

// A run's memos. One that outlasts a pass is keyed by a hash of the contents that it describes, so a changed
// file has none. They take at most a quarter of the budget, and are dropped when the nodes need the room.
// Thread-safe.
class MemoStore {
 public:
  struct Key {
    static Key of(std::string_view contents);

    uint64_t low = 0;
    uint64_t high = 0;
    bool operator==(const Key&) const = default;
  };

  explicit MemoStore(MemoryLedger& ledger) : ledger_(ledger) {}

  // Null if there is none.
  std::shared_ptr<const Memo> find(const Key& key) const;
  bool has_room_for(size_t bytes) const;
  // Charges `account`. A full store evicts nothing, because in shuffled passes no memo is worth more than
  // another.
  void keep(const Key& key, std::shared_ptr<const Memo> memo, int account);
  void forget(const Key& key);

  int64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  void shrink_to(int64_t bytes);

 private:
  struct Entry {
    std::shared_ptr<const Memo> memo;
    int account;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const { return key.low; }
  };

  void charge(const Entry& entry, int sign);

  MemoryLedger& ledger_;
  mutable std::mutex mutex_;
  std::unordered_map<Key, Entry, KeyHash> entries_;
  std::atomic<int64_t> bytes_ = 0;
};

}  // namespace headrace
