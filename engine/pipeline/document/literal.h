#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "pipeline/document/value.h"

namespace headrace {

// 64, -3, 1_000, 0xff, and also 1e6 or 64.0.
std::optional<int64_t> parse_integer(std::string_view text);
// Also .inf and .nan, and JSON writers' Infinity and NaN.
std::optional<double> parse_number(std::string_view text);
// Bytes, at least one: 4096, 512MiB, 1.5 GB, 2g.
std::optional<int64_t> parse_size(std::string_view text);
// true, yes and on, or their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);

// What a scalar is where no type is declared for it. Only true and false are booleans there, so that a class
// called `no` stays text.
using Literal = std::variant<bool, int64_t, double, std::string_view>;
Literal literal_of(const Value& scalar);

}  // namespace headrace
