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
    if (number) store_float(dtype, *number, out);
    return number.has_value();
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
    const bool parallel = stage.parsers > 1;
    const double ahead = parallel ? stage.parsers * double{policy::kBytesAheadPerParser} : 0;
    return {.ahead = ahead,
            .passing = std::max(stage.working_bytes, view.output.bytes),
            .at_rest = std::max(ahead, stage.working_bytes - view.chunk_bytes()),
            .scratch = parallel ? model::kDecoderBytes : 0};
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

}  // namespace headrace
