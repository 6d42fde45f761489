#include "runtime/resumed_node.h"

#include <algorithm>
#include <array>

#include "core/count.h"
#include "core/error.h"

namespace headrace {
namespace {

constexpr std::array<std::string_view, 5> kNames{"off", "drop", "pad", "keep", "cut"};

}  // namespace

std::string_view name_of(Remainder remainder) { return kNames[static_cast<size_t>(remainder)]; }

Remainder remainder_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) fail("{} is no way to even out ranks.", name);
  return static_cast<Remainder>(found - kNames.begin());
}

int64_t ResumedNode::first_output() const {
  int64_t total = 0;
  for (const Leg& leg : legs) total = add_counts(total, leg.outputs);
  return total;
}

int64_t ResumedNode::first_input() const {
  int64_t total = 0;
  for (const Leg& leg : legs) total = add_counts(total, multiply_counts(leg.outputs, leg.inputs_each));
  return total;
}

}  // namespace headrace
