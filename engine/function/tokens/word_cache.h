#pragma once

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <cstring>

#include "function/tokens/models.h"

namespace headrace::fn::tokens {

// The ids of the first short words that come, which include the common ones. All threads share it with no
// lock, since a slot is written only once.
class WordCache {
 public:
  // It may write this many ids past the end that it returns.
  static constexpr int kMostIds = 4;
  static constexpr size_t kSlots = size_t{1} << 19;
  static constexpr size_t kBytes = kSlots * 32;

  // `limit` is the end of a text that holds all the words, or null.
  int32_t* encode(const Model& model, std::span<const std::string_view> words, const char* limit,
                  int32_t* out) const {
    // Slots are asked for some words ahead, since most are not in the CPU's cache.
    std::array<Key, 32> keys;
    while (!words.empty()) {
      const size_t count = std::min(words.size(), keys.size());
      for (size_t at = 0; at < count; ++at)
        __builtin_prefetch(&slots_[(keys[at] = key_of(words[at], limit)).slot]);
      for (size_t at = 0; at < count; ++at) out = encode(model, words[at], keys[at], out);
      words = words.subspan(count);
    }
    return out;
  }

 private:
  __extension__ using Bits = unsigned __int128;
  static_assert(std::endian::native == std::endian::little);

  struct Key {
    uint64_t start;  // the word's first eight bytes
    uint64_t rest;   // the others, and its length
    size_t slot;
  };
  struct Slot {
    uint64_t start;
    uint64_t rest;  // 0 while the slot is empty
    std::array<int32_t, kMostIds> ids;
  };

  static Key key_of(std::string_view word, const char* limit) {
    Bits bits = 0;
    if (word.size() >= sizeof bits) return {};
    limit != nullptr&& limit - word.begin() >= 16 ? std::memcpy(&bits, word.data(), sizeof bits)
                                                  : std::memcpy(&bits, word.data(), word.size());
    bits &= (Bits{1} << 8 * word.size()) - 1;
    const auto start = static_cast<uint64_t>(bits);
    const uint64_t rest = static_cast<uint64_t>(bits >> 64) | word.size() << 56;
    return {start, rest,
            (start ^ rest * 0xC2B2AE3D27D4EB4F) * 0x9E3779B97F4A7C15 >> (64 - std::countr_zero(kSlots))};
  }

  int32_t* encode(const Model& model, std::string_view word, const Key& key, int32_t* out) const {
    for (size_t step = 0; step < 4 && key.rest != 0; ++step) {
      Slot& slot = slots_[key.slot ^ step];
      const uint64_t found = std::atomic_ref(slot.rest).load(std::memory_order_acquire);
      if (found == 0) return keep(slot, key, out, model.encode(word, out));
      if (found != key.rest || slot.start != key.start) continue;
      std::memcpy(out, slot.ids.data(), sizeof slot.ids);
      return out + kMostIds + (slot.ids[0] >> 31) + (slot.ids[1] >> 31) + (slot.ids[2] >> 31) +
             (slot.ids[3] >> 31);
    }
    return model.encode(word, out);
  }

  static int32_t* keep(Slot& slot, const Key& key, const int32_t* ids, int32_t* end) {
    uint64_t empty = 0;
    const std::atomic_ref rest(slot.rest);
    if (end - ids > kMostIds || !rest.compare_exchange_strong(empty, UINT64_MAX)) return end;
    slot.start = key.start;
    std::fill(std::copy_n(ids, end - ids, slot.ids.begin()), slot.ids.end(), -1);
    rest.store(key.rest, std::memory_order_release);
    return end;
  }

  static Slot* empty_slots() {
    // Large pages spare it a TLB miss for most words.
    void* memory = std::aligned_alloc(2 << 20, kBytes);
    if (memory == nullptr) throw std::bad_alloc();
    madvise(memory, kBytes, MADV_HUGEPAGE);
    return static_cast<Slot*>(std::memset(memory, 0, kBytes));
  }

  std::unique_ptr<Slot[], void (*)(void*)> slots_{empty_slots(), std::free};
};

}  // namespace headrace::fn::tokens
