// The private primitives with which the standard library inspects and checks its arguments.
#include <bit>

#include "function/builtins/arguments.h"
#include "function/trace/conversion.h"
#include "function/trace/indexing.h"

namespace headrace::fn {

void add_helper_builtins(BuiltinList& list) {
  list.add("_tensor", "x", "`x` as a tensor.", [](BuiltinCall& call) { return Symbol{call.tensor("x")}; });
  list.add("_describe", "x", "`x` as a message names it.",
           [](BuiltinCall& call) { return call.builder.describe(call["x"]); });
  list.add("_is_literal", "x", "Whether `x` is known while tracing.",
           [](BuiltinCall& call) { return call.is_literal("x"); });
  list.add("_is_list", "x", "Whether `x` is a list or a tuple.",
           [](BuiltinCall& call) { return is_list(call["x"]); });
  list.add("_is_dict", "x", "Whether `x` is a dict.",
           [](BuiltinCall& call) { return call["x"].dict() != nullptr; });
  list.add("_is_lazy", "x", "Whether `x` is a range or a zip.", [](BuiltinCall& call) {
    const Collection* collection = call["x"].collection();
    return collection != nullptr && collection->kind > Collection::Kind::Dict;
  });
  list.add("_is_plain", "x", "Whether `x` holds only plain numbers.",
           [](BuiltinCall& call) { return !Typing::of(call.builder, call["x"]).strong; });
  list.add("_as_list", "x", "A tensor that `+` extends, as it does a list.",
           [](BuiltinCall& call) { return Symbol{.id = call.tensor("x"), .list = true}; });
  list.add("_as_python", "x", "Nested lists of plain numbers.",
           [](BuiltinCall& call) { return as_python(call.builder, call.tensor("x")); });
  list.add("_type_name", "dtype", "A type as text.",
           [](BuiltinCall& call) { return std::string(name_of(call.dtype("dtype"))); });
  list.add("_size", "x, axis", "`x.shape[axis]`, without measuring the other axes.", [](BuiltinCall& call) {
    return size_along(call.builder, call.tensor("x"), static_cast<int>(call.integer("axis")));
  });
  list.add("_traced_shape", "x", "The sizes as literals, with -1 for a `?`.", [](BuiltinCall& call) {
    const Shape shape = shape_of(call.builder, call["x"]);
    return make_list({shape.begin(), shape.end()});
  });

  // These take the value to check by keyword, as in `_flag(keepdims=keepdims)`, so that an error can name it.
  const auto add_check = [&](const char* name, const char* parameters, const char* help, auto check) {
    list.add(name, parameters, help, [check](BuiltinCall& call) -> Value {
      const Collection& given = *call["argument"].dict();
      const BuiltinCall named(call.builder, call.name, given, {});
      return check(named, given.keys.at(0), call);
    });
  };
  add_check("_expect", "holds, expected, **argument", "Rejects the argument unless `holds`.",
            [](auto& given, auto& name, auto& call) {
              if (!call.flag("holds")) given.reject(name, call.text("expected"));
              return Value();
            });
  add_check("_flag", "**argument", "True or False.",
            [](auto& given, auto& name, auto&) { return given.flag(name); });
  add_check("_literal_integer", "**argument", "An integer that is known while tracing.",
            [](auto& given, auto& name, auto&) { return given.integer(name); });
  add_check("_count", "**argument", "One integer, which is not a negative literal.",
            [](auto& given, auto& name, auto&) {
              count_argument(given, name);
              return given[name];
            });
  add_check("_axes", "rank, **argument", "One axis, several or None, as a list in order.",
            [](auto& given, auto& name, auto& call) {
              std::vector<Value> axes;
              for (unsigned bits = axes_argument(given, name, call.integer("rank")); bits != 0;
                   bits &= bits - 1)
                axes.emplace_back(int64_t{std::countr_zero(bits)});
              return make_list(std::move(axes));
            });
}

}  // namespace headrace::fn
