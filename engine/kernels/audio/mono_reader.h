#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/error.h"
#include "kernels/audio/container.h"

namespace headrace::audio {

// A file's samples in order, with its channels averaged.
class MonoReader {
 public:
  explicit MonoReader(const Container& container) : container_(container) {}
  MonoReader(const MonoReader&) = delete;
  MonoReader& operator=(const MonoReader&) = delete;
  virtual ~MonoReader() = default;

  virtual int rate() const = 0;
  // The length in the header. A FLAC file that was written to a pipe has none.
  virtual std::optional<int64_t> stated_length() const { return std::nullopt; }
  int64_t length_read() const { return length_read_; }

  // Fills the start of `room`, and returns that part: nothing at the end.
  virtual std::span<float> read(std::span<float> room) = 0;

  [[noreturn]] void refuse(std::string_view reason) const {
    fail("cannot decode the {} file: {}.", container_.name, reason);
  }

 protected:
  Container container_;
  int64_t length_read_ = 0;
};

std::unique_ptr<MonoReader> open_with_ffmpeg(const Container& container);

}  // namespace headrace::audio
