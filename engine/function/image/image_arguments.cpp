#include "function/image/image_arguments.h"

#include <algorithm>

#include "function/image/image_chain.h"
#include "function/trace/conversion.h"

namespace headrace::fn {

ValueId image_argument(const BuiltinCall& call) {
  if (call["x"].dict() != nullptr) {
    fail(R"({0}: x must be one image, not a dict. Write sample["image"] = {0}(sample["image"], ...).)",
         call.builtin.name);
  }
  return as_image(call, call["x"], "x");
}

ValueId as_image(const BuiltinCall& call, const Value& value, std::string_view what) {
  const std::string& builtin = call.builtin.name;
  const auto is_picture = [&](const Value& item) {
    return item.get<Symbol>() != nullptr && shape_of(call.builder, item).rank() >= 2;
  };
  if (const auto* items = value.sequence(); items != nullptr && std::ranges::any_of(*items, is_picture)) {
    fail(R"({}: {} must be one image, not {}. To crop, resize or flip several alike, pass a dict such as )"
         R"({{"image": image, "mask": mask}}.)",
         builtin, what, call.builder.describe(value));
  }
  const ValueId image = to_tensor(call.builder, value);
  const TensorType type = call.builder.type(image);
  check_image_type(builtin, type, what);
  constexpr int64_t kMostColours = 4;
  if (type.shape.rank() == 3 && type.shape[0] == 3 && std::min(type.shape[1], type.shape[2]) > kMostColours) {
    call.builder.warn(
        "channels-first",
        fmt::format("{}: {} is {}, which looks like channels first, but images are [height, width, "
                    "channels]. Transpose it last.",
                    builtin, what, to_string(type)));
  }
  return image;
}

Interval interval_argument(const BuiltinCall& call, std::string_view parameter, Interval allowed,
                           std::string_view expected) {
  const std::vector<double> ends = call.numbers(parameter);
  if (ends.size() != 2 || !(allowed.low <= ends[0] && ends[0] <= ends[1] && ends[1] <= allowed.high)) {
    call.reject(parameter, expected);
  }
  return {ends[0], ends[1]};
}

double probability_argument(const BuiltinCall& call) {
  const double probability = call.number("p");
  if (!(probability >= 0 && probability <= 1)) call.reject("p", "from 0 to 1");
  return probability;
}

Interval scale_argument(const BuiltinCall& call) {
  return interval_argument(call, "scale", {0, 1e6}, "[low, high], as shares of the image's area");
}

}  // namespace headrace::fn
