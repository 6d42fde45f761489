#include "io/decompression.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/error.h"
#include "core/work.h"
#include "io/archive.h"

namespace headrace {
namespace {

using namespace std::string_view_literals;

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
    // Tape and tar tools pad a file with zeros to a whole block.
    if (state_.block_state == ISAL_BLOCK_FINISH && !in.empty() && in.front() == std::byte{0}) {
      const auto end = std::ranges::find_if(in, [](std::byte each) { return each != std::byte{0}; });
      return {static_cast<size_t>(end - in.begin()), 0, true, nullptr};
    }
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
  explicit ZstdReader(std::unique_ptr<StoredBytes> file) : Decompressor(std::move(file)) {
    // `zstd --long=31` is how large text dumps are published. Only a file that needs the window gets it.
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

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

// bzip2, xz, or a zip of one file. gzip and zstd have readers of their own, which are faster.
class LibraryReader : public Reader {
 public:
  LibraryReader(std::unique_ptr<StoredBytes> file, bool zip)
      : path_(file->path()), archive_(Archive::of_stream(path_, std::move(file), zip)), name_(next_file()) {}

  bool compressed() const override { return true; }

 private:
  // Passes over folders, and what macOS and Windows add to an archive. Returns nothing at the end.
  std::optional<std::string> next_file() {
    while (const std::optional<ArchiveEntry> entry = archive_->next_entry()) {
      const std::string& name = entry->name;
      const std::string base = name.substr(name.rfind('/') + 1);
      if (name == "[Content_Types].xml" || name.starts_with("xl/") || name.starts_with("docProps/") ||
          name == "mimetype")
        fail("{} is an Excel workbook or another office document. Save it as CSV.", path_);
      if (entry->kind == ArchiveEntry::Kind::File && !base.starts_with("._") && base != ".DS_Store" &&
          base != "Thumbs.db")
        return name;
    }
    return std::nullopt;
  }

  size_t read_some(std::span<std::byte> out) override {
    if (!name_) return 0;
    if (const size_t got = archive_->read(out)) return got;
    if (const auto other = next_file())
      fail("{} holds several files, such as {} and {}. Unpack it, and name those to read.", path_, *name_,
           *other);
    name_.reset();
    return 0;
  }

  std::string path_;
  std::unique_ptr<Archive> archive_;
  std::optional<std::string> name_;  // of the file being read
};

bool is_zstd(std::string_view head) {
  const bool skippable_frame =
      head.size() > 8 && (head[0] & 0xf0) == 0x50 && head.substr(1, 3) == "\x2a\x4d\x18";
  return skippable_frame || head.starts_with("\x28\xb5\x2f\xfd");
}

bool is_bzip2(std::string_view head) {
  return head.size() > 10 && head.starts_with("BZh") &&
         (head.substr(4, 6) == "1AY&SY" || head.substr(4, 6) == "\x17rE8P\x90");
}

// An .npz is a zip too, whose members its own reader finds by name.
bool is_zip_of_a_file(const std::string& path, std::string_view head) {
  constexpr size_t kNameLength = 26;
  constexpr size_t kName = 30;
  if (head.size() <= kName || !head.starts_with("PK\x03\x04")) return false;
  const std::string_view name = head.substr(kName, static_cast<uint8_t>(head[kNameLength]));
  return !name.ends_with(".npy") && !path.ends_with(".npz");
}

}  // namespace

std::unique_ptr<Reader> decompressed(std::unique_ptr<StoredBytes>& file, Compression compression,
                                     std::string_view head) {
  if (compression == Compression::ByContent) {
    if (head.starts_with("\x1f\x8b\x08")) compression = Compression::Gzip;
    if (is_zstd(head)) compression = Compression::Zstd;
    if (is_bzip2(head) || head.starts_with("\xfd\x37zXZ\0"sv))
      return std::make_unique<LibraryReader>(std::move(file), false);
    if (is_zip_of_a_file(file->path(), head)) return std::make_unique<LibraryReader>(std::move(file), true);
  }
  if (compression == Compression::Zstd) return std::make_unique<ZstdReader>(std::move(file));
  if (compression != Compression::Gzip && compression != Compression::Zlib) return nullptr;
  return std::make_unique<DeflateReader>(std::move(file), compression == Compression::Gzip);
}

}  // namespace headrace
