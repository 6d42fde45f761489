#include "nodes/common.h"

#include <numeric>

#include "core/text.h"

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
          .help = "Where it runs. This release has no CUDA engine, so auto means the CPU.",
          .default_value = "cpu",
          .words = {"cpu", "cuda", "auto"},
          .decides_elements = false};
}

void check_device(const Parameters& parameters, NodeFacts& facts) {
  if (!parameters.has("device")) return;
  if (parameters.text("device") == "cuda")
    fail_parameter("device", "this release of Headrace has no CUDA engine. Use cpu or auto.");
  if (parameters.text("device") == "auto") {
    facts.warnings.push_back(
        {.message = "it runs on the CPU, as this release of Headrace has no CUDA engine.",
         .parameter = "device"});
  }
}

std::string summarise_parallel_calls(const Parameters& parameters) {
  const auto calls = parameters.optional_integer("num_parallel_calls");
  return calls ? count_of(*calls, "call") + " at a time" : "parallel calls: auto";
}

Chunk AddressableSource::next(int64_t most) {
  constexpr int64_t kMostAtOnce = 1024;
  std::vector<int64_t> positions(std::min({most, kMostAtOnce, size_ - position_}));
  if (positions.empty()) return {};
  std::iota(positions.begin(), positions.end(), position_);
  position_ += std::ssize(positions);
  return fetch(positions);
}

}  // namespace headrace
