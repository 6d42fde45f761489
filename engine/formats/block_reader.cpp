#include "formats/block_reader.h"

#include <algorithm>

#include "core/error.h"

namespace headrace {
namespace {

constexpr size_t kLeastRead = size_t{16} << 10;
constexpr size_t kMostOnTrust = size_t{4} << 20;

}  // namespace

bool BlockReader::fill(size_t bytes) {
  while (reader_ && held_.size() < bytes) {
    move_to_buffer_of(std::clamp(bytes, held_.size() + kLeastRead, std::max(kMostOnTrust, 2 * held_.size())));
    try {
      while (reader_ && held_.size() < buffer_->size()) {
        const size_t got = reader_->read({buffer_->data() + held_.size(), buffer_->size() - held_.size()});
        held_ = {held_.data(), held_.size() + got};
        if (got == 0) reader_.reset();
      }
    } catch (const Error&) {
      damage_ = std::current_exception();
      reader_.reset();
    }
    // Elements keep their buffer alive, and those of a small file should not keep a large one.
    if (held_.size() < buffer_->size() / 2) move_to_buffer_of(held_.size());
  }
  return held_.size() >= bytes;
}

void BlockReader::throw_if_damaged() const {
  if (damage_) std::rethrow_exception(damage_);
}

Bytes BlockReader::take(size_t bytes) {
  Bytes piece(buffer_, held_.substr(0, bytes));
  drop(bytes);
  return piece;
}

void BlockReader::drop(size_t bytes) {
  assert(bytes <= held_.size());
  held_.remove_prefix(bytes);
  offset_ += static_cast<int64_t>(bytes);
}

void BlockReader::move_to_buffer_of(size_t bytes) {
  auto buffer = std::make_shared<Buffer>(bytes);
  char* data = reinterpret_cast<char*>(buffer->data());
  held_ = {data, held_.copy(data, held_.size())};
  buffer_ = std::move(buffer);
}

}  // namespace headrace
