#include "kernels/audio/container.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"
#include "kernels/audio/decode.h"

namespace headrace::audio {
namespace {

uint64_t little_endian(std::string_view bytes) {
  return std::accumulate(bytes.rbegin(), bytes.rend(), uint64_t{0},
                         [](uint64_t number, uint8_t byte) { return number << 8 | byte; });
}

std::string_view without_id3_tag(std::string_view data) {
  constexpr size_t kHeader = 10;
  if (!data.starts_with("ID3") || data.size() < kHeader) return data;
  size_t size = 0;
  for (const char byte : data.substr(6, 4)) size = size << 7 | (byte & 0x7F);
  return data.substr(std::min(data.size(), data.find_first_not_of('\0', kHeader + size)));
}

std::string_view name_of_container(std::string_view data) {
  if ((data.starts_with("RIFF") || data.starts_with("RIFX") || data.starts_with("RF64")) &&
      has_at(data, 8, "WAVE"))
    return "WAV";
  if (data.starts_with("fLaC")) return "FLAC";
  if (data.starts_with("OggS")) return "Ogg";
  if (data.starts_with("NIST_1A")) return "SPHERE";
  if (data.starts_with("FORM") && has_at(data, 8, "AIF")) return "AIFF";
  if (data.size() > 3 && data[0] == '\xFF' && (data[1] & 0xE0) == 0xE0 && (data[2] & 0xF0) != 0xF0)
    return (data[1] & 6) == 0 ? "AAC" : "MP3";
  if (has_at(data, 4, "ftyp")) return "MP4";
  return data.starts_with("\x1A\x45\xDF\xA3") ? "Matroska" : "";
}

// libsndfile stops at an MP3 file's stated length, or else at a guess. Joined files state only the first's.
bool states_whole_length(std::string_view data) {
  constexpr size_t kMostTagBytes = 2048;
  const std::string_view start = data.substr(0, 64);
  const size_t at = std::min(start.find("Xing"), start.find("Info"));
  if (at == start.npos || at + 16 > data.size()) return false;
  const bool counts_bytes = (data[at + 7] & 3) == 3;
  return !counts_bytes ||
         __builtin_bswap32(little_endian(data.substr(at + 12, 4))) + kMostTagBytes >= data.size();
}

bool needs_ffmpeg(std::string_view name, std::string_view data) {
  const auto starts_have = [&](std::string_view text, size_t bytes) {
    return data.substr(0, bytes).find(text) != data.npos;
  };
  if (name == "MP3") return !states_whole_length(data);
  if (name == "Ogg")
    return starts_have(
        "\x7F"
        "FLAC",
        64);
  if (name == "SPHERE") return starts_have("shorten", 1024);
  return name == "AAC" || name == "MP4" || name == "Matroska";
}

// libsndfile reads as much of these as there is.
void check_length(std::string_view name, std::string_view data) {
  uint64_t stated = 0;
  if (name == "AIFF") stated = 8 + __builtin_bswap32(little_endian(data.substr(4, 4)));
  if (name == "SPHERE") {
    const auto field = [header = std::string(data.substr(0, 1024))](const std::string& key) -> uint64_t {
      const size_t at = header.find(key + " -i ");
      return at == header.npos ? 0 : std::strtoull(&header[at + key.size() + 4], nullptr, 10);
    };
    stated = field("sample_count") * field("sample_n_bytes") * field("channel_count") + 1024;
  }
  if (stated > data.size() + 1)
    fail("cannot decode the {} file: it is truncated, with {} of its {} bytes.", name, data.size(), stated);
}

[[noreturn]] void refuse(std::string_view data) {
  if (data.empty()) fail("cannot decode the sound: the file is empty.");
  if (is_lfs_pointer(data)) fail("cannot decode the sound: it is a Git LFS pointer. Run git lfs pull.");
  constexpr size_t kLongestPath = 256;
  const auto is_text = [](uint8_t byte) { return byte >= ' '; };
  if (data.size() <= kLongestPath && std::all_of(data.begin(), data.end(), is_text))
    fail("cannot decode the sound: it is the text \"{}\". For a path, write read_file(path).", data);
  fail("cannot decode the sound: it is not a WAV, FLAC, Ogg, MP3, AAC, AIFF or SPHERE file.");
}

void check_wav(std::string_view data) {
  constexpr size_t kChunkHeader = 8;
  // A program that writes to a pipe cannot go back to fill in the size, and leaves about 2 or 4 GiB there.
  const auto is_placeholder = [](uint64_t size) {
    return size >= 0x7FFF0000 && ((size + 0x10000) & 0x7FFE0000) == 0;
  };
  std::optional<uint64_t> long_size;
  for (size_t at = 12; at + kChunkHeader <= data.size();) {
    throw_if_cancelled();
    const std::string_view name = data.substr(at, 4);
    uint64_t size = little_endian(data.substr(at + 4, 4));
    if (data.starts_with("RIFX")) size = __builtin_bswap32(size);
    const std::string_view rest = data.substr(at + kChunkHeader);
    if (name == "ds64" && rest.size() >= 16) long_size = little_endian(rest.substr(8, 8));
    if (name == "data") {
      if (!long_size && is_placeholder(size)) return;
      size = long_size.value_or(size);
      if (size > rest.size()) {
        fail("cannot decode the WAV file: it is truncated, with {} of its {} bytes of samples.", rest.size(),
             size);
      }
      if (size == 0 && !rest.empty() && !rest.starts_with("LIST")) {
        fail("cannot decode the WAV file: its header counts no samples, but {} follow. Save it again.",
             count_of(std::ssize(rest), "byte"));
      }
      return;
    }
    at += kChunkHeader + size;
    if (size % 2 == 1 && !has_at(data, at, "data")) ++at;  // some programs leave out the padding
  }
  fail("cannot decode the WAV file: it is truncated or damaged before its samples.");
}

void check_ogg(std::string_view data) {
  constexpr size_t kPageHeader = 27;
  constexpr char kFirstPage = 2;
  constexpr char kLastPage = 4;
  bool ended = false;
  for (size_t at = 0; has_at(data, at, "OggS") && at + kPageHeader <= data.size();) {
    throw_if_cancelled();
    const char flags = data[at + 5];
    if (at > 0 && (flags & kFirstPage) != 0)
      fail("cannot decode the Ogg file: it holds several streams. Save its sound as one.");
    const size_t segments = static_cast<uint8_t>(data[at + kPageHeader - 1]);
    for (const uint8_t size : data.substr(at + kPageHeader, segments)) at += size;
    at += kPageHeader + segments;
    ended = (flags & kLastPage) != 0 && at <= data.size();
  }
  if (!ended) fail("cannot decode the Ogg file: it is truncated or damaged before its last page.");
}

}  // namespace

bool is_sound_file(std::string_view data) { return !name_of_container(without_id3_tag(data)).empty(); }

Container checked_container(std::string_view data) {
  const std::string_view untagged = without_id3_tag(data);
  const std::string_view name = name_of_container(untagged);
  if (name.empty()) refuse(untagged.empty() ? data : untagged);
  if (name == "WAV") check_wav(untagged);
  if (name == "Ogg") check_ogg(untagged);
  if (needs_ffmpeg(name, untagged)) return {name, untagged, true};
  check_length(name, untagged);
  return {name, untagged};
}

}  // namespace headrace::audio
