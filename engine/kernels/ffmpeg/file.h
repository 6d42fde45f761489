#pragma once

#include <cstring>
#include <functional>
#include <span>

#include "core/error.h"

namespace headrace::ffmpeg {

// A file's bytes, wherever they are.
struct File {
  // `data` must outlive it.
  static File of(std::string_view data) {
    return {std::ssize(data), [data](int64_t offset, std::span<std::byte> out) {
              return data.copy(reinterpret_cast<char*>(out.data()), out.size(), offset);
            }};
  }

  int64_t size = 0;
  std::function<size_t(int64_t offset, std::span<std::byte> out)> read_at;  // `offset` is at most the size
  int bytes_a_read = 32 << 10;
};

}  // namespace headrace::ffmpeg
