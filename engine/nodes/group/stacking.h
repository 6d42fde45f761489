#pragma once

#include "model/memory_model.h"
#include "pipeline/parameters.h"
#include "runtime/scheduling/context.h"
#include "runtime/streams/chunk_queue.h"

namespace headrace {

// What the nodes that make batches share.

ParameterSpec drop_remainder_parameter();
ParameterSpec pad_value_parameter();

model::MemoryUse batch_memory(const model::StageView& view);

// Throws Error if that is too many axes.
SignaturePtr batched_signature(const Signature& element, int64_t leading);

// What short elements are filled with, field by field.
class Padding {
 public:
  explicit Padding(const Parameters& parameters) : written_(parameters.value("pad_value")) {}

  // A scalar. Throws Error if the value does not suit the field's type.
  Tensor value_for(const Field& field) const;
  // Throws Error unless it suits every field whose size can vary.
  void check(const Signature& element) const;

 private:
  Value written_;
};

class Stacker {
 public:
  // `leading` is the batch's size in its signature. Without `padding`, shapes must agree.
  Stacker(const NodeContext& node, int64_t leading, std::optional<Padding> padding)
      : names_samples_(node.run->names_samples),
        leading_(leading),
        padding_(std::move(padding)),
        padded_(node, "one padded batch", "Lower the batch size, or cut long elements short") {}

  // One batch of the first `count` elements, or a failure if they do not fit together.
  Chunk stack(ChunkQueue& elements, int64_t count);
  const SignaturePtr& signature_for(const Chunk& elements);

 private:
  bool names_samples_;
  int64_t leading_;
  std::optional<Padding> padding_;
  Reservation padded_;
  SignaturePtr element_signature_;
  SignaturePtr signature_;
};

}  // namespace headrace
