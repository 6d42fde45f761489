#include "function/ops/text.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory_resource>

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

using Letters [[gnu::vector_size(16)]] = int8_t;

// Calls `visit(part)` between the letters that `divides`, which compares many at once.
template <typename Divides, typename Visit>
void split_at_letters(std::string_view text, Divides divides, Visit visit) {
  constexpr size_t kWindow = 64;
  const auto gather = [](uint64_t bytes) {
    return ((bytes & 0x8040201008040201) * 0x0101010101010101) >> 56;
  };
  const char* start = text.data();
  for (size_t base = 0; base < text.size(); base += kWindow) {
    const size_t size = std::min(text.size() - base, kWindow);
    std::array<Letters, kWindow / sizeof(Letters)> window{};
    if (size == kWindow) {
      std::memcpy(window.data(), text.data() + base, kWindow);  // which, being of a fixed size, is inlined
    } else {
      std::memcpy(window.data(), text.data() + base, size);
    }
    uint64_t found = 0;
    for (const Letters letters : window) {
      const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(divides(letters));
      found = found >> 16 | gather(low) << 48 | gather(high) << 56;
    }
    for (found &= ~uint64_t{0} >> (kWindow - size); found != 0; found &= found - 1) {
      const char* end = text.data() + base + std::countr_zero(found);
      visit(std::string_view(std::exchange(start, end + 1), end));
    }
  }
  visit(std::string_view(start, text.data() + text.size()));
}

// An empty separator stands for runs of white space.
template <typename Visit>
void split_text(std::string_view text, std::string_view separator, int64_t most_splits, Visit visit) {
  const bool at_spaces = separator.empty();
  if (most_splits < 0 && separator.size() == 1) {
    const auto only = static_cast<int8_t>(separator[0]);
    return split_at_letters(
        text, [only](Letters letters) { return letters == only; }, visit);
  }
  if (most_splits < 0 && at_spaces) {
    return split_at_letters(
        text, [](Letters letters) { return (letters == ' ') | ((letters >= '\t') & (letters <= '\r')); },
        [&](std::string_view part) {
          if (!part.empty()) visit(part);
        });
  }
  for (int64_t splits = 0;; ++splits) {
    if (at_spaces) text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    if (at_spaces && text.empty()) return;
    const size_t end = splits == most_splits ? kNowhere
                       : at_spaces           ? text.find_first_of(kSpace)
                                             : text.find(separator);
    visit(text.substr(0, end));
    if (end == kNowhere) return;
    text.remove_prefix(end + separator.size());
  }
}

}  // namespace

int64_t bucket_of(std::string_view text, int64_t buckets) {
  return static_cast<int64_t>(XXH3_64bits(text.data(), text.size()) % static_cast<uint64_t>(buckets));
}

Attributes Split::attributes() const {
  Attributes attributes;
  if (most_splits >= 0) attributes.push_back({"maxsplit", most_splits});
  if (buckets > 0) attributes.push_back({"hash_bucket", buckets});
  return attributes;
}

Tensor Split::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const Bytes& text = inputs[0].values<Bytes>()[0];
  const std::string_view separator = inputs.size() == 1 ? "" : inputs[1].values<Bytes>()[0].view();
  if (inputs.size() > 1 && separator.empty())
    fail("split's separator is empty. Leave it out to split at spaces.");
  // The parts of most texts fit on the stack.
  constexpr size_t kUsualParts = 1024;
  std::array<std::byte, kUsualParts * sizeof(std::string_view) + alignof(std::string_view)> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<std::string_view> parts(&memory);
  parts.reserve(kUsualParts);
  split_text(text.view(), separator, most_splits,
             [&](std::string_view part) { parts.emplace_back(part.data(), part.size()); });
  Tensor result = call.allocate(buckets > 0 ? DType::Int64 : DType::Bytes, {std::ssize(parts)});
  if (buckets > 0) {
    std::ranges::transform(parts, result.values<int64_t>().begin(),
                           [each = buckets](std::string_view part) { return bucket_of(part, each); });
  } else {
    std::ranges::transform(parts, result.values<Bytes>().begin(),
                           [&](std::string_view part) { return Bytes(text.owner(), part); });
  }
  return result;
}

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
  constexpr size_t kBytesPerCall = 1024;
  constexpr size_t kBytesBetweenAsking = 32 * kBytesPerCall;
  size_t unasked = 0;
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t value = 0; value < count; ++value, out += width) {
      const Bytes* arguments[kMaxInputs] = {};
      for (size_t i = 0; i < inputs.size(); ++i) {
        arguments[i] =
            reinterpret_cast<const Bytes*>(operands[i].data()) + row * row_steps[i] + value * steps[i];
      }
      // Asking costs as much as the work on a short text.
      unasked += arguments[0]->view().size() + kBytesPerCall;
      if (unasked > kBytesBetweenAsking || kind == Kind::ReadFile) {
        throw_if_cancelled();
        unasked = 0;
      }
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
  constexpr std::string_view kNames[] = {
      "equal",     "not_equal", "less",  "less_equal", "contains",  "startswith",  "endswith",  "length",
      "join_text", "lower",     "strip", "replace",    "to_number", "hash_bucket", "from_json", "read_file"};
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
