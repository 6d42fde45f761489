#include <cstring>

#include "core/text.h"
#include "nodes/common/common.h"

namespace headrace {
namespace {

SignaturePtr signature_of(int64_t bytes) {
  Signature signature{{"value", {DType::Int64, {}}}};
  if (bytes > 0) signature.push_back({"payload", {DType::UInt8, {bytes}}});
  return make_signature(std::move(signature));
}

class SimulatedStream : public Stream {
 public:
  explicit SimulatedStream(const StreamContext& context)
      : count_(context.parameters().integer("count")),
        bytes_(context.parameters().integer("bytes")),
        read_ms_(context.parameters().number("read_ms")),
        signature_(signature_of(bytes_)),
        records_(numbered_records(context.node().id + " element")) {
    wait_for_milliseconds(context.parameters().number("open_ms"));
  }

  Chunk next(int64_t /*most*/) override {
    if (position_ == count_) return {};
    wait_for_milliseconds(read_ms_);
    Chunk chunk{
        signature_, 1, {Column(Tensor::of<int64_t>({1}, {position_}))}, Origins(records_, position_, 1)};
    if (bytes_ > 0) {
      Tensor payload = Tensor::empty(DType::UInt8, {1, bytes_});
      std::memset(payload.data(), static_cast<uint8_t>(position_), payload.byte_size());
      chunk.columns.emplace_back(std::move(payload));
    }
    ++position_;
    return chunk;
  }

  int64_t seek(int64_t position) override { return position_ = std::min(position, count_); }

 private:
  int64_t count_;
  int64_t bytes_;
  double read_ms_;
  SignaturePtr signature_;
  RecordNamesPtr records_;
  int64_t position_ = 0;
};

void describe_simulated(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  if (parameters.has("bytes")) facts.signature = signature_of(parameters.integer("bytes"));
  facts.count = parameters.optional_integer("count");
  if (parameters.need_item()) return;
  facts.summary = fmt::format("{} of {} ms", count_of(*facts.count, "read"), parameters.number("read_ms"));
}

}  // namespace

NodeDescriptor simulated_node() {
  return {
      .type = "simulated",
      .title = "Simulated",
      .help = "Counts from 0, and waits as slow storage would. It is for experiments.",
      .parameters = {{.name = "count",
                      .type = ParameterType::Integer,
                      .help = "How many elements.",
                      .default_value = "3",
                      .minimum = 0},
                     {.name = "open_ms",
                      .type = ParameterType::Number,
                      .help = "Milliseconds to wait at the start of each pass.",
                      .default_value = "30",
                      .minimum = 0},
                     {.name = "read_ms",
                      .type = ParameterType::Number,
                      .help = "Milliseconds to wait for each element.",
                      .default_value = "15",
                      .minimum = 0},
                     {.name = "bytes",
                      .type = ParameterType::Integer,
                      .help = "The size of a `payload` field that is really filled. With 0 there is none.",
                      .default_value = "0",
                      .minimum = 0,
                      .maximum = 1 << 30}},
      .traits = source_traits(kNoFiles),
      .describe = describe_simulated,
      .open = open_stream<SimulatedStream>};
}

}  // namespace headrace
