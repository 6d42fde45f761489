#include "formats/text/encodings.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/error.h"
#include "core/json_writer.h"
#include "core/text.h"

namespace headrace {
namespace {

constexpr size_t kBytesDecodedAtOnce = size_t{64} << 10;

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

Converter converter_from(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : converter, iconv_close};
}

// How many bytes an encoding's shortest character takes: 1, 2 or 4.
size_t unit_of(const std::string& encoding) {
  std::array<char, 4> zeros{};
  std::array<char, 16> decoded{};
  char* in = zeros.data();
  char* out = decoded.data();
  size_t in_left = zeros.size();
  size_t out_left = decoded.size();
  iconv(converter_from(encoding).get(), &in, &in_left, &out, &out_left);
  return out == decoded.data() ? 1 : std::max<size_t>(zeros.size() / (out - decoded.data()), 1);
}

class DecodingReader : public Reader {
 public:
  DecodingReader(BlockReader encoded, const std::string& encoding, const std::string& path)
      : encoded_(std::move(encoded)), converter_(converter_from(encoding)) {
    if (!converter_) fail("cannot read {}: this system cannot decode {}.", path, encoding);
    unit_ = unit_of(encoding);
  }

 private:
  size_t read_some(std::span<std::byte> out) override {
    while (pending_.empty() && !ended_) decode_more();
    const size_t size = pending_.copy(reinterpret_cast<char*>(out.data()), out.size());
    pending_.remove_prefix(size);
    return size;
  }

  void decode_more() {
    constexpr size_t kLongestCharacter = 16;
    if (encoded_.held().size() < kLongestCharacter) encoded_.fill(kBytesDecodedAtOnce);
    ended_ = encoded_.held().empty();
    if (ended_) encoded_.throw_if_damaged();
    char* in = const_cast<char*>(encoded_.held().data());
    size_t in_left = encoded_.held().size();
    char* out = decoded_.data();
    size_t out_left = decoded_.size();
    // At the end, a null input flushes a letter that iconv held back in case an accent followed.
    iconv(converter_.get(), ended_ ? nullptr : &in, &in_left, &out, &out_left);
    pending_ = {decoded_.data(), out};
    if (!ended_ && pending_.empty() && in_left == encoded_.held().size()) {
      if (errno == EINVAL) encoded_.throw_if_damaged();
      pending_ = {&kUndecodable, 1};
      in_left -= std::min(unit_, in_left);
    }
    encoded_.drop(encoded_.held().size() - in_left);
  }

  BlockReader encoded_;
  Converter converter_;
  size_t unit_ = 1;
  std::array<char, kBytesDecodedAtOnce> decoded_{};
  std::string_view pending_;
  bool ended_ = false;
};

}  // namespace

std::string known_encoding(std::string_view name) {
  std::string lower = lower_ascii(name);
  std::string joined =
      lower;  // Python's names, such as latin-1 and utf-16-le, are iconv's without the dashes
  std::erase_if(joined, [](char letter) { return letter == '-' || letter == '_'; });
  if (joined == "utf8" || joined == "utf8sig") return "utf-8";
  if (lower == kUndecoded) return lower;
  // A slash would enable iconv's //IGNORE and //TRANSLIT, and an empty name would select the locale's
  // encoding.
  if (!joined.empty() && lower.find('/') == std::string::npos) {
    if (converter_from(lower)) return lower;
    if (converter_from(joined)) return joined;
  }
  fail("there is no encoding called {}. Use a name from `iconv --list`, such as windows-1252.",
       excerpt(name));
}

std::string is_not_in(std::string_view encoding) {
  return fmt::format("is not {}. {}", encoding == "utf-8" || encoding == kUndecoded ? "UTF-8" : encoding,
                     kEncodingRemedy);
}

std::string excerpt(std::string_view text) {
  constexpr size_t kMostShown = 60;
  size_t end = std::min(text.size(), kMostShown);
  while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  // JSON's escapes show control characters, but quotes and backslashes should look as they do in the file.
  const std::string escaped = json_string(text.substr(0, end));
  std::string shown = "`";
  for (size_t at = 1; at + 1 < escaped.size(); ++at) {
    if (escaped[at] == '\\' && (escaped[at + 1] == '"' || escaped[at + 1] == '\\')) ++at;
    shown += escaped[at];
  }
  return shown + (end < text.size() ? "…`" : "`");
}

std::unique_ptr<Reader> decoding_reader(BlockReader encoded, const std::string& encoding,
                                        const std::string& path) {
  return std::make_unique<DecodingReader>(std::move(encoded), encoding, path);
}

}  // namespace headrace
