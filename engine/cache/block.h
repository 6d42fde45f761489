#pragma once

#include <span>

#include "cache/encoding.h"
#include "core/data/chunk.h"

namespace headrace::cache {

inline constexpr int64_t kMaxBlockElements = 1 << 15;

void put_signature(std::string& out, const Signature& signature);
SignaturePtr scan_signature(Scanner& in);

// Gathers elements of one signature, or one failed element, into the bytes of a block. It keeps no chunk
// alive.
class BlockBuilder {
 public:
  int64_t elements() const { return elements_; }
  size_t bytes() const { return bytes_; }

  // Deferred bytes in the chunk must have been loaded.
  void add(const Chunk& chunk);
  // `kind` is 0 for a failed element, or else counts the file's signatures from 1. Leaves the builder empty.
  // The bytes last until the next call.
  std::string_view take(uint64_t kind);

 private:
  struct FieldData {
    std::vector<std::pair<Shape, int64_t>> shapes;  // each with its number of consecutive elements
    std::string values;
  };

  void add_origins(const Chunk& chunk);
  void add_values(FieldData& field, const Tensor& tensor, const Shape& shape, int64_t elements);

  int64_t elements_ = 0;
  size_t bytes_ = 0;
  std::vector<std::pair<int64_t, int64_t>> records_;  // the first of each run, and its length
  std::string names_;
  bool has_origins_ = false;
  std::string problem_;
  std::vector<FieldData> fields_;
  std::string taken_;
};

// The chunk's values are views of `block`. Throws Damaged.
Chunk decode_block(const BufferPtr& block, int64_t elements, std::span<const SignaturePtr> signatures);

}  // namespace headrace::cache
