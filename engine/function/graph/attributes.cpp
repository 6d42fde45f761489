#include "function/graph/attributes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace headrace::fn {

std::optional<int64_t> Setting::read(Inputs inputs) const {
  if (kind == Kind::Fixed) return value;
  if (kind == Kind::Absent || inputs.empty()) return std::nullopt;
  return inputs[value]->values<int64_t>()[0];
}

std::string to_string(const Setting& setting) {
  if (setting.is_absent()) return {};
  return fmt::format("{}{}", setting.is_input() ? "input" : "", setting.value);
}

std::string Attribute::value_text(std::string_view separator) const {
  const auto text = [&]<typename T>(const T& held) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return fmt::format("{}", held);
    } else if constexpr (std::is_same_v<T, Shape>) {
      return to_string(held);
    } else {
      using fmt::to_string;
      std::vector<std::string> items(held.size());
      std::ranges::transform(held, items.begin(), [](const auto& item) { return to_string(item); });
      return fmt::format("[{}]", join(items, separator));
    }
  };
  return std::visit(text, value);
}

std::string to_string(const Attributes& attributes) {
  std::vector<std::string> parts;
  for (const Attribute& each : attributes) {
    if (!each.format.empty())
      parts.push_back(fmt::format(fmt::runtime(each.format), each.name, each.value_text()));
  }
  return join(parts, " ");
}

}  // namespace headrace::fn
