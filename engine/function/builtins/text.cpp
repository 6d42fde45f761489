#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "function/builtins/arguments.h"
#include "function/ops/strings.h"
#include "function/text/editing.h"
#include "function/text/json.h"
#include "function/tokens/tokenize.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"
#include "io/file.h"
#include "io/location.h"
#include "kernels/text/scanning.h"

namespace headrace::fn {
namespace {

template <typename T>
T parse_number(std::string_view original) {
  std::string_view text = stripped(original, kSpace);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec == std::errc::result_out_of_range)
    fail("{} does not fit in {}.", in_quotes(original), name_of(dtype_of<T>()));
  if (result.ec != std::errc() || result.ptr != text.data() + text.size()) {
    fail("{} is not {}.", in_quotes(original), std::is_integral_v<T> ? "an integer" : "a number");
  }
  return value;
}

Value apply(BuiltinCall& call, TextFunction::Kind kind, std::initializer_list<const char*> parameters,
            DType result, TextFunction::Body body, Attributes attributes = {}) {
  std::vector<ValueId> inputs;
  for (const char* parameter : parameters) inputs.push_back(call.tensor(parameter, DType::Bytes));
  return Symbol{call.builder.emit<TextFunction>(std::move(inputs), kind, result, std::move(body),
                                                std::move(attributes))};
}

// As in Python, a tuple gives several affixes to try. A list broadcasts, as any tensor does.
Value has_affix(BuiltinCall& call, TextFunction::Kind kind, const char* parameter,
                const TextFunction::Body& body) {
  const Collection* choices = call[parameter].collection(Collection::Kind::Tuple);
  if (choices == nullptr) return apply(call, kind, {"x", parameter}, DType::Bool, body);
  Builder& builder = call.builder;
  const ValueId x = call.tensor("x", DType::Bytes);
  Value any = false;
  for (const Value& choice : choices->items) {
    const ValueId affix = cast(builder, choice, DType::Bytes);
    any = binary(builder, "|", any, Symbol{builder.emit<TextFunction>({x, affix}, kind, DType::Bool, body)});
  }
  return any;
}

Value read(BuiltinCall& call) {
  const auto body = [locate = file_locator(call.builder.options())](const TextArguments& texts) {
    return texts.arena.share(read_file(locate(texts[0])));
  };
  const ValueId path = call.tensor("path", DType::Bytes);
  const ValueId contents = call.builder.emit<TextFunction>({path}, TextFunction::Kind::ReadFile, DType::Bytes,
                                                           TextFunction::each(body));
  call.builder.paths[contents] = path;
  return Symbol{contents};
}

Value exists(BuiltinCall& call) {
  const auto body = [locate = file_locator(call.builder.options())](const TextArguments& texts) {
    const std::string path = locate(texts[0]);
    std::error_code ignored;
    return is_remote(path) ? file_statuses({path}).front().size >= 0 : std::filesystem::exists(path, ignored);
  };
  return apply(call, TextFunction::Kind::Exists, {"path"}, DType::Bool, TextFunction::each(body));
}

Value split(BuiltinCall& call) {
  std::vector<ValueId> inputs{scalar_argument(call, "x", DType::Bytes)};
  if (!call["sep"].is_none()) inputs.push_back(scalar_argument(call, "sep", DType::Bytes));
  return Symbol{.id = call.builder.emit<Split>(std::move(inputs), call.integer("maxsplit")), .list = true};
}

Value rsplit(BuiltinCall& call) {
  const int64_t most = call.integer("maxsplit");
  const std::string separator = call["sep"].is_none() ? "" : call.text("sep");
  if (separator.empty() && !call["sep"].is_none())
    call.reject("sep", "some text, or None to split at spaces");
  const auto body = [=](const BytesView& text, std::vector<BytesView>& parts, BytesArena& /*arena*/) {
    const size_t first = parts.size();
    for (std::string_view rest = text.view();;) {
      if (separator.empty()) rest = rest.substr(0, rest.find_last_not_of(kSpace) + 1);
      const size_t end = std::cmp_equal(parts.size() - first, most) ? kNowhere
                         : separator.empty()                        ? rest.find_last_of(kSpace)
                                                                    : rest.rfind(separator);
      if (!rest.empty() || !separator.empty())
        parts.push_back(
            text.part(end == kNowhere ? rest : rest.substr(end + std::max<size_t>(separator.size(), 1))));
      if (end == kNowhere) break;
      rest = rest.substr(0, end);
    }
    std::reverse(parts.begin() + static_cast<ptrdiff_t>(first), parts.end());
  };
  return Symbol{
      .id = call.builder.emit<TextParts>({scalar_argument(call, "x", DType::Bytes)}, "rsplit", body,
                                         Attributes{{"sep", separator, "{1:?}"}, {"maxsplit", most}}),
      .list = true};
}

Value characters(BuiltinCall& call) {
  const auto for_each = [](std::string_view rest, auto visit) {
    for (; !rest.empty(); rest.remove_prefix(character_length(rest)))
      visit(rest.substr(0, character_length(rest)));
  };
  if (call.is_literal("x")) {
    std::vector<Value> all;
    for_each(call.text("x"), [&](std::string_view character) { all.emplace_back(std::string(character)); });
    return make_list(std::move(all));
  }
  const auto body = [=](const BytesView& text, std::vector<BytesView>& parts, BytesArena& /*arena*/) {
    for_each(text.view(),
             [&](std::string_view character) { parts.push_back(BytesView::of_short(character)); });
  };
  return Symbol{.id = call.builder.emit<TextParts>({call.tensor("x")}, "characters", body), .list = true};
}

Value find(BuiltinCall& call, bool last) {
  const auto body = [last](const TextArguments& texts) {
    return static_cast<int64_t>(last ? texts[0].rfind(texts[1]) : texts[0].find(texts[1]));
  };
  const ValueId place = apply(call, TextFunction::Kind::Find, {"x", "sub"}, DType::Int64,
                              TextFunction::each(body), {Attribute::flag("last", last)})
                            .get<Symbol>()
                            ->id;
  return Symbol{place, call.builder.type(place).shape.rank() == 0};
}

Value strip(BuiltinCall& call) {
  const std::string characters = call["chars"].is_none() ? std::string(kSpace) : call.text("chars");
  const auto body = TextFunction::each([characters](const TextArguments& texts) {
    return texts.values[0]->part(stripped(texts[0], characters));
  });
  return apply(call, TextFunction::Kind::Strip, {"x"}, DType::Bytes, body, {{"chars", characters, "{1:?}"}});
}

// Numbers are read at full width, and then cast.
DType read_as(DType dtype) { return is_float(dtype) ? DType::Float64 : DType::Int64; }

// The body that reads a number from the text that `find` gives.
template <typename Find>
TextFunction::Body reading_numbers(DType dtype, Find find) {
  if (is_float(dtype))
    return TextFunction::each(
        [find](const TextArguments& texts) { return parse_number<double>(find(texts)); });
  return TextFunction::each([find, dtype](const TextArguments& texts) {
    const auto text = find(texts);
    const auto number = parse_number<int64_t>(text);
    if (!fits(number, dtype)) fail("{} does not fit in {}.", in_quotes(text), name_of(dtype));
    return number;
  });
}

Value to_number(BuiltinCall& call) {
  const DType dtype = call.dtype("dtype");
  if (!is_integer(dtype) && !is_float(dtype)) call.reject("dtype", "an integer or float type");
  const auto body = reading_numbers(dtype, [](const TextArguments& texts) { return texts[0]; });
  const Value wide = apply(call, TextFunction::Kind::ToNumber, {"x"}, read_as(dtype), body,
                           {Attribute::unlabelled("dtype", std::string(name_of(dtype)))});
  return Symbol{cast(call.builder, wide, dtype)};
}

Value from_json(BuiltinCall& call) {
  const DType dtype = call.dtype("dtype");
  const auto value = [](const TextArguments& texts) {
    std::string part = json_part(texts[0], texts[1]);
    if (part.empty()) fail("{} has no value at {}.", in_quotes(texts[0]), in_quotes(texts[1]));
    return part;
  };
  const auto text = [](const TextArguments& texts) {
    return texts.arena.copy(json_part(texts[0], texts[1]));
  };
  const auto truth = [value](const TextArguments& texts) {
    const std::string part = value(texts);
    if (part != "true" && part != "false") fail("{} is not true or false.", in_quotes(part));
    return part == "true";
  };
  const TextFunction::Body body = dtype == DType::Bytes  ? TextFunction::each(text)
                                  : dtype == DType::Bool ? TextFunction::each(truth)
                                                         : reading_numbers(dtype, value);
  const Value part = apply(call, TextFunction::Kind::FromJson, {"text", "path"},
                           dtype == DType::Bytes || dtype == DType::Bool ? dtype : read_as(dtype), body,
                           {Attribute::unlabelled("dtype", std::string(name_of(dtype)))});
  return Symbol{cast(call.builder, part, dtype)};
}

Value hash_bucket(BuiltinCall& call) {
  const int64_t buckets = call.integer("n");
  if (buckets <= 0) call.reject("n", "above 0");
  return apply(call, TextFunction::Kind::HashBucket, {"x"}, DType::Int64, hash_buckets(buckets),
               {Attribute::unlabelled("n", buckets)});
}

// The type in which x and the keys are compared. Whole numbers are floats in a column with gaps.
DType key_type(const BuiltinCall& call, const Value& keys) {
  const DType given = Typing::of(call.builder, call["x"]).common();
  const char* wanted = given == DType::Bytes ? "a literal list of texts, or a dict"
                                             : "a literal list of numbers, as x is not text";
  if (keys.is_none())
    fail("lookup: vocabulary is None, as in statistics of a field with too many values. Use hash_bucket.");
  if (keys.sequence() == nullptr || !is_literal(keys) || shape_of(call.builder, keys).rank() != 1)
    call.reject("vocabulary", wanted);
  const DType listed = keys.sequence()->empty() ? given : Typing::of(call.builder, keys).common();
  if ((listed == DType::Bytes) != (given == DType::Bytes)) call.reject("vocabulary", wanted);
  if (given == DType::Bytes || is_float(given)) return given;
  return is_float(listed) ? DType::Float64 : DType::Int64;
}

Value lookup(BuiltinCall& call) {
  Builder& builder = call.builder;
  const Collection* dict = call["vocabulary"].dict();
  const Value keys = dict != nullptr ? make_list({dict->keys.begin(), dict->keys.end()}) : call["vocabulary"];
  const DType dtype = key_type(call, keys);
  builder.spend(keys.collection()->weight / 16);
  const Value& fallback = call["default"];
  const ValueId x = call.tensor("x", dtype);
  const Value positions = Symbol{
      builder.emit<Lookup>({x}, literal_tensor(builder, keys, dtype), fallback.is_none(), dict != nullptr)};
  if (dict == nullptr)
    return fallback.is_none()
               ? positions
               : where(builder, compare(builder, "<", positions, int64_t{0}), fallback, positions);
  std::vector<Value> values = dict->items;
  if (!fallback.is_none()) values.push_back(fallback);  // an absent key gives position -1, which is this one
  return subscript(builder, Symbol{to_tensor(builder, make_list(std::move(values)))}, positions);
}

}  // namespace

void add_text_builtins(BuiltinList& list) {
  list.add("read_file", "path",
           "A file's contents. A relative path starts from the pipeline file's folder, unless it came from "
           "`--set`.",
           read);
  list.add("split", "x, sep=None, maxsplit=-1",
           "One text as a list, `bytes[?]`: cut at `sep`, or else at runs of ASCII white space.", split);
  list.add("rsplit", "x, sep=None, maxsplit=-1", "As `split`, but `maxsplit` counts from the end.", rsplit);
  list.add(
      "join", "sep, parts", "One text from many, usually written `\" \".join(parts)`.",
      [](BuiltinCall& call) {
        const Value parts = call_builtin(call, "_iterable", {call["parts"]});
        return Symbol{call.builder.emit<JoinTexts>(
            {scalar_argument(call, "sep", DType::Bytes),
             parts.is(call["parts"]) ? call.tensor("parts", DType::Bytes) : to_tensor(call.builder, parts)})};
      });
  list.add("lower", "x", "UTF-8 text in lower case.", [](BuiltinCall& call) {
    return apply(call, TextFunction::Kind::Lower, {"x"}, DType::Bytes, TextFunction::each(lowered));
  });
  list.add("upper", "x", "UTF-8 text in upper case.", [](BuiltinCall& call) {
    return apply(call, TextFunction::Kind::Upper, {"x"}, DType::Bytes, TextFunction::each(uppered));
  });
  list.add("find", "x, sub", "The byte at which `sub` first starts, or -1.",
           [](BuiltinCall& call) { return find(call, false); });
  list.add("method.rfind", "x, sub", "", [](BuiltinCall& call) { return find(call, true); });
  list.add("os.path.exists", "path", "", exists);
  list.add("_characters", "x", "A text's characters, as a list.", characters);
  list.add("strip", "x, chars=None", "Removes these characters, or ASCII white space, from both ends.",
           strip);
  list.add("replace", "x, old, new", "Replaces every occurrence of `old`.", [](BuiltinCall& call) {
    return apply(call, TextFunction::Kind::Replace, {"x", "old", "new"}, DType::Bytes,
                 TextFunction::each(replaced));
  });
  list.add("startswith", "x, prefix", "Whether the text begins so, or with any of a tuple.",
           [](BuiltinCall& call) {
             return has_affix(call, TextFunction::Kind::StartsWith, "prefix",
                              TextFunction::each(
                                  [](const TextArguments& texts) { return texts[0].starts_with(texts[1]); }));
           });
  list.add("endswith", "x, suffix", "Whether the text ends so, or with any of a tuple.",
           [](BuiltinCall& call) {
             return has_affix(
                 call, TextFunction::Kind::EndsWith, "suffix",
                 TextFunction::each([](const TextArguments& texts) { return texts[0].ends_with(texts[1]); }));
           });
  list.add("to_number", "x, dtype=\"float32\"",
           "Reads decimal text. Anything else, or an integer that does not fit, is an error.", to_number);
  list.add("from_json", "text, path, dtype=\"bytes\"",
           "The part of JSON text at a path such as `\"meta.tags[0]\"`. As bytes, a string loses its quotes, "
           "null is empty, and the rest is JSON text. A part that is not there is an error.",
           from_json);
  list.add("utf8_bytes", "x", "One text as `uint8[?]`.", [](BuiltinCall& call) {
    return Symbol{call.builder.emit<Utf8Bytes>({scalar_argument(call, "x", DType::Bytes)})};
  });
  list.add("tokenize", "text, tokenizer, add_special_tokens=False",
           "One text as `int32[?]`: [the ids](tokens.md) that Hugging Face's `tokenizers` gives with this "
           "`tokenizer.json`.",
           [](BuiltinCall& call) {
             const std::string path = file_locator(call.builder.options())(call.text("tokenizer"));
             return Symbol{call.builder.emit<Tokenize>({scalar_argument(call, "text", DType::Bytes)}, path,
                                                       call.flag("add_special_tokens"))};
           });
  list.add("_reinterpret", "x, dtype", "The bytes of one text as numbers.", [](BuiltinCall& call) {
    const DType dtype = call.dtype("dtype");
    if (!is_integer(dtype) && !is_float(dtype)) call.reject("dtype", "an integer or float type");
    return Symbol{call.builder.emit<Utf8Bytes>({scalar_argument(call, "x", DType::Bytes)}, dtype)};
  });
  add_pattern_builtins(list);
  add_json_builtins(list);
  list.add("hash_bucket", "x, n", "The XXH3-64 hash of each text, modulo `n`.", hash_bucket);
  list.add(
      "lookup", "x, vocabulary, default=None",
      "Each value's position in a list, or its value in a dict. One that is absent gives `default`, or an "
      "error without it.",
      lookup);
}

}  // namespace headrace::fn
