#pragma once

#include <memory>
#include <vector>

#include "core/data/column.h"
#include "core/data/origins.h"
#include "core/error.h"

namespace headrace {

// What travels between nodes. It is one of three things:
//  - some elements, stored by column;
//  - one failed element: an error that keeps its place in the stream until a reader reaches it;
//  - nothing, which ends a stream.
struct Chunk {
  SignaturePtr signature;
  int64_t size = 0;
  std::vector<Column> columns;
  Origins origins;
  std::shared_ptr<const Problem> error;

  static Chunk failure(Problem problem);

  bool empty() const { return size == 0; }
  bool failed() const { return error != nullptr; }

  Chunk slice(int64_t first, int64_t count) const;
  // The failure of one of these elements, with its origin added to the message.
  Chunk failure_of(int64_t element, Problem problem) const;

  // Counts the contents of bytes values too, unless they are deferred.
  size_t byte_size() const;
  // These two call the Buffer methods of the same names on every buffer.
  void hand_to(MemoryAccount account) const;
  void pin_to(MemoryAccount account) const;
};

}  // namespace headrace
