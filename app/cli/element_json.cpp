#include "app/cli/element_json.h"

#include <charconv>
#include <cmath>

#include "app/cli/console.h"
#include "core/json_text.h"
#include "core/work.h"

namespace headrace::cli {
namespace {

constexpr size_t kFlushBytes = 1 << 16;

std::string base64(std::string_view bytes) {
  static constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t group = 0;
    for (size_t index = 0; index < 3; ++index)
      group = group << 8 | (index < count ? static_cast<uint8_t>(bytes[at + index]) : 0);
    for (size_t index = 0; index < 4; ++index)
      text += index <= count ? kDigits[group >> (18 - 6 * index) & 63] : '=';
  }
  return text;
}

class JsonPrinter {
 public:
  void print(const Chunk& chunk) {
    std::vector<std::string> keys;
    for (const Field& field : *chunk.signature)
      keys.push_back((keys.empty() ? "" : ", ") + json_string(field.name) + ": ");
    for (int64_t element = 0; element < chunk.size; ++element) {
      text_ += '{';
      for (size_t field = 0; field < keys.size(); ++field) {
        text_ += keys[field];
        const Tensor tensor = chunk.columns[field].row(element);
        visit_dtype(tensor.dtype(), [&](auto tag) {
          const auto* values = tensor.values<typename decltype(tag)::type>().data();
          add_axis(values, tensor.shape(), 0);
        });
      }
      text_ += "}\n";
    }
    write_output(text_);
  }

 private:
  template <typename T>
  void add_axis(const T*& values, const Shape& shape, int axis) {
    if (text_.size() > kFlushBytes) {
      // Whole lines where there are any, so that a stop does not cut one.
      const size_t line_end = text_.rfind('\n');
      const size_t size = line_end == std::string::npos ? text_.size() : line_end + 1;
      write_output(std::string_view(text_).substr(0, size));
      text_.erase(0, size);
      throw_if_cancelled();
    }
    if (axis == shape.rank()) return add(*values++);
    text_ += '[';
    for (int64_t index = 0; index < shape[axis]; ++index) {
      if (index > 0) text_ += ", ";
      add_axis(values, shape, axis + 1);
    }
    text_ += ']';
  }

  void add(bool value) { text_ += value ? "true" : "false"; }
  void add(Float16 value) { add(static_cast<float>(value)); }
  void add(BFloat16 value) { add(static_cast<float>(value)); }
  void add(const Bytes& value) {
    const auto text = exact_json_string(value.view());
    text_ += text ? *text : R"({"base64": ")" + base64(value.view()) + "\"}";
  }

  template <typename T>
  void add(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      if (!std::isfinite(value)) {
        text_ += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
        return;
      }
    }
    std::array<char, 32> digits{};
    const std::string_view number(digits.data(),
                                  std::to_chars(digits.begin(), digits.end(), value).ptr - digits.data());
    text_ += number;
    if (std::is_floating_point_v<T> && number.find_first_of(".e") == std::string_view::npos) text_ += ".0";
  }

  std::string text_;
};

}  // namespace

void print_elements(const Chunk& chunk) { JsonPrinter().print(chunk); }

}  // namespace headrace::cli
