#include "function/ops/effects.h"

#include "function/builtins/arguments.h"
#include "function/ops/layout.h"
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
    call.builder.emit_effect(make_operation<Print>(), {to_tensor(call.builder, text.finish())});
  }
  return {};
}

Value count(BuiltinCall& call) {
  integers_argument(call, "n");
  call.builder.emit_effect(make_operation<Count>(), {scalar_argument(call, "name", DType::Bytes),
                                                     scalar_argument(call, "n", DType::Int64)});
  return {};
}

template <typename Delay>
Value delay(BuiltinCall& call) {
  call.builder.emit_effect(make_operation<Delay>(), {scalar_argument(call, "ms", DType::Float64)});
  return {};
}

}  // namespace

void add_effect_builtins(BuiltinList& list) {
  list.add("print", "*values, sep=\" \"", "Writes a line to standard error for each element.",
           [](BuiltinCall& call) { return print(call, false); });
  list.add("trace_print", "*values, sep=\" \"",
           "Writes a line once for each trace, with each tensor's type in place of its value. Under "
           "`--eager` it is `print`.",
           [](BuiltinCall& call) { return print(call, !call.builder.options().eager); });
  list.add("epoch", "",
           "The epoch under way, from 0, as a plain number. It may set a size, as in `[128, 224][min(epoch() "
           "// 10, 1)]`.",
           [](BuiltinCall& call) {
             return Symbol{call.builder.emit<Epoch>({}), true};
           });
  list.add("count", "name, n=1", "Adds to a counter in the run's report.", count);
  list.add("sleep", "ms", "Waits, as slow storage would, without holding a core.", delay<Sleep>);
  list.add("spin", "ms", "Burns this much CPU time, as heavy work would.", delay<Spin>);
}

}  // namespace headrace::fn
