#include "function/ops/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "core/work.h"

namespace headrace::fn {
namespace {

template <typename T>
std::string format_value(T value, std::string_view format) {
  if (format.empty()) {
    if constexpr (std::is_floating_point_v<T>) return float_text(value);
    return fmt::format("{}", value);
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

void append_scalar(const Tensor& values, int64_t index, std::string_view format, std::string& text) {
  const bool is_quoted = format == "!r";
  if (is_quoted) format = {};
  visit_dtype(values.dtype(), [&]<typename T>(std::type_identity<T>) {
    const T& value = reinterpret_cast<const T*>(values.data())[index];
    if constexpr (std::is_same_v<T, BytesView>) {
      if (!is_quoted && format.empty()) return void(text += value.identity());
      text += is_quoted ? in_quotes(value.identity()) : format_value(value.identity(), format);
    } else if constexpr (std::is_same_v<T, bool>) {
      text += format.empty() ? (value ? "True" : "False") : format_value(int64_t{value}, format);
    } else if constexpr (std::is_integral_v<T>) {
      if (format.empty()) return void(text += fmt::format_int(int64_t{value}).c_str());
      text += format_value(int64_t{value}, format);
    } else if constexpr (std::is_same_v<T, double>) {
      text += format_value(value, format);
    } else {
      text += format_value(static_cast<float>(value), format);
    }
  });
}

std::string format_scalar(const Tensor& scalar, std::string_view format) {
  std::string text;
  append_scalar(scalar, 0, format, text);
  return text;
}

// With `edge` above 0, only that many items at each end of an axis are shown.
std::string format_rows(const Tensor& tensor, std::string_view format, int64_t edge) {
  if (tensor.shape().rank() == 0)
    return format_scalar(tensor, tensor.dtype() == DType::Bytes ? "!r" : format);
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

Tensor TextFunction::run(Inputs inputs, const Invocation& call) const {
  assert(inputs.size() <= TextArguments::kMost);
  const Shape shape = broadcast_all(row_types(inputs));
  Tensor result = call.allocate(result_, shape);
  const size_t count = result.count();
  std::array<Tensor, TextArguments::kMost> operands;
  // These mostly give about as much text as they get.
  constexpr size_t kSlack = 128;
  BytesArena arena(kind == Kind::Lower || kind == Kind::Upper || kind == Kind::Replace
                       ? inputs[0]->contents_bytes() + kSlack
                       : 0);
  TextArguments texts{{}, arena};
  Steps steps{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = *inputs[i];
    steps[i] = input.count() == 1 ? 0 : 1;
    operands[i] = steps[i] == 0
                      ? input
                      : broadcast_rows(input.reshaped(aligned(input.shape(), shape.rank()).with_leading(1)),
                                       result.shape());
    texts.values[i] = operands[i].values<BytesView>().data();
  }
  // A call of the body is kept short enough to be cancelled soon, but long enough to cost nothing.
  constexpr size_t kBytesAtOnce = 64 << 10;
  const size_t usual_bytes =
      sizeof(BytesView) + operands[0].contents_bytes() / std::max<size_t>(operands[0].count(), 1);
  const size_t at_once = kind == Kind::ReadFile ? 1 : kBytesAtOnce / usual_bytes + 1;
  for (size_t first = 0; first < count; first += at_once) {
    throw_if_cancelled();
    const size_t size = std::min(at_once, count - first);
    body_(texts, steps, size, result.data() + first * size_of(result_));
    for (size_t i = 0; i < inputs.size(); ++i) texts.values[i] += steps[i] * size;
  }
  result.keep_contents();
  return result;
}

std::string_view TextFunction::name() const {
  constexpr std::string_view kNames[] = {
      "equal",  "not_equal", "less",    "less_equal", "contains",    "startswith", "endswith",
      "length", "join_text", "lower",   "upper",      "find",        "re.sub",     "parse_time",
      "exists", "strip",     "replace", "to_number",  "hash_bucket", "from_json",  "read_file"};
  return kNames[static_cast<size_t>(kind)];
}

void require_text_size(size_t size, size_t limit) {
  if (size > limit) fail("this text would be longer than {}.", format_bytes(static_cast<int64_t>(limit)));
}

std::string format_tensor(const Tensor& tensor, std::string_view format, int64_t most_values) {
  if (tensor.shape().rank() == 0) return format_scalar(tensor, format);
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

std::optional<Column> Format::run_ragged(std::span<const Column* const> inputs,
                                         const Invocation& call) const {
  const auto has_scalars = [](const Column* input) {
    return input->is_dense() && input->dense().shape().rank() == 1;
  };
  if (!std::ranges::all_of(inputs, has_scalars)) return std::nullopt;
  Tensor result = Tensor::empty(DType::Bytes, {call.rows});
  BytesArena arena;
  std::string line;
  for (int64_t row = 0; BytesView & value : result.values<BytesView>()) {
    line = text.texts[0];
    for (size_t i = 0; i < inputs.size(); ++i) {
      append_scalar(inputs[i]->dense(), inputs[i]->size() > 1 ? row : 0, text.formats[i], line);
      require_text_size(line.append(text.texts[i + 1]).size());
    }
    value = arena.copy(line);
    ++row;
  }
  result.keep_contents();
  return Column(std::move(result));
}

std::string TextTemplate::to_string() const {
  std::string text = fmt::format("{:?}", texts[0]);
  for (size_t i = 0; i < formats.size(); ++i) text += fmt::format(" {{{}}} {:?}", formats[i], texts[i + 1]);
  return text;
}

}  // namespace headrace::fn
