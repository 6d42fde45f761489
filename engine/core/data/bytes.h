#pragma once

#include <cassert>
#include <string_view>

#include "core/memory.h"

namespace headrace {

// One value of the `bytes` type: immutable, and cheap to copy. It may be deferred, which means that it only
// names a file, so that shuffling a million photos moves no pixels.
class Bytes {
 public:
  using Loader = Bytes (*)(std::string_view location);

  Bytes() = default;
  explicit Bytes(std::string_view text);                                                    // copies
  Bytes(BufferPtr owner, std::string_view part) : owner_(std::move(owner)), view_(part) {}  // shares

  static Bytes deferred(Bytes location, Loader loader) {
    location.loader_ = loader;
    return location;
  }

  bool is_deferred() const { return loader_ != nullptr; }
  // The contents, read now if they were deferred. Throws Error when they cannot be read.
  Bytes loaded() const { return is_deferred() ? loader_(view_) : *this; }

  std::string_view view() const {
    assert(!is_deferred());
    return view_;
  }
  // The contents, or the location while deferred.
  std::string_view identity() const { return view_; }
  const BufferPtr& owner() const { return owner_; }

 private:
  BufferPtr owner_;
  std::string_view view_;
  Loader loader_ = nullptr;
};

}  // namespace headrace
