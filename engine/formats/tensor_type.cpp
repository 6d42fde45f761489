#include "formats/tensor_type.h"

#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace headrace {

TensorType parse_tensor_type(std::string_view text) {
  std::string bare = lower_ascii(text);
  std::erase(bare, ' ');
  const std::string name = bare.substr(0, bare.find('['));
  const std::optional<DType> dtype = parse_dtype(name);
  if (!dtype) {
    std::vector<std::string> names;
    names.reserve(kAllDTypes.size());
    for (const DType each : kAllDTypes) names.emplace_back(name_of(each));
    const bool is_text = name.starts_with("str") || name == "text";
    fail("there is no type called {}. {}", name, is_text ? "Text is bytes." : suggest_name(name, names));
  }
  TensorType type{*dtype};
  std::string_view rest = std::string_view(bare).substr(name.size());
  if (rest.empty() || rest == "[]") return type;
  for (char before = '['; rest.starts_with(before); before = ',') {
    const size_t end = rest.find_first_of(",]", 1);
    const std::string_view written = rest.substr(1, end - 1);
    int64_t size = kUnknownSize;
    const bool is_size =
        std::from_chars(written.begin(), written.end(), size).ptr == written.end() && size >= 0;
    if (end == std::string_view::npos || (!is_size && written != "?")) break;
    if (type.shape.rank() == kMaxElementRank)
      fail("{} has too many axes: the limit is {}.", text, kMaxElementRank);
    type.shape.push_back(size);
    rest.remove_prefix(end);
    if (rest == "]") return type;
  }
  fail("{} is not a type. Write one as float32[16] or uint8[?,3].", text);
}

}  // namespace headrace
