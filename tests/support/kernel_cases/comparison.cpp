#include <cmath>

#include "tests/support/kernel_cases/kernel_cases.h"

namespace headrace::testing {
namespace {

std::vector<Chunk> elements_of(const std::vector<Chunk>& chunks) {
  std::vector<Chunk> elements;
  for (const Chunk& chunk : chunks) {
    for (int64_t row = 0; row < chunk.size; ++row) elements.push_back(chunk.slice(row, 1));
  }
  return elements;
}

std::string outcome_of(const Chunk& element) {
  if (!element.failed())
    return fmt::format("{} from {}", to_string(*element.signature), element.origins.name(0));
  const TextPosition& place = element.error->in_parameter;
  return fmt::format("{}:{}: {}", place.line, place.column, element.error->message);
}

bool agree(double expected, double actual, double tolerance) {
  if (std::isnan(expected) || std::isnan(actual)) return std::isnan(expected) && std::isnan(actual);
  if (expected == actual) return tolerance > 0 || std::signbit(expected) == std::signbit(actual);
  return std::isfinite(expected) &&
         std::abs(expected - actual) <= tolerance * std::max(std::abs(expected), 1.0);
}

template <typename T>
std::string difference_in(std::span<T> expected, std::span<T> actual, double tolerance) {
  const auto plain = [](const T& value) {
    if constexpr (std::is_same_v<T, BytesView>) {
      return value.identity();
    } else if constexpr (std::is_class_v<T>) {
      return static_cast<float>(value);
    } else {
      return +value;
    }
  };
  for (size_t i = 0; i < expected.size(); ++i) {
    bool same = plain(expected[i]) == plain(actual[i]);
    if constexpr (std::is_floating_point_v<decltype(plain(expected[i]))>)
      same = agree(plain(expected[i]), plain(actual[i]), tolerance);
    if (!same) return fmt::format("value {} is {}, not {}", i, plain(actual[i]), plain(expected[i]));
  }
  return {};
}

std::string difference_in(const Tensor& expected, const Tensor& actual, double tolerance) {
  if (expected.type() != actual.type())
    return fmt::format("it is {}, not {}", to_string(actual.type()), to_string(expected.type()));
  return visit_dtype(expected.dtype(), [&]<typename T>(std::type_identity<T>) {
    return difference_in(expected.values<T>(), actual.values<T>(), tolerance);
  });
}

}  // namespace

std::string difference_between(const std::vector<Chunk>& expected, const std::vector<Chunk>& actual,
                               double tolerance) {
  const std::vector<Chunk> wanted = elements_of(expected);
  const std::vector<Chunk> given = elements_of(actual);
  if (wanted.size() != given.size()) return fmt::format("{} elements, not {}", given.size(), wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (outcome_of(wanted[i]) != outcome_of(given[i]))
      return fmt::format("element {} is \"{}\", not \"{}\"", i, outcome_of(given[i]), outcome_of(wanted[i]));
    for (size_t field = 0; field < wanted[i].columns.size(); ++field) {
      const std::string found =
          difference_in(wanted[i].columns[field].row(0), given[i].columns[field].row(0), tolerance);
      if (!found.empty())
        return fmt::format("element {}, field {}: {}", i, (*wanted[i].signature)[field].name, found);
    }
  }
  return {};
}

}  // namespace headrace::testing
