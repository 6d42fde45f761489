#include "io/reader.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/error.h"
#include "core/work.h"
#include "io/descriptor.h"

namespace headrace {
namespace {

constexpr size_t kStepBytes = size_t{4} << 20;  // between chances to cancel

class FileReader : public Reader {
 public:
  explicit FileReader(std::string path) : path_(std::move(path)), file_(path_) {}

  const std::string& path() const { return path_; }

  bool starts_with(std::string_view magic) const {
    std::string head(magic.size(), '\0');
    return pread(file_.number(), head.data(), head.size(), 0) > 0 && head == magic;
  }

 private:
  size_t read_some(std::span<std::byte> out) override {
    for (;;) {
      const ssize_t got = ::read(file_.number(), out.data(), out.size());
      if (got >= 0) return got;
      if (errno != EINTR) fail_with_errno("read", path_);
    }
  }

  std::string path_;
  ReadableFile file_;
};

// Feeds a file to a decompressor, frame after frame.
class Decompressor : public Reader {
 public:
  explicit Decompressor(std::unique_ptr<FileReader> file) : file_(std::move(file)) {}

 protected:
  struct Step {
    size_t consumed;
    size_t produced;
    bool frame_ended;
    const char* damage;  // found after what was produced
  };
  virtual Step step(std::span<std::byte> in, std::span<std::byte> out) = 0;

  [[noreturn]] void damaged(std::string_view why) const { fail("{} is damaged: {}.", file_->path(), why); }

 private:
  size_t read_some(std::span<std::byte> out) override {
    for (;;) {
      throw_if_cancelled();
      if (damage_ != nullptr) damaged(damage_);
      if (pending_.empty()) pending_ = std::span(buffer_).first(file_->read(buffer_));
      const bool file_ended = pending_.empty();
      if (file_ended && between_frames_) return 0;
      const Step done = step(pending_, out);
      pending_ = pending_.subspan(done.consumed);
      between_frames_ = done.frame_ended;
      damage_ = done.damage;
      if (done.produced > 0) return done.produced;
      if (file_ended && !between_frames_ && damage_ == nullptr) damaged("its compressed data stops short");
    }
  }

  std::unique_ptr<FileReader> file_;
  std::array<std::byte, 1 << 16> buffer_;
  std::span<std::byte> pending_;
  bool between_frames_ = false;
  const char* damage_ = nullptr;
};

class GzipReader : public Decompressor {
 public:
  explicit GzipReader(std::unique_ptr<FileReader> file) : Decompressor(std::move(file)) {
    isal_inflate_init(&state_);
  }

 private:
  Step step(std::span<std::byte> in, std::span<std::byte> out) override {
    if (state_.block_state == ISAL_BLOCK_FINISH) isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    state_.next_in = reinterpret_cast<uint8_t*>(in.data());
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    const int status = isal_inflate(&state_);
    const char* damage =
        status == ISAL_INCORRECT_CHECKSUM ? "its gzip checksum is wrong" : "its gzip data is invalid";
    return {in.size() - state_.avail_in, out.size() - state_.avail_out,
            state_.block_state == ISAL_BLOCK_FINISH, status == ISAL_DECOMP_OK ? nullptr : damage};
  }

  inflate_state state_{};
};

class ZstdReader : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  Step step(std::span<std::byte> in, std::span<std::byte> out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(state_.get(), &target, &source);
    return {source.pos, target.pos, status == 0,
            ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

size_t Reader::read(std::span<std::byte> out) {
  size_t filled = 0;
  try {
    while (filled < out.size() && !failure_) {
      throw_if_cancelled();
      const size_t got = read_some(out.subspan(filled, std::min(out.size() - filled, kStepBytes)));
      if (got == 0) break;
      filled += got;
    }
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  if (failure_ && filled == 0) std::rethrow_exception(failure_);
  return filled;
}

std::unique_ptr<Reader> open_reader(const std::string& path) {
  auto file = std::make_unique<FileReader>(path);
  if (file->starts_with("\x1f\x8b\x08")) return std::make_unique<GzipReader>(std::move(file));
  if (file->starts_with("\x28\xb5\x2f\xfd")) return std::make_unique<ZstdReader>(std::move(file));
  return file;
}

}  // namespace headrace
