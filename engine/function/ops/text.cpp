#include "function/ops/text.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "core/text.h"
#include "core/work.h"
#include "function/ops/strings.h"

namespace headrace::fn {
namespace {

template <typename T>
std::string format_value(T value, std::string_view format) {
  if (format.empty()) {
    std::string text = fmt::format("{}", value);
    if (std::is_floating_point_v<T> && text.find_first_of(".en") == std::string::npos) text += ".0";
    return text;
  }
  if constexpr (std::is_integral_v<T>) {
    if (std::string_view("efgEFG%").find(format.back()) != std::string_view::npos) {
      return format_value(static_cast<double>(value), format);
    }
  } else if constexpr (std::is_floating_point_v<T>) {
    if (format.back() == '%') {
      return format_value(double{value} * 100, std::string(format.substr(0, format.size() - 1)) + "f") + "%";
    }
  }
  const auto digits =
      std::count_if(format.begin(), format.end(), [](char c) { return c >= '0' && c <= '9'; });
  try {
    if (digits <= 5) return fmt::format(fmt::runtime(fmt::format("{{:{}}}", format)), value);
  } catch (const fmt::format_error&) {  // reported below
  }
  fail("the format {} does not suit this value. Try one such as .2f, 05d or >8.", in_quotes(format));
}

std::string format_scalar(const Tensor& scalar, std::string_view format, bool in_list) {
  if (format == "!r") format = {};
  return visit_dtype(scalar.dtype(), [&]<typename T>(std::type_identity<T>) -> std::string {
    const T& value = scalar.values<T>()[0];
    if constexpr (std::is_same_v<T, Bytes>) {
      return in_list ? in_quotes(value.identity()) : format_value(value.identity(), format);
    } else if constexpr (std::is_same_v<T, bool>) {
      return format.empty() ? (value ? "True" : "False") : format_value(int64_t{value}, format);
    } else if constexpr (std::is_integral_v<T>) {
      return format_value(int64_t{value}, format);
    } else if constexpr (std::is_same_v<T, double>) {
      return format_value(value, format);
    } else {
      return format_value(static_cast<float>(value), format);
    }
  });
}

// With `edge` above 0, only that many items at each end of an axis are shown.
std::string format_rows(const Tensor& tensor, std::string_view format, int64_t edge) {
  if (tensor.shape().rank() == 0) return format_scalar(tensor, format, true);
  const int64_t size = tensor.shape()[0];
  std::vector<std::string> items;
  for (int64_t row = 0; row < size; ++row) {
    if (edge > 0 && row == edge && size > 2 * edge) {
      items.emplace_back("...");
      row = size - edge;
    }
    items.push_back(format_rows(tensor.row(row), format, edge));
  }
  return fmt::format("[{}]", join(items, ", "));
}

}  // namespace

bool Load::needs_single_rows(Inputs inputs) const {
  const std::span<const Bytes> values = inputs[0]->values<Bytes>();
  return std::any_of(values.begin(), values.end(), [](const Bytes& value) { return value.is_deferred(); });
}

Tensor TextFunction::run(Inputs inputs, const Invocation& call) const {
  assert(inputs.size() <= kMaxInputs);
  const Shape shape = broadcast_all(row_types(inputs));
  Tensor result = call.allocate(result_, shape);
  Tensor operands[kMaxInputs];
  int64_t row_steps[kMaxInputs] = {};
  int64_t steps[kMaxInputs] = {};
  for (size_t i = 0; i < inputs.size(); ++i) {
    steps[i] = inputs[i]->shape().rank() == 1 ? 0 : 1;
    operands[i] = steps[i] == 0 ? *inputs[i] : broadcast_rows(*inputs[i], shape);
    row_steps[i] = row_step(operands[i]);
  }
  const int64_t count = shape.count();
  const size_t width = size_of(result_);
  std::byte* out = result.data();
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t value = 0; value < count; ++value, out += width) {
      const Bytes* arguments[kMaxInputs] = {};
      for (size_t i = 0; i < inputs.size(); ++i) {
        arguments[i] =
            reinterpret_cast<const Bytes*>(operands[i].data()) + row * row_steps[i] + value * steps[i];
      }
      throw_if_cancelled();
      body_(arguments, out);
    }
  }
  return result;
}

Lookup::Lookup(Tensor keys, bool must_find, bool from_dict)
    : vocabulary(std::move(keys)), must_find(must_find), from_dict(from_dict) {
  for (int64_t i = 0; i < vocabulary.count(); ++i) {
    const std::string_view key = key_at(vocabulary, i);
    positions_.try_emplace(key, i);
    if (is_float(vocabulary.dtype())) equate_zeros(key, i);
    digest_ = XXH3_64bits_withSeed(key.data(), key.size(), digest_);
  }
}

std::string_view TextFunction::name() const {
  constexpr std::string_view kNames[] = {"equal",      "not_equal", "less",      "less_equal",  "contains",
                                         "startswith", "endswith",  "length",    "join_text",   "lower",
                                         "strip",      "replace",   "to_number", "hash_bucket", "read_file"};
  return kNames[static_cast<size_t>(kind)];
}

void require_text_size(size_t size, size_t limit) {
  if (size > limit) fail("this text would be longer than {}.", format_bytes(static_cast<int64_t>(limit)));
}

std::string format_tensor(const Tensor& tensor, std::string_view format, int64_t most_values) {
  if (tensor.shape().rank() == 0) return format_scalar(tensor, format, format == "!r");
  if (tensor.count() == 0) return "[]";
  const int64_t edge = most_values < 100 && tensor.shape().rank() > 1 ? 1 : 3;
  return format_rows(tensor, format, tensor.count() > most_values ? edge : 0);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 60;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

std::string TextTemplate::filled(std::span<const Tensor> values, int64_t most_values) const {
  std::string text = texts[0];
  for (size_t i = 0; i < values.size(); ++i) {
    text += format_tensor(values[i], formats[i], most_values) + texts[i + 1];
    require_text_size(text.size());
  }
  return text;
}

std::string TextTemplate::to_string() const {
  std::string text = fmt::format("{:?}", texts[0]);
  for (size_t i = 0; i < formats.size(); ++i) text += fmt::format(" {{{}}} {:?}", formats[i], texts[i + 1]);
  return text;
}

}  // namespace headrace::fn
