#include "function/ops/effects.h"

#include "function/builtins/arguments.h"
#include "function/trace/conversion.h"
#include "function/trace/formatting.h"

namespace headrace::fn {
namespace {

Value print(BuiltinCall& call, bool while_tracing) {
  TextBuilder text(call.builder);
  bool first = true;
  for (const Value& value : *call["values"].sequence()) {
    if (!std::exchange(first, false)) text.add_text(call.text("sep"));
    text.add(value);
  }
  if (while_tracing) {
    call.builder.notes.printed.push_back(text.as_traced());
  } else {
    call.builder.emit_effect(std::make_shared<const Print>(), {to_tensor(call.builder, text.finish())});
  }
  return {};
}

Value count(BuiltinCall& call) {
  integers_argument(call, "n");
  call.builder.emit_effect(std::make_shared<const Count>(), {scalar_argument(call, "name", DType::Bytes),
                                                             scalar_argument(call, "n", DType::Int64)});
  return {};
}

template <typename Delay>
Value delay(BuiltinCall& call) {
  call.builder.emit_effect(std::make_shared<const Delay>(), {scalar_argument(call, "ms", DType::Float64)});
  return {};
}

}  // namespace

void add_effect_builtins(std::vector<Builtin>& list) {
  list.push_back({"print", "Effects", "*values, sep=\" \"",
                  "Writes a line to standard error for each element.",
                  [](BuiltinCall& call) { return print(call, false); }});
  list.push_back({"trace_print", "Effects", "*values, sep=\" \"",
                  "Writes a line once for each trace, with each tensor's type in place of its value. Under "
                  "`--eager` it is `print`.",
                  [](BuiltinCall& call) { return print(call, !call.builder.options().eager); }});
  list.push_back({"count", "Effects", "name, n=1", "Adds to a counter in the run's report.", count});
  list.push_back(
      {"sleep", "Effects", "ms", "Waits, as slow storage would, without holding a core.", delay<Sleep>});
  list.push_back({"spin", "Effects", "ms", "Burns this much CPU time, as heavy work would.", delay<Spin>});
}

}  // namespace headrace::fn
