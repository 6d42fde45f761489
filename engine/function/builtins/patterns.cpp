// Regular expressions, times, and the formats that older Python code fills in.

#include "function/builtins/arguments.h"
#include "function/builtins/builtin_list.h"
#include "function/ops/strings.h"
#include "function/text/regex.h"
#include "function/text/times.h"
#include "function/trace/conversion.h"
#include "function/trace/formatting.h"
#include "function/trace/indexing.h"

namespace headrace::fn {
namespace {

struct Pattern {
  Regex regex;
  Attributes attributes;
};

// re.compile gives a tuple of the pattern and its flags.
Pattern pattern_argument(const BuiltinCall& call) {
  const std::vector<Value>* compiled = call["pattern"].sequence();
  const bool is_compiled = compiled != nullptr && compiled->size() == 2 &&
                           compiled->front().get<std::string>() != nullptr && compiled->back().integer();
  const std::string text = is_compiled ? *compiled->front().get<std::string>() : call.text("pattern");
  const int64_t flags = call.integer("flags") | (is_compiled ? compiled->back().integer().value_or(0) : 0);
  call.builder.spend(100 + std::ssize(text));
  return {Regex(text, flags), {{"pattern", text, "{1:?}"}, {"flags", flags, flags != 0 ? "{0}={1}" : ""}}};
}

Value substitute(BuiltinCall& call) {
  Pattern pattern = pattern_argument(call);
  const int64_t most = call.integer("count");
  const auto body = [regex = pattern.regex, pieces = pattern.regex.pieces_of(call.text("repl")),
                     most](const TextArguments& texts) {
    const std::string_view text = texts[0];
    thread_local std::string result;
    result.clear();
    const char* done = nullptr;
    regex.for_each_match(text, most, [&](Regex::Match match) {
      result.append(done != nullptr ? done : text.begin(), match[0].begin());
      for (const Regex::Piece& piece : pieces)
        (result += piece.text) += piece.group < 0 ? "" : match[piece.group];
      require_text_size(result.size());
      done = match[0].end();
    });
    return done == nullptr ? *texts.values[0] : texts.arena.copy(result.append(done, text.end()));
  };
  pattern.attributes.push_back({"repl", call.text("repl"), "{1:?}"});
  pattern.attributes.push_back({"count", most, most != 0 ? "{0}={1}" : ""});
  return Symbol{call.builder.emit<TextFunction>({call.tensor("string", DType::Bytes)},
                                                TextFunction::Kind::Substitute, DType::Bytes,
                                                TextFunction::each(body), pattern.attributes)};
}

Value find_all(BuiltinCall& call) {
  const Pattern pattern = pattern_argument(call);
  const auto body = [regex = pattern.regex](const BytesView& text, std::vector<BytesView>& parts,
                                            BytesArena& /*arena*/) {
    regex.for_each_match(text.view(), 0, [&](Regex::Match match) {
      for (const std::string_view part : match.subspan(regex.groups() > 0 ? 1 : 0))
        parts.push_back(text.part(part));
    });
  };
  const int groups = pattern.regex.groups();
  return Symbol{
      .id = call.builder.emit<TextParts>({scalar_argument(call, "string", DType::Bytes)}, "re.findall", body,
                                         pattern.attributes, groups > 1 ? groups : 0),
      .list = true};
}

Value split_at_pattern(BuiltinCall& call) {
  Pattern pattern = pattern_argument(call);
  const int64_t most = call.integer("maxsplit");
  const auto body = [regex = pattern.regex, most](const BytesView& text, std::vector<BytesView>& parts,
                                                  BytesArena& /*arena*/) {
    const char* done = text.view().begin();
    regex.for_each_match(text.view(), most, [&](Regex::Match match) {
      parts.push_back(text.part({std::exchange(done, match[0].end()), match[0].begin()}));
      for (const std::string_view group : match.subspan(1)) parts.push_back(text.part(group));
    });
    parts.push_back(text.part({done, text.view().end()}));
  };
  pattern.attributes.push_back({"maxsplit", most, most != 0 ? "{0}={1}" : ""});
  return Symbol{.id = call.builder.emit<TextParts>({scalar_argument(call, "string", DType::Bytes)},
                                                   "re.split", body, pattern.attributes),
                .list = true};
}

Value trace_parse_time(BuiltinCall& call) {
  const std::string format = call.text("format");
  const auto body =
      TextFunction::each([format](const TextArguments& texts) { return parse_time(texts[0], format); });
  const Symbol seconds{call.builder.emit<TextFunction>({call.tensor("text", DType::Bytes)},
                                                       TextFunction::Kind::ParseTime, DType::Float64, body,
                                                       Attributes{{"format", format, "{1:?}"}})};
  return format.find("%f") != kNowhere ? seconds : Symbol{cast(call.builder, seconds, DType::Int64)};
}

// Builds text from a template, whose gaps `fill(text, match)` fills.
template <typename Fill>
Value filled(Builder& builder, std::string_view form, const Regex& gaps, Fill fill) {
  TextBuilder text(builder);
  const char* done = form.begin();
  gaps.for_each_match(form, 0, [&](Regex::Match match) {
    text.add_text({std::exchange(done, match[0].end()), match[0].begin()});
    match[0].size() == 2 && match[0][0] == match[0][1] ? text.add_text(match[0].substr(1))
                                                       : fill(text, match);
  });
  text.add_text({done, form.end()});
  return text.finish();
}

Value format_method(BuiltinCall& call) {
  const std::vector<Value>& given = *call["values"].sequence();
  if (given[0].get<std::string>() == nullptr) fail("format needs literal text before it.");
  int next = 0;
  return filled(call.builder, *given[0].get<std::string>(),
                Regex(R"(\{\{|\}\}|\{([^{}:]*):?([^{}]*)\})", Regex::kBytes),
                [&](TextBuilder& text, Regex::Match match) {
                  const std::string name(match[1]);
                  const bool is_named = name.size() > 4 || name.find_first_not_of("0123456789") != kNowhere;
                  const size_t place = is_named ? 0 : 1 + (name.empty() ? next++ : std::stoi(name));
                  if (place >= given.size()) fail("format has no value for {}.", match[0]);
                  text.add(is_named ? subscript(call.builder, call["named"], name) : given[place], match[2]);
                });
}

Value percent_format(BuiltinCall& call) {
  const Collection* tuple = call["values"].collection(Collection::Kind::Tuple);
  const std::vector<Value> given = tuple != nullptr ? tuple->items : std::vector{call["values"]};
  size_t next = 0;
  Value result =
      filled(call.builder, call.text("form"), Regex(R"(%%|%(-?)([+ ]?\d*(?:\.\d+)?)(.?))", Regex::kBytes),
             [&](TextBuilder& text, Regex::Match match) {
               const char kind = match[3].empty() ? '?' : match[3][0];
               if (next == given.size() || std::string_view("sdifegx").find(kind) == kNowhere)
                 fail("% cannot fill in {}. Use an f-string.", match[0]);
               const Value& value = given[next++];
               const std::string side = !match[1].empty() ? "<" : kind == 's' && !match[2].empty() ? ">" : "";
               if (kind == 'd' || kind == 'i')
                 return text.add(call_builtin(call, "int", {value}), side + std::string(match[2]));
               text.add(value, fmt::format("{}{}{}", side, match[2], kind == 's' ? "" : match[3]));
             });
  if (next < given.size()) fail("% has more values than the text has places for.");
  return result;
}

}  // namespace

void add_pattern_builtins(BuiltinList& list) {
  list.add("parse_time", "text, format",
           "Seconds since 1970, in UTC unless the format has `%z`. The format is `strptime`'s. The result is "
           "int64, or float64 with `%f`.",
           trace_parse_time);
  list.add("re.sub", "pattern, repl, string, count=0, flags=0", "", substitute);
  list.add("re.findall", "pattern, string, flags=0", "", find_all);
  list.add("re.split", "pattern, string, maxsplit=0, flags=0", "", split_at_pattern);
  list.add("method.format", "*values, **named", "", format_method);
  list.add("_percent_format", "form, values", "", percent_format);
}

}  // namespace headrace::fn
