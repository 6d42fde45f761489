#include "io/reader.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "core/work.h"
#include "io/descriptor.h"
#include "io/remote/files.h"

namespace headrace {
namespace {

constexpr size_t kStepBytes = size_t{4} << 20;  // between chances to cancel

class FileReader : public StoredBytes {
 public:
  explicit FileReader(const std::string& path) : file_(path) {}

  const std::string& path() const override { return file_.path(); }
  void seek(int64_t offset) override { offset_ = offset; }

  std::string head(size_t size) override {
    std::string head(size, '\0');
    head.resize(file_.read_at(0, std::as_writable_bytes(std::span(head))));
    return head;
  }

 private:
  size_t read_some(std::span<std::byte> out) override {
    const size_t got = file_.read_at(offset_, out);
    offset_ += static_cast<int64_t>(got);
    return got;
  }

  ReadableFile file_;
  int64_t offset_ = 0;
};

// Feeds a file to a decompressor, frame after frame.
class Decompressor : public Reader {
 public:
  explicit Decompressor(std::unique_ptr<StoredBytes> file) : file_(std::move(file)) {}

  bool compressed() const override { return true; }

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

  std::unique_ptr<StoredBytes> file_;
  std::array<std::byte, 1 << 16> buffer_;
  std::span<std::byte> pending_;
  bool between_frames_ = true;
  const char* damage_ = nullptr;
};

class DeflateReader : public Decompressor {
 public:
  DeflateReader(std::unique_ptr<StoredBytes> file, bool gzip) : Decompressor(std::move(file)), gzip_(gzip) {
    isal_inflate_init(&state_);
  }

 private:
  Step step(std::span<std::byte> in, std::span<std::byte> out) override {
    if (state_.block_state == ISAL_BLOCK_FINISH) isal_inflate_reset(&state_);
    state_.crc_flag = gzip_ ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
    state_.next_in = reinterpret_cast<uint8_t*>(in.data());
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    int status = gzip_ && state_.wrapper_flag == 0 ? read_gzip_header() : ISAL_DECOMP_OK;
    if (status == ISAL_END_INPUT) return {in.size(), 0, false, nullptr};
    if (status == ISAL_DECOMP_OK) status = isal_inflate(&state_);
    const char* checksum = gzip_ ? "its gzip checksum is wrong" : "its zlib checksum is wrong";
    const char* invalid = gzip_ ? "its gzip data is invalid" : "its zlib data is invalid";
    const char* damage = status == ISAL_INCORRECT_CHECKSUM ? checksum : invalid;
    // After an error, ISA-L may report more unused input than this call gave it.
    return {in.size() - std::min<size_t>(in.size(), state_.avail_in), out.size() - state_.avail_out,
            state_.block_state == ISAL_BLOCK_FINISH, status == ISAL_DECOMP_OK ? nullptr : damage};
  }

  // The header is parsed separately, because isal_inflate loses one that spans two inputs. ISA-L 2.30 also
  // miscomputes a header's own checksum.
  int read_gzip_header() {
    const int status = isal_read_gzip_header(&state_, &header_);
    if (status != ISAL_DECOMP_OK && status != ISAL_INCORRECT_CHECKSUM) return status;
    header_ = {};
    state_.wrapper_flag = 1;
    state_.block_state = ISAL_BLOCK_NEW_HDR;
    return ISAL_DECOMP_OK;
  }

  bool gzip_;
  isal_gzip_header header_{};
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

Compression compression_of(StoredBytes& file) {
  const std::string head = file.head(4);
  if (head.starts_with("\x1f\x8b\x08")) return Compression::Gzip;
  return head == "\x28\xb5\x2f\xfd" ? Compression::Zstd : Compression::None;
}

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

int64_t Reader::discard(int64_t count) {
  std::vector<std::byte> scratch(std::min<int64_t>(count, 1 << 18));
  int64_t passed = 0;
  for (size_t got = 1; passed < count && got > 0; passed += static_cast<int64_t>(got))
    got = read(std::span(scratch).first(std::min<size_t>(count - passed, scratch.size())));
  return passed;
}

std::unique_ptr<Reader> open_reader(const std::string& path, const ReaderOptions& options) {
  std::unique_ptr<StoredBytes> file =
      is_remote(path) ? remote::open_stream(path) : std::make_unique<FileReader>(path);
  const Compression compression =
      options.compression == Compression::ByContent ? compression_of(*file) : options.compression;
  if (compression == Compression::None) {
    file->seek(options.offset);
    return file;
  }
  std::unique_ptr<Reader> reader;
  if (compression == Compression::Zstd) {
    reader = std::make_unique<ZstdReader>(std::move(file));
  } else {
    reader = std::make_unique<DeflateReader>(std::move(file), compression == Compression::Gzip);
  }
  reader->discard(options.offset);
  return reader;
}

}  // namespace headrace
