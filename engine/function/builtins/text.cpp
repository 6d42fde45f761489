#include "function/ops/text.h"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cstring>
#include <cwchar>
#include <cwctype>
#include <unordered_map>

#include "core/text.h"
#include "function/builtins/arguments.h"
#include "function/builtins/lookup.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"
#include "io/file.h"

namespace headrace::fn {
namespace {

constexpr std::string_view kSpace = " \t\n\r\v\f";
constexpr size_t kNowhere = std::string_view::npos;

// The length of the UTF-8 character that starts `text`; 1 where it is not valid.
size_t character_length(std::string_view text) {
  const size_t length = std::countl_one(static_cast<uint8_t>(text[0]));
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; };
  return length >= 2 && length <= std::min<size_t>(4, text.size()) &&
                 std::all_of(&text[1], text.data() + length, continues)
             ? length
             : 1;
}

std::string lower_case(std::string_view text) {
  if (std::none_of(text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; }))
    return lower_ascii(text);
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::string result;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    char encoded[MB_LEN_MAX];
    const size_t length = character_length(text);
    const bool valid = std::mbrtowc(&character, text.data(), text.size(), &state) == length;
    result +=
        valid ? std::string_view(
                    encoded, std::wcrtomb(encoded, static_cast<wchar_t>(std::towlower(character)), &state))
              : text.substr(0, length);
    text.remove_prefix(length);
  }
  uselocale(previous);
  return result;
}

// Whole characters are removed, so that stripping one accented letter leaves another intact.
std::string_view stripped(std::string_view text, std::string_view characters) {
  while (!text.empty() && characters.find(text.substr(0, character_length(text))) != kNowhere)
    text.remove_prefix(character_length(text));
  while (!text.empty()) {
    size_t length = 1;
    while (length < std::min<size_t>(4, text.size()) && (text[text.size() - length] & 0xC0) == 0x80) ++length;
    if (characters.find(text.substr(text.size() - length)) == kNowhere) break;
    text.remove_suffix(length);
  }
  return text;
}

void store(void* out, Bytes value) { *static_cast<Bytes*>(out) = std::move(value); }

void replace(const Bytes* const* texts, void* out) {
  std::string_view rest = texts[0]->view();
  const std::string_view old = texts[1]->view();
  if (old.empty()) fail("replace needs some text to look for, but it is empty.");
  std::string result;
  for (size_t at = rest.find(old); at != kNowhere; at = rest.find(old)) {
    require_text_size(result.append(rest.substr(0, at)).append(texts[2]->view()).size());
    rest.remove_prefix(at + old.size());
  }
  store(out, result.empty() ? Bytes(texts[0]->owner(), rest) : Bytes(result.append(rest)));
}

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

// Inputs: the text, and the separator if there is one. The parts share the text's memory.
class Split : public ElementOperation {
 public:
  explicit Split(int64_t most_splits) : most_splits_(most_splits) {}

  std::string_view name() const override { return "split"; }
  std::string attributes() const override {
    return most_splits_ < 0 ? "" : fmt::format("maxsplit={}", most_splits_);
  }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Bytes, {kUnknownSize}}; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override {
    const Bytes& text = inputs[0].values<Bytes>()[0];
    const bool at_spaces = inputs.size() == 1;
    const std::string_view separator = at_spaces ? "" : inputs[1].values<Bytes>()[0].view();
    if (!at_spaces && separator.empty()) fail("split's separator is empty. Leave it out to split at spaces.");
    std::vector<std::string_view> parts;
    std::string_view rest = text.view();
    while (true) {
      if (at_spaces) rest.remove_prefix(std::min(rest.find_first_not_of(kSpace), rest.size()));
      if (at_spaces && rest.empty()) break;
      const size_t end = std::ssize(parts) == most_splits_ ? kNowhere
                         : at_spaces                       ? rest.find_first_of(kSpace)
                                                           : rest.find(separator);
      parts.push_back(rest.substr(0, end));
      if (end == kNowhere) break;
      rest.remove_prefix(end + separator.size());
    }
    Tensor result = call.allocate(DType::Bytes, {std::ssize(parts)});
    std::transform(parts.begin(), parts.end(), result.values<Bytes>().begin(),
                   [&](std::string_view part) { return Bytes(text.owner(), part); });
    return result;
  }

 private:
  int64_t most_splits_;
};

// Inputs: the separator and the parts.
class JoinTexts : public ElementOperation {
 public:
  std::string_view name() const override { return "join"; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    std::string text;
    std::string_view separator;
    for (const Bytes& part : inputs[1].values<Bytes>()) {
      require_text_size(text.append(separator).append(part.view()).size());
      separator = inputs[0].values<Bytes>()[0].view();
    }
    return Tensor::scalar(Bytes(text));
  }
};

class Utf8Bytes : public ElementOperation {
 public:
  std::string_view name() const override { return "utf8_bytes"; }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::UInt8, {kUnknownSize}}; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override {
    const std::string_view text = inputs[0].values<Bytes>()[0].view();
    Tensor result = call.allocate(DType::UInt8, {std::ssize(text)});
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(result.data()));
    return result;
  }
};

// The position of each value in a vocabulary of its own type; -1 or an error where it is absent.
class Lookup : public Operation {
 public:
  Lookup(Tensor vocabulary, bool must_find) : vocabulary_(std::move(vocabulary)), must_find_(must_find) {
    for (int64_t i = 0; i < vocabulary_.count(); ++i) {
      const std::string_view key = key_at(vocabulary_, i);
      positions_.try_emplace(key, i);
      if (is_float(vocabulary_.dtype())) equate_zeros(key, i);
      digest_ = XXH3_64bits_withSeed(key.data(), key.size(), digest_);
    }
  }

  LookupTable table() const { return {vocabulary_, must_find_}; }

  std::string_view name() const override { return "lookup"; }
  std::string attributes() const override {
    return fmt::format("{} #{:016x}{}", count_of(vocabulary_.count(), "entry", "entries"), digest_,
                       must_find_ ? "" : " or -1");
  }
  TensorType result_type(InputTypes inputs) const override { return {DType::Int64, inputs[0].shape}; }

  Tensor run(Inputs inputs, const Invocation& call) const override {
    Tensor result = call.allocate(DType::Int64, row_type(*inputs[0]).shape);
    const std::span<int64_t> out = result.values<int64_t>();
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const auto found = positions_.find(key_at(*inputs[0], i));
      if (found == positions_.end() && must_find_) {
        fail("{} is not in the vocabulary{}. Add it, or give lookup a default.",
             format_tensor(inputs[0]->reshaped({std::ssize(out)}).row(i), "!r"), shown_if_short());
      }
      out[i] = found == positions_.end() ? -1 : found->second;
    }
    return result;
  }

 private:
  static std::string_view key_at(const Tensor& keys, int64_t index) {
    if (keys.dtype() == DType::Bytes) return reinterpret_cast<const Bytes*>(keys.data())[index].view();
    const size_t size = size_of(keys.dtype());
    return {reinterpret_cast<const char*>(keys.data()) + index * size, size};
  }

  void equate_zeros(std::string_view key, int64_t position) {
    const std::string_view zero = std::string_view("\0\0\0\0\0\0\0\0", 8).substr(8 - key.size());
    const std::string_view negative = std::string_view("\0\0\0\0\0\0\0\x80", 8).substr(8 - key.size());
    if (key == zero || key == negative) positions_.try_emplace(key == zero ? negative : zero, position);
  }

  std::string shown_if_short() const {
    constexpr int64_t kMostShown = 12;
    return vocabulary_.count() <= kMostShown ? ' ' + format_tensor(vocabulary_, "", kMostShown) : "";
  }

  Tensor vocabulary_;
  bool must_find_;
  std::unordered_map<std::string_view, int64_t> positions_;
  uint64_t digest_ = 0;
};

Value apply(BuiltinCall& call, std::initializer_list<const char*> parameters, DType result,
            TextFunction::Body body, std::string attributes = {}, Traits traits = {}) {
  std::vector<ValueId> inputs;
  for (const char* parameter : parameters) inputs.push_back(call.tensor(parameter, DType::Bytes));
  return Symbol{call.builder.emit<TextFunction>(std::move(inputs), call.builtin.name, result, std::move(body),
                                                std::move(attributes), traits)};
}

// As in Python, a tuple offers several. A list broadcasts, as any tensor does.
Value has_affix(BuiltinCall& call, const char* parameter, const TextFunction::Body& body) {
  const Collection* choices = call[parameter].collection(Collection::Kind::Tuple);
  if (choices == nullptr) return apply(call, {"x", parameter}, DType::Bool, body);
  Builder& builder = call.builder;
  const ValueId x = call.tensor("x", DType::Bytes);
  Value any = false;
  for (const Value& choice : choices->items) {
    const ValueId affix = cast(builder, choice, DType::Bytes);
    any = binary(builder, "|", any,
                 Symbol{builder.emit<TextFunction>({x, affix}, call.builtin.name, DType::Bool, body)});
  }
  return any;
}

Value read(BuiltinCall& call) {
  const FunctionOptions& options = call.builder.options();
  const auto body = [directory = options.directory, local = options.paths_from_current_folder](
                        const Bytes* const* path, void* out) {
    const std::string_view name = path[0]->view();
    const auto covers = [&](std::string_view start) {
      return !start.empty() && name.starts_with(start) &&
             (name == start || start.back() == '/' || name[start.size()] == '/');
    };
    const bool as_written =
        name.empty() || name.find("://") != kNowhere || std::any_of(local.begin(), local.end(), covers);
    store(out, read_file(as_written ? std::string(name) : (directory / name).string()));
  };
  return apply(call, {"path"}, DType::Bytes, body, {}, {.heavy = true, .by_row = true});
}

Value split(BuiltinCall& call) {
  std::vector<ValueId> inputs{scalar_argument(call, "x", DType::Bytes)};
  if (!call["sep"].is_none()) inputs.push_back(scalar_argument(call, "sep", DType::Bytes));
  return Symbol{call.builder.emit<Split>(std::move(inputs), call.integer("maxsplit"))};
}

Value strip(BuiltinCall& call) {
  const std::string characters = call["chars"].is_none() ? std::string(kSpace) : call.text("chars");
  const auto body = [characters](const Bytes* const* text, void* out) {
    store(out, Bytes(text[0]->owner(), stripped(text[0]->view(), characters)));
  };
  return apply(call, {"x"}, DType::Bytes, body, fmt::format("{:?}", characters));
}

Value to_number(BuiltinCall& call) {
  const DType dtype = call.dtype("dtype");
  if (!is_integer(dtype) && !is_float(dtype)) call.reject("dtype", "an integer or float type");
  const auto body = [dtype](const Bytes* const* text, void* out) {
    if (is_float(dtype)) {
      *static_cast<double*>(out) = parse_number<double>(text[0]->view());
    } else {
      const auto number = parse_number<int64_t>(text[0]->view());
      if (!fits(number, dtype)) fail("{} does not fit in {}.", in_quotes(text[0]->view()), name_of(dtype));
      *static_cast<int64_t*>(out) = number;
    }
  };
  const Value wide =
      apply(call, {"x"}, is_float(dtype) ? DType::Float64 : DType::Int64, body, std::string(name_of(dtype)));
  return Symbol{cast(call.builder, wide, dtype)};
}

Value hash_bucket(BuiltinCall& call) {
  const int64_t buckets = call.integer("n");
  if (buckets <= 0) call.reject("n", "above 0");
  const auto body = [buckets](const Bytes* const* text, void* out) {
    *static_cast<uint64_t*>(out) =
        XXH3_64bits(text[0]->view().data(), text[0]->view().size()) % static_cast<uint64_t>(buckets);
  };
  return apply(call, {"x"}, DType::Int64, body, std::to_string(buckets));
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
  const Value positions =
      Symbol{builder.emit<Lookup>({x}, literal_tensor(builder, keys, dtype), fallback.is_none())};
  if (dict == nullptr)
    return fallback.is_none()
               ? positions
               : where(builder, compare(builder, "<", positions, int64_t{0}), fallback, positions);
  std::vector<Value> values = dict->items;
  if (!fallback.is_none()) values.push_back(fallback);  // where -1 finds it
  return subscript(builder, Symbol{to_tensor(builder, make_list(std::move(values)))}, positions);
}

}  // namespace

void add_text_builtins(std::vector<Builtin>& list) {
  const auto add = [&](const char* name, const char* parameters, const char* help,
                       std::function<Value(BuiltinCall&)> trace) {
    list.push_back({name, "Text", parameters, help, std::move(trace)});
  };
  add("read_file", "path",
      "A file's contents. A relative path starts from the pipeline file's folder, unless it came from "
      "`--set`.",
      read);
  add("split", "x, sep=None, maxsplit=-1",
      "One text as `bytes[?]`: cut at `sep`, or else at runs of ASCII white space.", split);
  add("join", "sep, parts", "One text from many, usually written `\" \".join(parts)`.",
      [](BuiltinCall& call) {
        return Symbol{call.builder.emit<JoinTexts>(
            {scalar_argument(call, "sep", DType::Bytes), call.tensor("parts", DType::Bytes)})};
      });
  add("lower", "x", "UTF-8 text in lower case.", [](BuiltinCall& call) {
    return apply(call, {"x"}, DType::Bytes,
                 [](const Bytes* const* text, void* out) { store(out, Bytes(lower_case(text[0]->view()))); });
  });
  add("strip", "x, chars=None", "Removes these characters, or ASCII white space, from both ends.", strip);
  add("replace", "x, old, new", "Replaces every occurrence of `old`.", [](BuiltinCall& call) {
    return apply(call, {"x", "old", "new"}, DType::Bytes, replace);
  });
  add("startswith", "x, prefix", "Whether the text begins so, or with any of a tuple.",
      [](BuiltinCall& call) {
        return has_affix(call, "prefix", [](const Bytes* const* texts, void* out) {
          *static_cast<bool*>(out) = texts[0]->view().starts_with(texts[1]->view());
        });
      });
  add("endswith", "x, suffix", "Whether the text ends so, or with any of a tuple.", [](BuiltinCall& call) {
    return has_affix(call, "suffix", [](const Bytes* const* texts, void* out) {
      *static_cast<bool*>(out) = texts[0]->view().ends_with(texts[1]->view());
    });
  });
  add("to_number", "x, dtype=\"float32\"",
      "Reads decimal text. Anything else, or an integer that does not fit, is an error.", to_number);
  add("utf8_bytes", "x", "One text as `uint8[?]`.", [](BuiltinCall& call) {
    return Symbol{call.builder.emit<Utf8Bytes>({scalar_argument(call, "x", DType::Bytes)})};
  });
  add("hash_bucket", "x, n", "The XXH3-64 hash of each text, modulo `n`.", hash_bucket);
  add("lookup", "x, vocabulary, default=None",
      "Each value's position in a list, or its value in a dict. One that is absent gives `default`, or an "
      "error without it.",
      lookup);
}

std::optional<LookupTable> lookup_table(const Operation& operation) {
  const auto* lookup = dynamic_cast<const Lookup*>(&operation);
  return lookup != nullptr ? std::optional(lookup->table()) : std::nullopt;
}

}  // namespace headrace::fn
