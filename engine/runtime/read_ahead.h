#pragma once

#include "runtime/stream.h"
#include "runtime/window.h"

namespace headrace {

// Reads a stream ahead of its reader, from the moment that it is made.
class ReadAhead : public Stream {
 public:
  struct Options {
    int64_t elements = 1;
    std::shared_ptr<Dial> dial;  // if given, it sets the number of elements instead
    // If given, one is held during each read.
    Permits* turns = nullptr;
    Doorbell* doorbell = nullptr;  // see Window
  };

  ReadAhead(const NodeContext& node, StreamPtr input, const Options& options);

  Chunk next(int64_t most) override { return window_.next(most); }
  bool ready() { return window_.ready(); }

 private:
  Window::Job read(int64_t room);

  StreamPtr input_;
  Options options_;
  bool one_at_a_time_;
  int64_t capacity_;
  int64_t largest_element_ = 1;
  Window window_;
};

}  // namespace headrace
