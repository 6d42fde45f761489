#include "function/trace/operators.h"

#include <algorithm>
#include <cstring>

#include "function/ops/layout.h"
#include "function/ops/text.h"
#include "function/trace/builtin.h"
#include "function/trace/indexing.h"

namespace headrace::fn {
namespace {

constexpr size_t kMaxLiteralTextBytes = size_t{4} << 20;

constexpr std::pair<std::string_view, Scalar> kSigns[] = {
    {"+", Scalar::Add},       {"-", Scalar::Subtract},     {"*", Scalar::Multiply},
    {"/", Scalar::Divide},    {"//", Scalar::FloorDivide}, {"%", Scalar::Modulo},
    {"**", Scalar::Power},    {"&", Scalar::And},          {"|", Scalar::Or},
    {"^", Scalar::Xor},       {"<<", Scalar::ShiftLeft},   {">>", Scalar::ShiftRight},
    {"==", Scalar::Equal},    {"!=", Scalar::NotEqual},    {"<", Scalar::Less},
    {"<=", Scalar::LessEqual}};

Scalar function_of(std::string_view sign) {
  return std::find_if(std::begin(kSigns), std::end(kSigns),
                      [&](const auto& each) { return each.first == sign; })
      ->second;
}

std::string_view sign_of(Scalar function) {
  const auto* found = std::find_if(std::begin(kSigns), std::end(kSigns),
                                   [&](const auto& each) { return each.second == function; });
  return found == std::end(kSigns) ? numeric::name_of(function) : found->first;
}

// Literals go through the same loops as tensors, so that the two can never disagree.
Value evaluate_now(Scalar function, DType operand, DType result, std::span<const Value> values) {
  uint64_t stored[2] = {};
  for (size_t i = 0; i < values.size(); ++i) {
    const double real = values[i].number().value_or(0);
    const int64_t whole = values[i].integer().value_or(0);
    const bool flag = whole != 0;
    const void* source = operand == DType::Float64 ? &real
                         : operand == DType::Int64 ? static_cast<const void*>(&whole)
                                                   : &flag;
    std::memcpy(&stored[i], source, size_of(operand));
  }
  const void* operands[] = {&stored[0], &stored[1]};
  const auto run = [&](auto out) -> Value {
    numeric::find_loop(function, operand, result)(operands, &out, 1);
    return out;
  };
  return result == DType::Float64 ? run(0.0) : result == DType::Int64 ? run(int64_t{0}) : run(false);
}

ValueId widened(Builder& builder, const Value& value, DType dtype) {
  return cast(builder, Symbol{adopt(builder, value, dtype)}, computed_as(dtype));
}

Value join_lists(Builder& builder, const Value& a, const Value& b) {
  if (a.sequence() != nullptr && b.sequence() != nullptr) {
    std::vector<Value> items = *a.sequence();
    items.insert(items.end(), b.sequence()->begin(), b.sequence()->end());
    builder.spend(std::ssize(items) / 16);
    return make_collection(a.collection()->kind, std::move(items));
  }
  if (a.sequence() != nullptr && a.sequence()->empty()) return b;
  if (b.sequence() != nullptr && b.sequence()->empty()) return a;
  const Value both[] = {a, b};
  const DType dtype = Typing::of(builder, both).common();
  return Symbol{.id = builder.emit<Concatenate>({adopt(builder, a, dtype), adopt(builder, b, dtype)}, 0),
                .list = true};
}

Value repeat(Builder& builder, const Value& value, int64_t times) {
  times = std::clamp<int64_t>(times, 0, kMaxCollectionWeight + 1);
  if (const auto* text = value.get<std::string>()) {
    require_text_size(text->size() * times, kMaxLiteralTextBytes);
    builder.spend(times / 16);
    std::string result;
    for (int64_t i = 0; i < times; ++i) result += *text;
    return result;
  }
  require_weight(value.collection()->weight * times);
  builder.spend((value.collection()->weight + 1) * times / 16);
  std::vector<Value> items;
  for (int64_t i = 0; i < times; ++i)
    items.insert(items.end(), value.sequence()->begin(), value.sequence()->end());
  return make_collection(value.collection()->kind, std::move(items));
}

// Repeats a list whose length or count is known only when the function runs.
Value repeat_list(Builder& builder, const Value& list, const Value& count) {
  const Value given = Symbol{cast(builder, count, DType::Int64), true};
  const Value times = Symbol{
      to_tensor(builder, where(builder, compare(builder, ">", given, int64_t{0}), given, int64_t{0})), true};
  std::vector<ValueId> fill{to_tensor(builder, int64_t{0})};
  const Setting copies = to_setting(builder, times, fill, "the count");
  const ValueId items = to_tensor(builder, list);
  const Value stacked = subscript(builder, Symbol{builder.emit<InsertAxis>({items}, 0)},
                                  Symbol{builder.emit<Fill>(fill, std::vector{copies})});
  std::vector<ValueId> inputs{to_tensor(builder, stacked)};
  std::vector<Setting> sizes;
  for (int axis = 0; axis < builder.type(items).shape.rank(); ++axis) {
    const Value size = size_along(builder, items, axis);
    sizes.push_back(
        to_setting(builder, axis == 0 ? binary(builder, "*", size, times) : size, inputs, "a size"));
  }
  return Symbol{.id = builder.emit<Reshape>(inputs, sizes), .list = true};
}

Value join_texts(Builder& builder, const Value& a, const Value& b) {
  if (a.get<std::string>() != nullptr && b.get<std::string>() != nullptr) {
    require_text_size(a.get<std::string>()->size() + b.get<std::string>()->size(), kMaxLiteralTextBytes);
    return *a.get<std::string>() + *b.get<std::string>();
  }
  const auto body = TextFunction::each([](const TextArguments& texts) {
    const size_t size = texts[0].size() + texts[1].size();
    require_text_size(size);
    char* out = texts.arena.reserve(size);
    texts[1].copy(out + texts[0].copy(out, size), texts[1].size());
    return texts.arena.commit(size);
  });
  return Symbol{builder.emit<TextFunction>({to_tensor(builder, a), to_tensor(builder, b)},
                                           TextFunction::Kind::JoinText, DType::Bytes, body)};
}

template <typename Test>
Value test_texts(Builder& builder, TextFunction::Kind kind, const Value& a, const Value& b, Test test) {
  if (a.get<std::string>() != nullptr && b.get<std::string>() != nullptr)
    return test(*a.get<std::string>(), *b.get<std::string>());
  const auto body =
      TextFunction::each([test](const TextArguments& texts) -> bool { return test(texts[0], texts[1]); });
  return Symbol{builder.emit<TextFunction>({adopt(builder, a, DType::Bytes), adopt(builder, b, DType::Bytes)},
                                           kind, DType::Bool, body)};
}

Value matrix_product(Builder& builder, const Value& a, const Value& b) {
  const Value both[] = {a, b};
  const DType dtype = Typing::of(builder, both).common();
  if (dtype == DType::Bytes) fail("@ takes numbers, not bytes.");
  const DType working = dtype < DType::Int32 ? DType::Int32 : computed_as(dtype);
  const auto operand = [&](const Value& value) {
    return cast(builder, Symbol{adopt(builder, value, dtype)}, working);
  };
  return Symbol{cast(builder, Symbol{builder.emit<Matmul>({operand(a), operand(b)}, working)}, dtype)};
}

// Bools add and multiply as `or` and `and` do, like NumPy's.
void adjust_for_bools(Scalar& function, DType& dtype, bool plain) {
  if (function >= Scalar::Minimum && function <= Scalar::Xor) return;
  if (!plain && function == Scalar::Subtract)
    fail("cannot subtract bools. Use ^, or cast one with int64(x).");
  if (!plain && (function == Scalar::Add || function == Scalar::Multiply)) {
    function = function == Scalar::Add ? Scalar::Or : Scalar::And;
  } else {
    dtype = DType::Int64;
  }
}

// What the right operand of an integer operation must be checked for when it runs.
std::optional<Require::Rule> rule_for(Scalar function, const Value& right) {
  const std::optional<int64_t> literal = right.integer();
  if ((function == Scalar::FloorDivide || function == Scalar::Modulo) && literal.value_or(0) == 0)
    return Require::Rule::Divisor;
  if (function == Scalar::Power && literal.value_or(-1) < 0) return Require::Rule::Exponent;
  return std::nullopt;
}

Value ordering(Builder& builder, Scalar function, const Value& a, const Value& b) {
  const Value both[] = {a, b};
  const Typing typing = Typing::of(builder, both);
  DType dtype = typing.common();
  if (dtype == DType::Bytes) {
    using enum TextFunction::Kind;
    if (function == Scalar::Equal) return test_texts(builder, Equal, a, b, std::equal_to());
    if (function == Scalar::NotEqual) return test_texts(builder, NotEqual, a, b, std::not_equal_to());
    if (function == Scalar::Less) return test_texts(builder, Less, a, b, std::less());
    return test_texts(builder, LessEqual, a, b, std::less_equal());
  }
  // A plain number is compared by its true value, even where the tensor's type could not hold it.
  const auto holds = [&](const Value& value) {
    return literals_fit(value, dtype) &&
           (is_literal(value) || !Typing::of(builder, value).weak || computed_as(dtype) >= DType::Int64);
  };
  const bool floats_only_plain = is_float(dtype) && !(typing.strong && is_float(*typing.strong));
  if (floats_only_plain || !holds(a) || !holds(b)) dtype = is_float(dtype) ? DType::Float64 : DType::Int64;
  if (a.number() && b.number()) return evaluate_now(function, dtype, DType::Bool, both);
  return Symbol{builder.emit<Elementwise>({widened(builder, a, dtype), widened(builder, b, dtype)}, function,
                                          computed_as(dtype), DType::Bool),
                is_plain_number(a) && is_plain_number(b)};
}

Value equals(Builder& builder, const Value& a, const Value& b) {
  if (a.is_none() || b.is_none()) return a.is(b);
  // x.dtype == float32
  if (const auto* type = a.get<const Builtin*>()) return equals(builder, b, (*type)->name);
  if (b.get<const Builtin*>() != nullptr) return equals(builder, b, a);
  if (a.sequence() != nullptr && b.sequence() != nullptr) {
    Value all = a.sequence()->size() == b.sequence()->size();
    for (size_t i = 0; i < a.sequence()->size() && !all.is(false); ++i) {
      all = arithmetic(builder, Scalar::And, all,
                       truth(builder, equals(builder, (*a.sequence())[i], (*b.sequence())[i])));
    }
    return all;
  }
  if (is_literal(a) && is_literal(b) &&
      (a.get<std::string>() == nullptr) != (b.get<std::string>() == nullptr))
    return false;
  return ordering(builder, Scalar::Equal, a, b);
}

Value contains(Builder& builder, const Value& whole, const Value& part) {
  if (const Collection* dict = whole.dict()) {
    if (const auto* key = part.get<std::string>()) return dict->find(*key) != nullptr;
    return contains(builder, make_list({dict->keys.begin(), dict->keys.end()}), part);
  }
  if (whole.sequence() != nullptr && is_literal(whole) && is_literal(part)) {
    builder.spend(whole.collection()->weight / 16);
    return std::any_of(whole.sequence()->begin(), whole.sequence()->end(),
                       [&](const Value& item) { return equals(builder, item, part).is(true); });
  }
  if (shape_of(builder, part).rank() > 0) fail("`in` looks for one value, not {}.", builder.describe(part));
  if (const Collection* range = whole.collection(Collection::Kind::Range)) {
    const Value& step = range->items[2];
    const bool whole_number = !is_float(Typing::of(builder, part).common());
    const Value wide = is_plain_number(part)
                           ? part
                           : Symbol{cast(builder, part, whole_number ? DType::Int64 : DType::Float64)};
    const Value offset = binary(builder, "-", wide, range->items[0]);
    const Value place = binary(builder, "//", offset, step);
    const Value inside = binary(builder, "&", compare(builder, ">=", place, int64_t{0}),
                                compare(builder, "<", place, length_of(builder, whole)));
    return binary(builder, "&", inside,
                  compare(builder, "==", binary(builder, "%", offset, step), int64_t{0}));
  }
  const int rank = shape_of(builder, whole).rank();
  if (rank > 0) {  // counting the matches works for an empty tensor, where a maximum would fail
    const ValueId matches = cast(builder, ordering(builder, Scalar::Equal, whole, part), DType::Bool);
    return Symbol{
        cast(builder, Symbol{reduce(builder, Reduction::Sum, matches, all_axes(rank), false)}, DType::Bool)};
  }
  if (Typing::of(builder, whole).common() != DType::Bytes)
    fail("cannot look inside {}.", builder.describe(whole));
  return test_texts(builder, TextFunction::Kind::Contains, whole, part,
                    [](std::string_view text, std::string_view wanted) {
                      return text.find(wanted) != std::string_view::npos;
                    });
}

}  // namespace

Value binary(Builder& builder, std::string_view sign, const Value& a, const Value& b) {
  if (sign == "@") return matrix_product(builder, a, b);
  if (sign == "+" && is_list(a) && is_list(b)) return join_lists(builder, a, b);
  if (sign == "*") {
    const auto repeats = [](const Value& value) {
      return value.sequence() != nullptr || value.get<std::string>() != nullptr;
    };
    if (repeats(a) && b.get<int64_t>() != nullptr) return repeat(builder, a, *b.get<int64_t>());
    if (repeats(b) && a.get<int64_t>() != nullptr) return repeat(builder, b, *a.get<int64_t>());
    const auto is_count = [&](const Value& value) {
      if (is_list(value) || (!value.number() && value.get<Symbol>() == nullptr)) return false;
      const DType dtype = Typing::of(builder, value).common();
      return (is_integer(dtype) || dtype == DType::Bool) && shape_of(builder, value).rank() == 0;
    };
    if (is_list(a) && is_count(b)) return repeat_list(builder, a, b);
    if (is_list(b) && is_count(a)) return repeat_list(builder, b, a);
  }
  return arithmetic(builder, function_of(sign), a, b);
}

Value arithmetic(Builder& builder, Scalar function, const Value& a, const Value& b) {
  const Value both[] = {a, b};
  const Typing typing = Typing::of(builder, both);
  const bool plain = is_plain_number(a) && is_plain_number(b);
  DType dtype = plain ? typing.weak.value_or(DType::Int64) : typing.common();
  if (dtype == DType::Bytes && function == Scalar::Add) return join_texts(builder, a, b);
  if (dtype == DType::Bytes || (is_float(dtype) && function >= Scalar::And)) {
    fail("{} is not defined for {} and {}.", sign_of(function), builder.describe(a), builder.describe(b));
  }
  const bool fractional =
      function == Scalar::Divide || (function == Scalar::Power && plain && b.integer().value_or(0) < 0);
  if (fractional && !is_float(dtype)) dtype = plain ? DType::Float64 : DType::Float32;
  if (dtype == DType::Bool) adjust_for_bools(function, dtype, plain);

  const std::optional<Require::Rule> rule = is_integer(dtype) ? rule_for(function, b) : std::nullopt;
  if (a.number() && b.number() && !rule) return evaluate_now(function, dtype, dtype, both);

  // A quotient can be small although an operand does not fit, so those are not narrowed first.
  DType operand = dtype;
  if (function == Scalar::Divide) {
    operand = computed_as(dtype);
    if (!literals_fit(a, operand) || !literals_fit(b, operand)) operand = DType::Float64;
  }
  const ValueId left = widened(builder, a, operand);
  const bool squares = function == Scalar::Power && b.number() == 2.0;
  ValueId right = squares ? left : widened(builder, b, operand);
  if (rule) right = builder.emit<Require>({right}, *rule);
  const DType working = computed_as(operand);
  const ValueId result =
      builder.emit<Elementwise>({left, right}, squares ? Scalar::Multiply : function, working, working);
  return Symbol{cast(builder, Symbol{result}, dtype), plain};
}

Value unary(Builder& builder, Scalar function, const Value& value, bool stays_plain) {
  const Typing typing = Typing::of(builder, value);
  const bool keeps_type = function <= Scalar::Abs || (function >= Scalar::Floor && function <= Scalar::Round);
  const bool plain = (keeps_type || stays_plain) && is_plain_number(value);
  DType dtype = plain ? typing.weak.value_or(DType::Int64) : typing.common();
  if (dtype == DType::Bool && function == Scalar::Negate) {
    if (!plain) fail("cannot negate a bool. Use ~ or not.");
    dtype = DType::Int64;
  }
  if (dtype == DType::Bytes || (function == Scalar::Invert && is_float(dtype))) {
    fail("{} is not defined for {}.", numeric::name_of(function), builder.describe(value));
  }
  if (!keeps_type && !is_float(dtype)) dtype = plain ? DType::Float64 : DType::Float32;
  if (numeric::find_loop(function, computed_as(dtype), computed_as(dtype)) ==
      nullptr) {  // already whole, or positive
    return plain ? value : Symbol{to_tensor(builder, value)};
  }
  if (plain && value.number()) return evaluate_now(function, dtype, dtype, {&value, 1});
  const ValueId result = builder.emit<Elementwise>({widened(builder, value, dtype)}, function,
                                                   computed_as(dtype), computed_as(dtype));
  return Symbol{cast(builder, Symbol{result}, dtype), plain};
}

Value compare(Builder& builder, std::string_view sign, const Value& a, const Value& b) {
  if (sign == "is" || sign == "is not") {
    if (!a.is_none() && !b.is_none()) fail("`is` only tests for None. Use == to compare values.");
    return a.is(b) == (sign == "is");
  }
  if (sign == "in") return contains(builder, b, a);
  if (sign == "not in") return logical_not(builder, contains(builder, b, a));
  if (sign == "==") return equals(builder, a, b);
  const bool has_tensor = a.get<Symbol>() != nullptr || b.get<Symbol>() != nullptr;
  if (sign == "!=" && (!has_tensor || a.is_none() || b.is_none()))
    return unary(builder, Scalar::Invert, equals(builder, a, b));
  if (sign[0] == '>') return ordering(builder, sign == ">" ? Scalar::Less : Scalar::LessEqual, b, a);
  return ordering(builder, function_of(sign), a, b);
}

Value where(Builder& builder, const Value& condition, const Value& a, const Value& b) {
  const Value both[] = {a, b};
  const DType dtype = Typing::of(builder, both).common();
  return Symbol{builder.emit<Elementwise>(
      {cast(builder, condition, DType::Bool), adopt(builder, a, dtype), adopt(builder, b, dtype)},
      Scalar::Where, dtype, dtype)};
}

Value truth(Builder& builder, const Value& value) {
  if (const auto* symbol = value.get<Symbol>()) {
    if (symbol->list) return compare(builder, "!=", size_along(builder, symbol->id, 0), int64_t{0});
    const TensorType type = builder.type(symbol->id);
    if (!type.shape.is_known() || type.shape.count() != 1) {
      fail("a condition must be one value, but this is {}. Use any(x), all(x) or where(c, a, b).",
           to_string(type));
    }
    const Value scalar =
        type.shape.rank() == 0 ? value : Symbol{builder.emit<Reshape>({symbol->id}, std::vector<Setting>{})};
    if (type.dtype == DType::Bytes) return compare(builder, "!=", scalar, std::string());
    return Symbol{cast(builder, scalar, DType::Bool), symbol->weak};
  }
  if (const std::optional<double> number = value.number()) return *number != 0;
  if (const auto* text = value.get<std::string>()) return !text->empty();
  if (value.sequence() != nullptr || value.dict() != nullptr) return !value.collection()->items.empty();
  if (value.collection() != nullptr) fail("{} cannot be a condition.", builder.describe(value));
  return !value.is_none();
}

Value logical_not(Builder& builder, const Value& value) {
  return unary(builder, Scalar::Invert, truth(builder, value));
}

ValueId reduce(Builder& builder, Reduction reduction, ValueId tensor, unsigned axes, bool keep_axes) {
  const TensorType type = builder.type(tensor);
  if (type.dtype == DType::Bytes) fail("cannot reduce {}: it is not numbers.", to_string(type));
  tensor = cast(builder, Symbol{tensor}, computed_as(type.dtype));
  const auto reduce_run = [&](int first, int last) {
    tensor = builder.emit<Reduce>({tensor}, reduction, builder.type(tensor).dtype, first, last, keep_axes);
  };
  if (axes == 0) reduce_run(0, 0);
  for (int last = type.shape.rank(); last > 0; --last) {
    int first = last;
    while (first > 0 && (axes >> (first - 1) & 1U) != 0) --first;
    if (first == last) continue;
    reduce_run(first, last);
    last = first + 1;
  }
  return tensor;
}

}  // namespace headrace::fn
