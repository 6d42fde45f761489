#include "core/text.h"
#include "nodes/common/common.h"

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

class RangeStream : public IndexedSource {
 public:
  explicit RangeStream(const StreamContext& context)
      : IndexedSource(count_of_range(context.parameters())),
        signature_(signature_of(context.parameters())),
        records_(numbered_records(context.node().id + " element")),
        start_(context.parameters().integer("start")),
        step_(context.parameters().integer("step")) {}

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

 private:
  // Unsigned, as the steps of a wide range may wrap on the way.
  uint64_t value_at(int64_t position) const { return start_ + step_ * position; }

  SignaturePtr signature_;
  RecordNamesPtr records_;
  uint64_t start_;
  uint64_t step_;
};

void describe_range(const NodeSetup& node, NodeFacts& facts) {
  if (node.parameters.has("field")) facts.signature = signature_of(node.parameters);
  facts.access = Access::Random;
  if (node.parameters.need_item()) return;
  facts.count = count_of_range(node.parameters);
  facts.summary = count_of(*facts.count, "number");
}

}  // namespace

NodeDescriptor range_node() {
  return {.type = "range",
          .title = "Range",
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
          .traits = source_traits(kNoFiles),
          .describe = describe_range,
          .open = open_stream<RangeStream>};
}

}  // namespace headrace
