#include "cache/cache_file.h"

#include <algorithm>

#include "core/work.h"

namespace headrace::cache {
namespace {

// A compromise: a shuffle reads a whole block for each element, but sequential reading has a cost per block.
constexpr size_t kBlockBytes = 64 << 10;
constexpr int64_t kHeaderBytes = 16;
constexpr int64_t kFooterBytes = 16;

std::string header() { return fmt::format("{}{:c}", kMagic, static_cast<char>(kFormatVersion)); }

}  // namespace

CacheWriter::CacheWriter(std::unique_ptr<Draft> draft, std::string key)
    : draft_(std::move(draft)), key_(std::move(key)) {
  draft_->append(header());
}

uint64_t CacheWriter::kind_of(const Chunk& chunk) {
  if (chunk.failed()) return 0;
  const auto known =
      std::find_if(signatures_.rbegin(), signatures_.rend(), [&](const SignaturePtr& signature) {
        return signature == chunk.signature || *signature == *chunk.signature;
      });
  if (known != signatures_.rend()) return signatures_.rend() - known;
  signatures_.push_back(chunk.signature);
  return signatures_.size();
}

void CacheWriter::add(const Chunk& chunk) {
  if (chunk.empty()) return;
  const uint64_t kind = kind_of(chunk);
  if (kind != block_kind_ || chunk.failed()) end_block();
  block_kind_ = kind;
  if (chunk.failed()) ++failures_;
  const size_t element_bytes = std::max<size_t>(1, chunk.byte_size() / chunk.size);
  for (int64_t row = 0; row < chunk.size;) {
    const auto room =
        static_cast<int64_t>((kBlockBytes - block_.bytes() + element_bytes - 1) / element_bytes);
    const int64_t count = std::min({room, chunk.size - row, kMaxBlockElements - block_.elements()});
    block_.add(chunk.slice(row, count));
    row += count;
    if (block_.bytes() >= kBlockBytes || block_.elements() == kMaxBlockElements) end_block();
  }
}

void CacheWriter::end_block() {
  if (block_.elements() == 0) return;
  put_number(index_, block_.elements());
  const std::string_view bytes = block_.take(block_kind_);
  put_number(index_, bytes.size());
  put_word(index_, checksum_of(bytes));
  ++blocks_;
  draft_->append(bytes);
}

void CacheWriter::publish(std::string_view description, std::string_view readings) {
  end_block();
  std::string summary;
  put_text(summary, key_);
  put_text(summary, description);
  put_text(summary, readings);
  put_number(summary, failures_);
  put_number(summary, signatures_.size());
  for (const SignaturePtr& signature : signatures_) put_signature(summary, *signature);
  put_number(summary, blocks_);
  summary += index_;
  identity_ = checksum_of(summary);
  put_word(summary, summary.size());
  put_word(summary, identity_);
  draft_->append(summary);
  draft_->publish();
}

std::unique_ptr<CacheFile> CacheFile::open(const std::filesystem::path& folder, const std::string& key) {
  const WorkScope unwitnessed({current_work().control, current_work().memory});
  const std::string path = path_of(folder, key);
  try {
    return std::make_unique<CacheFile>(path, key);
  } catch (const Damaged&) {
    throw;
  } catch (const Error&) {
    if (access(path.c_str(), F_OK) != 0) return nullptr;
    throw Damaged("it cannot be read");
  }
}

CacheFile::CacheFile(const std::string& path, const std::string& key) : file_(path) {
  const std::string start = read_bytes(0, kHeaderBytes);
  if (!start.starts_with(kMagic)) throw Damaged("it does not begin as a cache does");
  if (start != header())
    throw Damaged(fmt::format("its format is version {}, and this release reads {}",
                              static_cast<uint8_t>(start.back()), kFormatVersion));
  const std::string footer = read_bytes(file_.size() - kFooterBytes, kFooterBytes);
  Scanner words(footer);
  const auto size = static_cast<int64_t>(words.word());
  identity_ = words.word();
  if (size < 0 || size > file_.size() - kHeaderBytes - kFooterBytes) throw Damaged("its end is missing");
  const int64_t blocks_end = file_.size() - kFooterBytes - size;
  const std::string summary = read_bytes(blocks_end, size);
  if (checksum_of(summary) != identity_) throw Damaged("the checksum of its index is wrong");
  read_summary(summary, key, blocks_end);
}

std::string CacheFile::read_bytes(int64_t offset, int64_t size) const {
  std::string bytes(size, '\0');
  if (file_.read_at(offset, std::as_writable_bytes(std::span(bytes))) < bytes.size())
    throw Damaged("its end is missing");
  return bytes;
}

void CacheFile::read_summary(std::string_view summary, const std::string& key, int64_t blocks_end) {
  Scanner in(summary);
  if (in.text() != key) throw Damaged("it was written under another name");
  description_ = in.text();
  readings_ = in.text();
  const uint64_t failures = in.number();
  for (int64_t count = in.number_up_to(in.left()); count > 0; --count)
    signatures_.push_back(scan_signature(in));
  uniform_ = failures == 0 && signatures_.size() <= 1;
  blocks_.resize(in.number_up_to(in.left()));
  Block last{kHeaderBytes, 0, 0};
  for (Block& block : blocks_) {
    const int64_t elements = in.number_up_to(kMaxBlockElements);
    Scanner::require(elements > 0);
    last = block = {last.end_byte + in.number_up_to(blocks_end - last.end_byte), last.end_element + elements,
                    in.word()};
  }
  Scanner::require(last.end_byte == blocks_end);
}

size_t CacheFile::block_of(int64_t position) const {
  return std::partition_point(blocks_.begin(), blocks_.end(),
                              [&](const Block& block) { return block.end_element <= position; }) -
         blocks_.begin();
}

Chunk CacheFile::read(size_t block) const {
  const int64_t begin = block == 0 ? kHeaderBytes : blocks_[block - 1].end_byte;
  const auto buffer = std::make_shared<Buffer>(blocks_[block].end_byte - begin);
  size_t got = 0;
  try {
    got = file_.read_at(begin, {buffer->data(), buffer->size()});
  } catch (const Error&) {
    throw Damaged("it cannot be read");
  }
  if (checksum_of({reinterpret_cast<const char*>(buffer->data()), got}) != blocks_[block].checksum)
    throw Damaged(fmt::format("the checksum at byte {} is wrong", begin));
  Chunk chunk = decode_block(buffer, blocks_[block].end_element - first_of(block), signatures_);
  Scanner::require(!uniform_ || !chunk.failed());
  return chunk;
}

}  // namespace headrace::cache
