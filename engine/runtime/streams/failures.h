#pragma once

#include <utility>

#include "runtime/streams/stream.h"

namespace headrace {

// A failure with no origin, such as a whole file's, stands for an unknown number of elements. A stage that
// leaves elements out by position must not take it for one of them.

inline bool stands_for_many(const Chunk& chunk) { return chunk.failed() && chunk.origins.name(0).empty(); }

inline Chunk as_many(const Chunk& failure) { return Chunk::failure(*failure.error); }

// Returns the failure with its node or its parameter filled in.
inline Chunk blamed(Chunk failure, std::string Problem::*place, const std::string& name) {
  auto problem = std::make_shared<Problem>(*failure.error);
  *problem.*place = name;
  failure.error = std::move(problem);
  return failure;
}

// A pass that consists of one failed element.
class FailedStream : public Stream {
 public:
  explicit FailedStream(const Problem& why) : failure_(Chunk::failure(why)) {}
  Chunk next(int64_t /*most*/) override { return std::exchange(failure_, {}); }

 private:
  Chunk failure_;
};

// Call this before leaving a chunk out.
inline void throw_if_many_failed(const Chunk& chunk) {
  if (stands_for_many(chunk)) throw Error(*chunk.error);
}

}  // namespace headrace
