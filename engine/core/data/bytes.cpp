#include "core/data/bytes.h"

#include <algorithm>

#include "core/error.h"

namespace headrace {

Bytes::Bytes(std::string_view text) : owner_(std::make_shared<Buffer>(text.size())) {
  auto* data = reinterpret_cast<char*>(owner_->data());
  view_ = {data, text.copy(data, text.size())};
}

BytesView::BytesView(const Bytes& bytes)
    : BytesView(bytes.view().size() <= kMostInline ? of_short(bytes.view())
                                                   : BytesView(*bytes.owner(), bytes.view())) {}

BytesView BytesView::deferred(Buffer& owner, std::string_view location) {
  assert(owner.loader != nullptr && location.size() <= UINT16_MAX);
  BytesView value;
  value.refer_to(owner, location);
  value.size_ += kDeferred;
  return value;
}

Bytes BytesView::loaded() const {
  if (is_deferred()) return owner_->loader(identity());
  return owner() != nullptr ? Bytes(owner_->shared_from_this(), view()) : Bytes(view());
}

void BytesView::fail_too_large() { fail("a bytes value is too large: the limit is 4 GiB."); }

BytesView BytesArena::share(const Bytes& bytes) {
  const BytesView value(bytes);
  if (value.owner() != nullptr) buffers_.push_back(bytes.owner());
  return value;
}

// Buffers grow with what has been put in, so that they are few, and the last wastes little.
void BytesArena::grow(size_t least) {
  constexpr size_t kLargestGuess = 32 << 10;
  constexpr size_t kLargestShared = size_t{1} << 30;
  const size_t guess = allocated_ < expected_ ? std::min(expected_ - allocated_, kLargestShared)
                                              : std::min((allocated_ - expected_) / 2, kLargestGuess);
  const bool leaves_much = allocated_ >= expected_ && least > guess / 4;
  open_ = buffers_.emplace_back(std::make_shared<Buffer>(leaves_much ? least : std::max(least, guess))).get();
  next_ = reinterpret_cast<char*>(open_->data());
  end_ = next_ + open_->size();
  allocated_ += open_->size();
}

}  // namespace headrace
