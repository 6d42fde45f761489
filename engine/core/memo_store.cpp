#include "core/memo_store.h"

#include <xxhash.h>

#include <algorithm>
#include <random>

#include "core/memory.h"

namespace headrace {
namespace {

constexpr int64_t kEntryBytes = 160;  // a node of the map, its bucket and the allocator's headers

}  // namespace

// The seed differs in each process, so that nobody can prepare two files whose keys collide.
MemoStore::Key MemoStore::Key::of(std::string_view contents) {
  static const uint64_t seed = [] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }();
  const XXH128_hash_t hash = XXH3_128bits_withSeed(contents.data(), contents.size(), seed);
  return {hash.low64, hash.high64};
}

std::shared_ptr<const Memo> MemoStore::find(const Key& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : found->second.memo;
}

// It leaves some room, so that the next batch does not evict what has just been stored.
bool MemoStore::has_room_for(size_t bytes) const {
  const int64_t quarter = ledger_.budget_ / 4;
  const int64_t after = this->bytes() + static_cast<int64_t>(bytes) + kEntryBytes;
  return after <= quarter && after + ledger_.total_bytes() <= 3 * quarter;
}

void MemoStore::keep(const Key& key, std::shared_ptr<const Memo> memo, int account) {
  {
    const std::lock_guard lock(mutex_);
    if (!has_room_for(memo->byte_size())) return;
    const auto [place, is_new] = entries_.try_emplace(key, Entry{std::move(memo), account});
    if (is_new) charge(place->second, 1);
  }
  ledger_.note_growth(ledger_.total_bytes());
}

void MemoStore::forget(const Key& key) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = entries_.extract(key)) charge(entry.mapped(), -1);
}

void MemoStore::shrink_to(int64_t bytes) {
  while (this->bytes() > std::max<int64_t>(bytes, 0)) {
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) return;
    charge(entries_.begin()->second, -1);
    entries_.erase(entries_.begin());
  }
}

void MemoStore::charge(const Entry& entry, int sign) {
  const int64_t bytes = sign * (static_cast<int64_t>(entry.memo->byte_size()) + kEntryBytes);
  ledger_.accounts_[entry.account].add(bytes);
  bytes_ += bytes;
}

}  // namespace headrace
