#pragma once

#include "pipeline/opening.h"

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

// For a node that reads more than its first input, whose facts it starts with.
void inherit_facts(const NodeFacts& other, NodeFacts& facts);
// For take and skip: whether a position holds another element in each epoch.
bool is_reshuffled(const NodeFacts& facts);

template <typename StreamType>
StreamPtr open_stream(const Opening& opening) {
  return std::make_unique<StreamType>(opening);
}

// A source that can make any of its elements from its position.
class AddressableSource : public Stream {
 public:
  explicit AddressableSource(int64_t size) : size_(size) {}

  Chunk next(int64_t most) override;
  std::optional<int64_t> addressable_size() override { return size_; }

 protected:
  int64_t seek(int64_t position) override { return position_ = std::min(position, size_); }

 private:
  int64_t size_;
  int64_t position_ = 0;
};

}  // namespace headrace
