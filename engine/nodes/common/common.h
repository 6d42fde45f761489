#pragma once

#include "model/memory_model.h"
#include "pipeline/running/stream_context.h"

namespace headrace {

// Parameters and rules that several nodes share.

ParameterSpec field_parameter();
ParameterSpec parallel_calls_parameter(std::string help);
ParameterSpec deterministic_parameter();
ParameterSpec device_parameter();

// "1 call at a time", "4 calls at a time" or "parallel calls: auto".
std::string summarise_parallel_calls(const Parameters& parameters);

// The index of the field that a parameter names. Throws an Error that points at the parameter if there is
// none.
int field_named_by(std::string_view parameter, const Signature& signature, const std::string& name);

// NodeTraits::fields_read for a node that looks only at the fields which some parameters name, where it has
// them.
FieldNames fields_in_parameters(const NodeSetup& node, const std::vector<std::string>& parameters);

// Stores a parameter's value as one value of that type. Returns false if it does not suit the type.
bool store_scalar(const Value& value, const Tensor& scalar);

// For a node that reads more than its first input, whose facts it starts with.
void inherit_facts(const NodeFacts& other, NodeFacts& facts);
// For take and skip: whether a position holds another element in each epoch.
bool is_reshuffled(const NodeFacts& facts);

// The traits that all sources have in common, with the two in which they differ.
NodeTraits source_traits(std::span<const FileKind> recognises, UserCode user_code = UserCode::None);

// NodeTraits::memory for a node that keeps nothing.
model::MemoryUse holds_one_chunk(const model::StageView& view);

template <typename StreamType>
StreamPtr open_stream(const StreamContext& context) {
  return std::make_unique<StreamType>(context);
}

// A source that can make any of its elements from its position.
class IndexedSource : public Stream {
 public:
  explicit IndexedSource(int64_t size) : size_(size) {}

  Chunk next(int64_t most) override;
  std::optional<RandomAccess> random_access() override {
    return RandomAccess{size_, std::bind_front(&IndexedSource::fetch, this)};
  }

 protected:
  virtual Chunk fetch(std::span<const int64_t> positions) = 0;
  int64_t seek(int64_t position) override { return position_ = std::min(position, size_); }

  const int64_t size_;
  int64_t position_ = 0;
};

// Gathering copies, so a chunk is kept small enough to stay in the CPU's cache.
inline constexpr int64_t kGatheredBytes = 1 << 20;
// How many elements like those of `last` that is.
int64_t elements_to_gather(const Chunk& last);

// Gives `elements`, which were made from the random access of `input`.
StreamPtr gathered(StreamPtr input, RandomAccess elements);

}  // namespace headrace
