#include "nodes/common/common.h"

#include <cmath>
#include <numeric>

#include "core/text.h"
#include "formats/typed_fields.h"
#include "pipeline/document/literal.h"

namespace headrace {

ParameterSpec field_parameter() {
  return {.name = "field", .help = "The name of the field.", .default_value = "value"};
}

ParameterSpec parallel_calls_parameter(std::string help) {
  return {.name = "num_parallel_calls",
          .type = ParameterType::Integer,
          .help = std::move(help),
          .default_value = "auto",
          .words = {"auto"},
          .minimum = 1,
          .maximum = 1024,
          .decides_elements = false};
}

ParameterSpec deterministic_parameter() {
  return {.name = "deterministic",
          .type = ParameterType::Boolean,
          .help = "Keep the order. Without it, an element that is ready may overtake one that is not.",
          .default_value = "true"};
}

ParameterSpec device_parameter() {
  return {.name = "device",
          .type = ParameterType::Choice,
          .help =
              "Where it runs: cuda is an NVIDIA GPU, and auto one if it is usable, else the CPU. cpu leaves "
              "what is on a GPU there until a node needs it.",
          .default_value = "cpu",
          .words = {"cpu", "cuda", "auto"},
          .decides_elements = false};
}

std::string summarise_parallel_calls(const Parameters& parameters) {
  const auto calls = parameters.optional_integer("num_parallel_calls");
  return calls ? count_of(*calls, "call") + " at a time" : "parallel calls: auto";
}

int field_named_by(std::string_view parameter, const Signature& signature, const std::string& name) {
  const int field = find_field(signature, name);
  if (field < 0)
    fail_parameter(parameter,
                   fmt::format("there is no field {}. {}", name, suggest_name(name, field_names(signature))));
  return field;
}

FieldNames fields_in_parameters(const NodeSetup& node, const std::vector<std::string>& parameters) {
  FieldSet fields;
  for (const std::string& parameter : parameters) {
    if (node.parameters.item_fields().contains(parameter)) return std::nullopt;
    if (node.parameters.has(parameter)) fields.insert(node.parameters.text(parameter));
  }
  return fields;
}

bool store_scalar(const Value& value, const Tensor& scalar) {
  if (!value.is_scalar()) return false;
  const DType dtype = scalar.dtype();
  std::byte* out = scalar.data();
  if (dtype == DType::Bytes) {
    copy_values(Tensor::scalar(Bytes(value.text)), scalar);
    return true;
  }
  if (is_float(dtype)) {
    const auto number = lower_ascii(value.text) == "nan" ? NAN : parse_number(value.text);
    return number && store_float(dtype, *number, out);
  }
  std::optional<int64_t> integer = parse_integer(value.text);
  if (!integer) integer = parse_boolean(value.text);
  return integer && store_integer(dtype, *integer, out);
}

void inherit_facts(const NodeFacts& other, NodeFacts& facts) {
  for (const auto id : {&NodeFacts::varied_by, &NodeFacts::moved_by, &NodeFacts::reshuffled_by,
                        &NodeFacts::sharded_by, &NodeFacts::continued_by}) {
    if ((facts.*id).empty()) facts.*id = other.*id;
  }
  facts.by_first_item |= other.by_first_item;
  facts.may_fall_short |= other.may_fall_short;
  if (facts.uneven_shard == nullptr) facts.uneven_shard = other.uneven_shard;
  if (facts.shard_label == 0) facts.shard_label = other.shard_label;
}

bool is_reshuffled(const NodeFacts& facts) { return !facts.reshuffled_by.empty() && facts.count != kEndless; }

NodeTraits source_traits(std::span<const FileKind> recognises, UserCode user_code) {
  const auto memory = [](const model::StageView& view) -> model::MemoryUse {
    const model::Stage& stage = view.stage;
    return {.passing = std::max(stage.working_bytes, view.output.bytes),
            .at_rest = std::max(0.0, stage.working_bytes - view.chunk_bytes())};
  };
  return {NodeRole::Source,
          ElementFlow::ChangesCount,
          Failures::InOrder,
          user_code == UserCode::None ? Randomness::None : Randomness::OfUserCode,
          user_code,
          InputAccess::Lost,
          InputMemory::HostOnly,
          reads_no_fields,
          memory,
          recognises};
}

model::MemoryUse holds_one_chunk(const model::StageView& view) { return {.passing = view.chunk_bytes()}; }

Chunk IndexedSource::next(int64_t most) {
  constexpr int64_t kMostAtOnce = 1024;
  std::vector<int64_t> positions(std::min({most, kMostAtOnce, size_ - position_}));
  if (positions.empty()) return {};
  std::iota(positions.begin(), positions.end(), position_);
  position_ += std::ssize(positions);
  return fetch(positions);
}

int64_t elements_to_gather(const Chunk& last) {
  return 1 + kGatheredBytes * last.size / static_cast<int64_t>(last.byte_size() + 1);
}

StreamPtr gathered(StreamPtr input, RandomAccess elements) {
  class Gathered : public IndexedSource {
   public:
    Gathered(StreamPtr input, RandomAccess elements)
        : IndexedSource(elements.size), input_(std::move(input)), elements_(std::move(elements)) {}

    Chunk next(int64_t most) override {
      Chunk chunk = IndexedSource::next(std::min(most, most_at_once_));
      most_at_once_ = elements_to_gather(chunk);
      return chunk;
    }
    std::optional<RandomAccess> random_access() override { return elements_; }

   private:
    Chunk fetch(std::span<const int64_t> positions) override { return elements_.fetch(positions); }

    StreamPtr input_;
    RandomAccess elements_;
    int64_t most_at_once_ = 1;
  };
  return std::make_unique<Gathered>(std::move(input), std::move(elements));
}

}  // namespace headrace
