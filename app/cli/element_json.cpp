#include "app/cli/console.h"

#include <charconv>
#include <cmath>

#include "core/json_writer.h"
#include "core/work.h"
#include "formats/text/json_line.h"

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
    for (int64_t element = 0; element < chunk.size; ++element) {
      json_.object([&] {
        for (size_t field = 0; field < chunk.columns.size(); ++field)
          json_.members((*chunk.signature)[field].name, [&] { add(chunk.columns[field].row(element)); });
      });
      json_.end_line();
      whole_lines_ = json_.text.size();
    }
    write_output(json_.text);
  }

 private:
  using Raw = JsonWriter::Raw;

  // Writes whole lines where there are any, so that an interrupt does not cut one.
  void flush() {
    const size_t size = whole_lines_ > 0 ? std::exchange(whole_lines_, 0) : json_.text.size();
    write_output(std::string_view(json_.text).substr(0, size));
    json_.text.erase(0, size);
    throw_if_cancelled();
  }

  void add(const Tensor& tensor) {
    if (json_.text.size() > kFlushBytes) flush();
    visit_dtype(tensor.dtype(), [&](auto tag) {
      const auto* values = tensor.values<typename decltype(tag)::type>().data();
      add_axis(values, tensor.shape(), 0);
    });
  }

  template <typename T>
  void add_axis(const T*& values, const Shape& shape, int axis) {
    if (axis == shape.rank()) return add(*values);
    json_.array([&] {
      for (int64_t index = 0; index < shape[axis]; ++index) {
        if (json_.text.size() > kFlushBytes) flush();
        axis + 1 == shape.rank() ? add(*values++) : add_axis(values, shape, axis + 1);
      }
    });
  }

  void add(std::integral auto value) { json_.value(value); }
  void add(Float16 value) { add(static_cast<float>(value)); }
  void add(BFloat16 value) { add(static_cast<float>(value)); }
  void add(const BytesView& value) {
    is_utf8(value.view()) ? json_.value(value.view()) : json_.object_of("base64", base64(value.view()));
  }
  // Spelt so that Python's json module reads it back as a float.
  void add(std::floating_point auto value) {
    if (!std::isfinite(value))
      return json_.value(Raw{std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity"});
    std::array<char, 32> digits{};
    const std::string_view number(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    json_.value(Raw{number});
    if (number.find_first_of(".e") == std::string_view::npos) json_.text += ".0";
  }

  JsonWriter json_{JsonWriter::Style::Readable};
  size_t whole_lines_ = 0;  // their length, at the start of the text
};

}  // namespace

void print_elements(const Chunk& chunk) { JsonPrinter().print(chunk); }

}  // namespace headrace::cli
