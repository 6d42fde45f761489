#include "function/trace/conversion.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "function/ops/layout.h"
#include "function/ops/numeric.h"
#include "function/ops/text.h"

namespace headrace::fn {
namespace {

void include(std::optional<DType>& whole, DType part) { whole = whole ? promote(*whole, part) : part; }

void include(const Builder& builder, Typing& typing, const Value& value) {
  if (const auto* symbol = value.get<Symbol>()) {
    include(symbol->weak ? typing.weak : typing.strong, builder.type(symbol->id).dtype);
  } else if (value.get<std::string>() != nullptr) {
    include(typing.strong, DType::Bytes);
  } else if (value.number()) {
    include(typing.weak, value.get<bool>() != nullptr ? DType::Bool
                         : value.integer()            ? DType::Int64
                                                      : DType::Float64);
  } else if (const auto* items = value.sequence()) {
    for (const Value& item : *items) include(builder, typing, item);
  } else if (value.collection(Collection::Kind::Range) != nullptr) {
    fail("a range can only be looped over. Use arange for a tensor.");
  } else {
    fail("expected a number, text, list or tensor, but got {}.", builder.describe(value));
  }
}

const Value* first_misfit(const Value& value, DType dtype) {
  if (const auto* items = value.sequence()) {
    for (const Value& item : *items) {
      if (const Value* found = first_misfit(item, dtype)) return found;
    }
  } else if (const std::optional<int64_t> whole = value.integer()) {
    if (!fits(*whole, dtype)) return &value;
  } else if (const auto* real = value.get<double>(); real != nullptr && std::isfinite(*real)) {
    const double past_largest = dtype == DType::Float16 ? 65520 : 0x1.ffffffp127;
    if (dtype != DType::Float64 && std::abs(*real) >= past_largest) return &value;
  }
  return nullptr;
}

void store_literals(const Value& value, DType dtype, BytesArena& arena, std::byte*& out) {
  if (const auto* items = value.sequence()) {
    for (const Value& item : *items) store_literals(item, dtype, arena, out);
    return;
  }
  if (const auto* text = value.get<std::string>()) {
    *reinterpret_cast<BytesView*>(out) = arena.copy(*text);
  } else {
    const int64_t whole = value.integer().value_or(0);
    const auto* real = value.get<double>();
    const void* operand = real != nullptr ? static_cast<const void*>(real) : &whole;
    numeric::find_loop(Scalar::Cast, real != nullptr ? DType::Float64 : DType::Int64, dtype)(&operand, out,
                                                                                             1);
  }
  out += size_of(dtype);
}

void require_castable(const Builder& builder, const Value& value, DType dtype) {
  const Typing typing = Typing::of(builder, value);
  if ((!typing.strong && !typing.weak) || (typing.common() == DType::Bytes) == (dtype == DType::Bytes))
    return;
  fail("cannot use {} as {}. {}", builder.describe(value), name_of(dtype),
       dtype == DType::Bytes ? "Make text of it with an f-string."
                             : "Read text with to_number or utf8_bytes.");
}

ValueId convert(Builder& builder, const Value& value, DType dtype, bool checked) {
  require_castable(builder, value, dtype);
  if (const auto* symbol = value.get<Symbol>()) {
    ValueId id = symbol->id;
    const DType from = builder.type(id).dtype;
    if (from == dtype) return id;
    if (checked && symbol->weak && from == DType::Int64 &&
        !fits(std::numeric_limits<int64_t>::max(), dtype)) {
      id = builder.emit<Require>({id}, Require::Rule::Fit, dtype);
    }
    return builder.emit<Elementwise>({id}, Scalar::Cast, from, dtype);
  }
  if (is_literal(value)) {
    if (checked) require_literals_fit(value, dtype);
    return builder.constant(literal_tensor(builder, value, dtype));
  }
  shape_of(builder, value);
  std::vector<ValueId> rows;
  for (const Value& item : *value.sequence()) {
    rows.push_back(builder.emit<InsertAxis>({convert(builder, item, dtype, checked)}, 0));
  }
  return builder.emit<Concatenate>(std::move(rows), 0);
}

}  // namespace

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (a > b) std::swap(a, b);
  if (b == DType::Bytes)
    fail("cannot combine bytes with {}. Convert with to_number or an f-string.", name_of(a));
  if (a == DType::UInt8 && b == DType::Int8) return DType::Int16;
  if (b == DType::UInt16 && (a == DType::Int8 || a == DType::Int16)) return DType::Int32;
  if (a == DType::Float16 && b == DType::BFloat16) return DType::Float32;
  return b;
}

DType computed_as(DType dtype) {
  return dtype == DType::Float16 || dtype == DType::BFloat16 ? DType::Float32 : dtype;
}

Typing Typing::of(const Builder& builder, std::span<const Value> values) {
  Typing typing;
  for (const Value& value : values) include(builder, typing, value);
  return typing;
}

DType Typing::common() const {
  if (!weak) return strong.value_or(DType::Float32);
  const DType alone = weak == DType::Float64 ? DType::Float32 : *weak;
  if (!strong) return alone;
  const bool adopts = is_float(*strong) || (is_integer(*strong) && !is_float(alone));
  return adopts ? *strong : promote(*strong, alone);
}

bool is_plain_number(const Value& value) {
  const auto* symbol = value.get<Symbol>();
  return symbol != nullptr ? symbol->weak : value.number().has_value();
}

bool is_list(const Value& value) {
  return value.sequence() != nullptr || (value.get<Symbol>() != nullptr && value.get<Symbol>()->list);
}

bool is_literal(const Value& value) {
  const Collection* collection = value.collection();
  if (collection == nullptr) return value.get<Symbol>() == nullptr;
  return std::all_of(collection->items.begin(), collection->items.end(), is_literal);
}

bool literals_fit(const Value& value, DType dtype) { return first_misfit(value, dtype) == nullptr; }

void require_literals_fit(const Value& value, DType dtype) {
  const Value* misfit = first_misfit(value, dtype);
  if (misfit == nullptr) return;
  const std::optional<int64_t> whole = misfit->integer();
  fail_to_fit(whole ? std::to_string(*whole) : fmt::format("{}", *misfit->get<double>()), dtype);
}

Shape shape_of(const Builder& builder, const Value& value) {
  if (const auto* symbol = value.get<Symbol>()) return builder.type(symbol->id).shape;
  const auto* items = value.sequence();
  if (items == nullptr) return {};
  if (items->empty()) return {0};
  Shape row = shape_of(builder, items->front());
  for (size_t i = 1; i < items->size(); ++i) {
    const Shape next = shape_of(builder, (*items)[i]);
    bool agrees = next.rank() == row.rank();
    for (int axis = 0; agrees && axis < row.rank(); ++axis) {
      agrees = row[axis] == next[axis] || row[axis] == kUnknownSize || next[axis] == kUnknownSize;
      row[axis] = agrees ? std::max(row[axis], next[axis]) : row[axis];
    }
    if (!agrees) {
      fail("the items of a list must have one shape to make a tensor, but one is {} and another {}.",
           builder.describe(items->front()), builder.describe((*items)[i]));
    }
  }
  require_rank(row.rank() + 1);
  return row.with_leading(std::ssize(*items));
}

Tensor literal_tensor(const Builder& builder, const Value& value, DType dtype) {
  require_castable(builder, value, dtype);
  Tensor tensor = Tensor::empty(dtype, shape_of(builder, value));
  std::byte* out = tensor.data();
  BytesArena arena;
  store_literals(value, dtype, arena, out);
  tensor.keep_contents();
  return tensor;
}

ValueId cast(Builder& builder, const Value& value, DType dtype) {
  return convert(builder, value, dtype, false);
}

ValueId adopt(Builder& builder, const Value& value, DType dtype) {
  return convert(builder, value, dtype, true);
}

ValueId to_tensor(Builder& builder, const Value& value) {
  return adopt(builder, value, Typing::of(builder, value).common());
}

Setting to_setting(Builder& builder, const Value& value, std::vector<ValueId>& inputs,
                   std::string_view what) {
  if (const auto* whole = value.get<int64_t>()) return Setting::fixed(*whole);
  const auto* symbol = value.get<Symbol>();
  if (symbol == nullptr || !is_integer(builder.type(symbol->id).dtype) ||
      builder.type(symbol->id).shape.rank() > 0) {
    fail("{} must be one integer, not {}. Use // to divide, or int(x) to convert.", what,
         builder.describe(value));
  }
  inputs.push_back(cast(builder, value, DType::Int64));
  return {Setting::Kind::Input, std::ssize(inputs) - 1};
}

Value size_along(Builder& builder, ValueId tensor, int axis) {
  builder.notes.measured.insert(tensor);
  const int64_t size = builder.type(tensor).shape[axis];
  if (size != kUnknownSize) return size;
  return Symbol{builder.emit<SizeOf>({tensor}, axis), true};
}

}  // namespace headrace::fn
