#include "core/text.h"
#include "nodes/common.h"

namespace headrace {
namespace {

SignaturePtr signature_of(const Parameters& parameters) {
  return make_signature({{parameters.text("field"), {DType::Int64, {}}}});
}

int64_t count_of_range(const Parameters& parameters) {
  const __int128_t step = parameters.integer("step");
  if (step == 0) fail_parameter("step", "step cannot be 0.");
  const __int128_t length = static_cast<__int128_t>(parameters.integer("stop")) - parameters.integer("start");
  const __int128_t count = (length + step - (step > 0 ? 1 : -1)) / step;
  return count <= 0 ? 0 : count >= kEndless ? kEndless : static_cast<int64_t>(count);
}

class RangeStream : public Stream {
 public:
  explicit RangeStream(const Opening& opening)
      : signature_(signature_of(opening.parameters())),
        records_(numbered_records(opening.node().id + " element")),
        start_(opening.parameters().integer("start")),
        step_(opening.parameters().integer("step")),
        size_(count_of_range(opening.parameters())) {}

  Chunk next(int64_t most) override {
    const int64_t count = std::min(most, size_ - position_);
    if (count == 0) return {};
    Tensor values = Tensor::empty(DType::Int64, {count});
    uint64_t value = value_at(position_);
    const uint64_t step = step_;
    for (int64_t& out : values.values<int64_t>()) {
      out = static_cast<int64_t>(value);
      value += step;
    }
    position_ += count;
    return {signature_, count, {Column(std::move(values))}, Origins(records_, position_ - count, count)};
  }

  std::optional<int64_t> addressable_size() override { return size_; }

  Chunk fetch(std::span<const int64_t> positions) override {
    Chunk chunk{
        signature_, std::ssize(positions), {Column(Tensor::empty(DType::Int64, {std::ssize(positions)}))}};
    int64_t* out = chunk.columns[0].dense().values<int64_t>().data();
    for (const int64_t position : positions) {
      *out++ = static_cast<int64_t>(value_at(position));
      chunk.origins.append(records_, position);
    }
    return chunk;
  }

  int64_t seek(int64_t position) override { return position_ = std::min(position, size_); }

 private:
  // Unsigned, as the steps of a wide range may wrap on the way.
  uint64_t value_at(int64_t position) const { return start_ + step_ * position; }

  SignaturePtr signature_;
  RecordNamesPtr records_;
  uint64_t start_;
  uint64_t step_;
  int64_t size_;
  int64_t position_ = 0;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  if (node.parameters.has("field")) facts.signature = signature_of(node.parameters);
  if (node.parameters.need_item()) return;
  facts.count = count_of_range(node.parameters);
  facts.summary = count_of(*facts.count, "number");
}

}  // namespace

NodeDescriptor range_node() {
  return {.type = "range",
          .title = "Range",
          .family = NodeFamily::Source,
          .help = "Whole numbers, as Python's range gives them.",
          .parameters = {{.name = "start",
                          .type = ParameterType::Integer,
                          .help = "The first number.",
                          .default_value = "0"},
                         {.name = "stop",
                          .type = ParameterType::Integer,
                          .help = "The number to stop before.",
                          .starter = "100"},
                         {.name = "step",
                          .type = ParameterType::Integer,
                          .help = "What is added each time. It may be negative.",
                          .default_value = "1"},
                         field_parameter()},
          .describe = describe,
          .open = open_stream<RangeStream>};
}

}  // namespace headrace
