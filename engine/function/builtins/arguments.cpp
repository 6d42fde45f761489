#include "function/builtins/arguments.h"

#include <algorithm>

#include "core/text.h"
#include "function/image/image_chain.h"
#include "function/trace/indexing.h"
#include "function/trace/join.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

int checked_axis(const BuiltinCall& call, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail("{}: axis {} is out of range for a tensor with {}.", call.name, axis,
         count_of(rank, "axis", "axes"));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace

int axis_argument(const BuiltinCall& call, std::string_view parameter, int rank) {
  return checked_axis(call, call.integer(parameter), rank);
}

unsigned axes_argument(const BuiltinCall& call, std::string_view parameter, int rank) {
  if (call[parameter].is_none()) return all_axes(rank);
  unsigned axes = 0;
  for (const int64_t axis : call.integers(parameter)) {
    const unsigned bit = 1U << checked_axis(call, axis, rank);
    if ((axes & bit) != 0) fail("{}: axis {} is given twice.", call.name, axis);
    axes |= bit;
  }
  return axes;
}

std::vector<Setting> sizes_argument(const BuiltinCall& call, std::string_view parameter,
                                    std::vector<ValueId>& inputs, std::string_view what) {
  const Value& given = call[parameter];
  const bool several = given.sequence() != nullptr || shape_of(call.builder, given).rank() > 0;
  std::vector<Setting> sizes;
  for (const Value& size : several ? items_of(call.builder, given) : std::vector{given}) {
    sizes.push_back(to_setting(call.builder, size, inputs, fmt::format("{}: {}", call.name, what)));
  }
  return sizes;
}

ValueId scalar_argument(const BuiltinCall& call, std::string_view parameter, DType dtype) {
  const ValueId value = call.tensor(parameter, dtype);
  if (call.builder.type(value).shape.rank() > 0) call.reject(parameter, "one value");
  return value;
}

ValueId integers_argument(const BuiltinCall& call, std::string_view parameter) {
  const Typing typing = Typing::of(call.builder, call[parameter]);
  if ((typing.strong || typing.weak) && typing.common() > DType::Int64) call.reject(parameter, "integers");
  return call.tensor(parameter, DType::Int64);
}

ValueId count_argument(const BuiltinCall& call, std::string_view parameter) {
  if (call[parameter].integer().value_or(0) < 0) call.reject(parameter, "0 or more");
  integers_argument(call, parameter);
  return scalar_argument(call, parameter, DType::Int64);
}

FileLocator file_locator(const FunctionOptions& options) {
  return [directory = options.directory, local = options.paths_from_current_folder](std::string_view name) {
    const auto covers = [&](std::string_view start) {
      return !start.empty() && name.starts_with(start) &&
             (name == start || start.back() == '/' || name[start.size()] == '/');
    };
    const bool as_written =
        name.empty() || name.find("://") != name.npos || std::ranges::any_of(local, covers);
    return as_written ? std::string(name) : (directory / name).string();
  };
}

ValueId image_argument(const BuiltinCall& call) {
  if (call["x"].dict() != nullptr) {
    fail(R"({0}: x must be one image, not a dict. Write sample["image"] = {0}(sample["image"], ...).)",
         call.name);
  }
  return as_image(call, call["x"], "x");
}

bool is_clip(const Builder& builder, const Value& value) {
  const auto* symbol = value.get<Symbol>();
  return symbol != nullptr && builder.type(symbol->id).shape.rank() == 4 &&
         builder.from_video.contains(symbol->id);
}

Value for_each_frame(const BuiltinCall& call, const std::function<ValueId(ValueId image)>& step) {
  if (!is_clip(call.builder, call["x"])) return Symbol{step(image_argument(call))};
  return map_rows(
      call.builder, call.tensor("x"), [&](const Symbol& frame) { return Symbol{step(frame.id)}; }, true);
}

ValueId as_image(const BuiltinCall& call, const Value& value, std::string_view what) {
  const std::string& builtin = call.name;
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

Value call_builtin(const BuiltinCall& call, std::string_view name, std::vector<Value> arguments) {
  return call.call_function(find_builtin(all_builtins(), name), std::move(arguments));
}

}  // namespace headrace::fn
