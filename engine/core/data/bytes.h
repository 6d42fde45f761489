#pragma once

#include <cassert>
#include <cstring>
#include <string_view>

#include "core/memory.h"

namespace headrace {

// Immutable bytes, such as a file's contents, which are cheap to copy.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view text);                                                    // copies
  Bytes(BufferPtr owner, std::string_view part) : owner_(std::move(owner)), view_(part) {}  // shares

  std::string_view view() const { return view_; }
  const BufferPtr& owner() const { return owner_; }

 private:
  BufferPtr owner_;
  std::string_view view_;
};

// One value of a bytes tensor, laid out like Arrow's and DuckDB's string views: a short one is held inline,
// and a longer one refers to a buffer. It owns nothing, so it is copied like a number, and its tensor keeps
// the buffers alive (see Tensor::keep_contents).
//
// It may be deferred, which means that it only names a file, so that shuffling a million photos moves no
// pixels.
class BytesView {
 public:
  static constexpr size_t kMostInline = 12;

  BytesView() = default;
  // `part` lies in `owner`. Throws Error if it ends past 4 GiB.
  [[gnu::always_inline]] BytesView(Buffer& owner, std::string_view part) {
    if (part.size() <= kMostInline) {
      *this = of_padded(part);
    } else {
      refer_to(owner, part);
    }
  }
  explicit BytesView(const Bytes& bytes);

  // For text of up to kMostInline bytes.
  static BytesView of_short(std::string_view text) {
    assert(text.size() <= kMostInline);
    BytesView value;
    value.size_ = static_cast<uint32_t>(text.copy(value.inline_data(), kMostInline));
    return value;
  }
  // The same, but quicker, where kMostInline bytes can be read whatever the text's size.
  [[gnu::always_inline]] static BytesView of_padded(std::string_view text) {
    assert(text.size() <= kMostInline);
    BytesView value;
    value.size_ = static_cast<uint32_t>(text.size());
    std::memcpy(&value.offset_, text.data(), sizeof offset_);
    std::memcpy(static_cast<void*>(&value.owner_), text.data() + sizeof offset_,
                kMostInline - sizeof offset_);
    return value;
  }
  // `location` lies in `owner`, which must have a loader, and is shorter than 64 KiB.
  static BytesView deferred(Buffer& owner, std::string_view location);

  bool is_deferred() const { return size_ >= kDeferred; }
  // The contents, read now if they were deferred. Throws Error when they cannot be read.
  Bytes loaded() const;

  // An inline value's text lasts only as long as this object.
  std::string_view view() const& {
    assert(!is_deferred());
    return {data(), size_};
  }
  std::string_view view() const&& = delete;
  // The contents, or the location while deferred.
  std::string_view identity() const& { return {data(), is_deferred() ? size_ - kDeferred : size_}; }
  std::string_view identity() const&& = delete;

  // Null if it is inline.
  Buffer* owner() const { return size_ > kMostInline ? owner_ : nullptr; }
  // How much of its owner it uses; nothing while it is deferred.
  size_t referred_bytes() const { return size_ > kMostInline && !is_deferred() ? size_ : 0; }
  // `text` lies within view().
  BytesView part(std::string_view text) const {
    return size_ > kMostInline ? BytesView(*owner_, text) : of_short(text);
  }

 private:
  static constexpr uint32_t kDeferred = 0xffff0000;  // added to a location's size

  [[noreturn]] static void fail_too_large();
  [[gnu::always_inline]] void refer_to(Buffer& owner, std::string_view part) {
    const size_t offset = part.data() - reinterpret_cast<const char*>(owner.data());
    if (offset + part.size() >= kDeferred) fail_too_large();
    size_ = static_cast<uint32_t>(part.size());
    offset_ = static_cast<uint32_t>(offset);
    owner_ = &owner;
  }
  char* inline_data() { return reinterpret_cast<char*>(this) + sizeof size_; }
  const char* data() const {
    return size_ > kMostInline ? reinterpret_cast<const char*>(owner_->data()) + offset_
                               : reinterpret_cast<const char*>(this) + sizeof size_;
  }

  uint32_t size_ = 0;
  // An inline value's text takes the place of these two.
  uint32_t offset_ = 0;
  Buffer* owner_ = nullptr;
};

static_assert(sizeof(BytesView) == 16 && std::is_trivially_copyable_v<BytesView>);

// Holds the contents of new bytes values, many to a buffer, until a tensor keeps them.
class BytesArena {
 public:
  // `expected` is about how much will be put in it, if that is known.
  explicit BytesArena(size_t expected = 0) : expected_(expected) {}

  BytesView copy(std::string_view text) {
    if (text.size() <= BytesView::kMostInline) return BytesView::of_short(text);
    std::memcpy(reserve(text.size()), text.data(), text.size());
    return commit(text.size());
  }
  BytesView share(const Bytes& bytes);

  // Room in which to write one value of up to `most` bytes, which commit() then makes.
  char* reserve(size_t most) {
    if (open_ == nullptr || most > static_cast<size_t>(end_ - next_)) grow(most);
    return next_;
  }
  BytesView commit(size_t size) {
    const BytesView value(*open_, {next_, size});
    next_ += value.referred_bytes();
    return value;
  }

 private:
  void grow(size_t least);

  size_t expected_;
  size_t allocated_ = 0;
  std::vector<BufferPtr> buffers_;
  Buffer* open_ = nullptr;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace headrace
