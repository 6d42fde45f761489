// What json.loads gives. No type is known while tracing, so a part stays text until its use shows what it is.

#include "function/builtins/arguments.h"
#include "function/builtins/builtin_list.h"
#include "function/ops/strings.h"
#include "function/text/json.h"
#include "function/trace/conversion.h"

namespace headrace::fn {
namespace {

template <typename Function>
void add_function(BuiltinList& list, const char* name, const char* parameters, Function function) {
  using Result = std::invoke_result_t<Function, const TextArguments&>;
  list.add(name, parameters, "", [=](BuiltinCall& call) {
    std::vector<ValueId> inputs{call.tensor("x", DType::Bytes)};
    if (std::string_view(parameters) != "x") inputs.push_back(call.tensor("key", DType::Bytes));
    return Symbol{call.builder.emit<TextFunction>(
        std::move(inputs), TextFunction::Kind::FromJson, dtype_of<Result>(), TextFunction::each(function),
        Attributes{Attribute::unlabelled("part", std::string(name + sizeof "_json"))})};
  });
}

void list_items(const BytesView& text, std::vector<BytesView>& parts, BytesArena& arena) {
  const auto items = json_items(text.view());
  if (!items) fail("{} is not a JSON list or object.", in_quotes(text.view()));
  for (const std::string& item : *items) parts.push_back(arena.copy(item));
}

}  // namespace

void add_json_builtins(BuiltinList& list) {
  list.add("_as_json", "x", "",
           [](BuiltinCall& call) { return Symbol{.id = call.tensor("x", DType::Bytes), .json = true}; });
  list.add("_is_json", "x", "", [](BuiltinCall& call) { return is_json(call["x"]); });
  list.add("_json_items", "x", "", [](BuiltinCall& call) {
    return Symbol{.id = call.builder.emit<TextParts>({scalar_argument(call, "x", DType::Bytes)}, "json_items",
                                                     list_items),
                  .list = true,
                  .json = true};
  });
  add_function(list, "_json_member", "x, key", [](const TextArguments& texts) {
    const std::optional<std::string> part = json_member(texts[0], texts[1]);
    if (!part) fail("{} has no {}.", in_quotes(texts[0]), in_quotes(texts[1]));
    return texts.arena.copy(*part);
  });
  add_function(list, "_json_contains", "x, key", [](const TextArguments& texts) {
    const auto items = json_items(texts[0]);
    return items ? std::ranges::count(*items, texts[1]) > 0 : texts[0].find(texts[1]) != kNowhere;
  });
  add_function(list, "_json_length", "x", [](const TextArguments& texts) -> int64_t {
    const auto items = json_items(texts[0]);
    return items ? std::ssize(*items) : std::ssize(texts[0]);
  });
}

}  // namespace headrace::fn
