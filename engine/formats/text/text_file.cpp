#include "formats/text/text_file.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "kernels/text/scanning.h"

namespace headrace {
namespace {

using namespace std::string_view_literals;

struct Mark {
  std::string_view bytes;
  std::string_view meaning;
};

constexpr std::array kByteOrderMarks{Mark{"\xef\xbb\xbf", "utf-8"}, Mark{"\xff\xfe\0\0"sv, "utf-32le"},
                                     Mark{"\0\0\xfe\xff"sv, "utf-32be"}, Mark{"\xff\xfe", "utf-16le"},
                                     Mark{"\xfe\xff", "utf-16be"}};

constexpr std::array kOtherFormats{Mark{"\xd0\xcf\x11\xe0", "an Excel workbook. Save it as CSV"},
                                   Mark{"PAR1\x15", "a Parquet file. Read it with a parquet node"}};

}  // namespace

int64_t count_line_ends(std::string_view text, LineEnds ends) {
  int64_t count = scan::count_letter(text, '\n');
  for (size_t at = 0; ends == LineEnds::Any && (at = text.find('\r', at)) != std::string_view::npos; ++at)
    count += text.substr(at + 1).starts_with('\n') ? 0 : 1;
  return count;
}

TextFile::TextFile(std::string path, const TextOptions& options)
    : path_(std::move(path)),
      options_(options),
      names_(numbered_records(path_ + " line")),
      reader_(open_start()) {
  if (options_.encoding == kUndecoded) return;
  start_decoding();
  const std::string_view start = peek(kSampleBytes + 1);
  for (const Mark& mark : kOtherFormats) {
    if (start.starts_with(mark.bytes)) fail("{} is not text: it is {}.", path_, mark.meaning);
  }
  if (!decoded_ && start.size() >= 4 && (start[0] == '\0') != (start[1] == '\0') &&
      (start[0] == '\0' ? start[2] : start[3]) == '\0') {
    fail("{} seems to be UTF-16 with no byte-order mark. Set encoding: utf-16{}.", path_,
         start[0] == '\0' ? "be" : "le");
  }
  // A CR ends a line only in a file with no LF. Otherwise a stray CR would misalign files that are paired
  // line by line.
  if (start.find('\n') == std::string_view::npos && start.find('\r') < kSampleBytes) ends_ = LineEnds::Any;
}

BlockReader TextFile::open_start() {
  std::unique_ptr<Reader> reader = open_reader(path_);
  may_jump_ = !reader->compressed();
  return BlockReader(std::move(reader));
}

void TextFile::start_decoding() {
  std::string& encoding = options_.encoding;
  const std::string_view start = peek(kSampleBytes + 1);
  for (const Mark& mark : kByteOrderMarks) {
    if (!start.starts_with(mark.bytes)) continue;
    encoding = mark.meaning;
    reader_.drop(mark.bytes.size());
    break;
  }
  decoded_ = encoding != "utf-8";
  if (decoded_) reader_ = BlockReader(decoding_reader(std::move(reader_), encoding, path_));
}

std::string_view TextFile::peek(size_t bytes) {
  reader_.fill(bytes);
  return reader_.held().substr(0, bytes);
}

void TextFile::skip(size_t bytes) {
  line_ += count_line_ends(reader_.held().substr(0, bytes), ends_);
  reader_.drop(bytes);
}

void TextFile::cut_by(Cut cut, size_t scale) {
  cut_ = std::move(cut);
  options_.block_bytes = std::min(options_.block_bytes * scale, kMaxTextRecordBytes);
}

size_t TextFile::whole_records(std::string_view text, bool last_chance) const {
  if (cut_) return cut_(text, last_chance);
  const size_t last = ends_ == LineEnds::Lf ? text.rfind('\n') : text.find_last_of("\r\n");
  return last == std::string_view::npos ? 0 : last + 1;
}

size_t TextFile::next_cut() {
  for (size_t size = options_.block_bytes;; size = std::min(2 * size, kMaxTextRecordBytes)) {
    std::string_view text = peek(size + 1);
    const bool goes_on = text.size() > size;
    if (goes_on && !text.ends_with("\r\n")) text.remove_suffix(1);
    if (const size_t end = whole_records(text, false); end > 0) return end;
    if (goes_on && size < kMaxTextRecordBytes) continue;
    if (!goes_on) reader_.throw_if_damaged();
    if (const size_t end = whole_records(text, true); end > 0) return end;
    if (!goes_on) return text.size();
    fail("{}: the record is too long: the limit is {}.", names_->name(line_),
         format_bytes(kMaxTextRecordBytes));
  }
}

std::optional<RecordBlock> TextFile::next_block() {
  const size_t size = next_cut();
  if (size == 0) return std::nullopt;
  std::vector<int64_t> cursor{reader_.offset(), line_};
  Bytes text = reader_.take(size);
  int64_t lines = count_line_ends(text.view(), ends_);
  const int64_t first_line = std::exchange(line_, line_ + lines);
  if (const char last = text.view().back(); last != '\n' && (last != '\r' || ends_ == LineEnds::Lf)) {
    auto ended = std::make_shared<Buffer>(size + 1);
    char* data = reinterpret_cast<char*>(ended->data());
    data[text.view().copy(data, size)] = '\n';
    text = Bytes(std::move(ended), {data, size + 1});
    ++lines;
  }
  TextBlock block{std::move(text), first_line,        lines,     ends_,
                  names_,          options_.encoding, cursor[0], peek(1).empty()};
  return RecordBlock{[parse = parse_, block = std::move(block)] { return (*parse)(block); }, size,
                     std::move(cursor)};
}

void TextFile::jump_near(int64_t offset) {
  if (!may_jump_ || decoded_ || !go_to(std::array{offset, kAfterJump + offset})) return;
  // The offset may lie within a record, even within quotes. Cutting finds its step again within one block.
  const size_t usual = std::exchange(options_.block_bytes, std::min(options_.block_bytes, kSampleBytes));
  reader_.drop(next_cut());
  options_.block_bytes = usual;
}

bool TextFile::go_to(std::span<const int64_t> cursor) {
  if (cursor.size() != 2 || cursor[0] < reader_.offset() || cursor[1] < line_) return false;
  line_ = cursor[1];
  if (!decoded_) reader_ = BlockReader(open_reader(path_, {.offset = cursor[0]}), cursor[0]);
  // The offset counts decoded bytes, so reaching it means decoding everything before it.
  while (reader_.offset() < cursor[0]) {
    const size_t size = peek(std::min<size_t>(kBlockBytes, cursor[0] - reader_.offset())).size();
    if (size == 0) return false;
    reader_.drop(size);
  }
  return true;
}

}  // namespace headrace
