#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/error.h"

// How numbers and text are stored in a cache file. docs/storage.md describes the whole format.
namespace headrace::cache {

static_assert(std::endian::native == std::endian::little, "tensors are stored as they lie in memory");

// Thrown when a cache file is corrupt.
class Damaged : public Error {
 public:
  using Error::Error;
};

inline void put_number(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

inline void put_word(std::string& out, uint64_t word) {
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

inline void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

// Reads what the put_ functions wrote. Throws Damaged instead of reading past the end.
class Scanner {
 public:
  explicit Scanner(std::string_view bytes) : all_(bytes), rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  std::string_view bytes(uint64_t count) {
    require(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint64_t number() {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      require(shift < 64);
      const auto byte = static_cast<uint8_t>(bytes(1)[0]);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
  }

  int64_t number_up_to(uint64_t most) {
    const uint64_t found = number();
    require(found <= most);
    return static_cast<int64_t>(found);
  }

  uint64_t word() {
    uint64_t word = 0;
    std::memcpy(&word, bytes(sizeof word).data(), sizeof word);
    return word;
  }

  std::string_view text() { return bytes(number()); }
  void align_to(size_t multiple) { bytes((multiple - (all_.size() - rest_.size()) % multiple) % multiple); }

  static void require(bool sound) {
    if (!sound) throw Damaged("its contents make no sense");
  }

 private:
  std::string_view all_;
  std::string_view rest_;
};

uint64_t checksum_of(std::string_view bytes);

}  // namespace headrace::cache
