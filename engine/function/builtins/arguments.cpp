#include "function/builtins/arguments.h"

#include "core/text.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

int checked_axis(const BuiltinCall& call, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail("{}: axis {} is out of range for a tensor with {}.", call.builtin.name, axis,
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
    if ((axes & bit) != 0) fail("{}: axis {} is given twice.", call.builtin.name, axis);
    axes |= bit;
  }
  return axes;
}

std::vector<Setting> sizes_argument(const BuiltinCall& call, std::string_view parameter,
                                    std::vector<ValueId>& inputs) {
  const Value& given = call[parameter];
  const bool several = given.sequence() != nullptr || shape_of(call.builder, given).rank() > 0;
  std::vector<Setting> sizes;
  for (const Value& size : several ? items_of(call.builder, given) : std::vector{given}) {
    sizes.push_back(to_setting(call.builder, size, inputs, fmt::format("{}: a size", call.builtin.name)));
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

}  // namespace headrace::fn
