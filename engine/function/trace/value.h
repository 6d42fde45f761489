#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "function/graph/graph.h"

namespace headrace::fn {

struct Builtin;
struct Closure;
struct Definition;
struct Scope;
struct Collection;

// Range and Slice hold start, stop and step; Zip holds what it runs over.
enum class CollectionKind : uint8_t { List, Tuple, Dict, Range, Slice, Zip };

// A tensor that the graph computes.
struct Symbol {
  ValueId id = -1;
  // A plain Python number that is only known when the function runs, such as a loop's index or a `?` size. It
  // is held as int64 or float64, and adopts the other operand's type as a literal does.
  bool weak = false;
  // A list whose length depends on the data, so that `+` and `append` still extend it.
  bool list = false;
  // Its items are Python's too: lists, or plain numbers.
  bool of_python = false;
  // Text from json.loads, which is indexed, measured and compared as the JSON that it holds.
  bool json = false;

  Symbol with_id(ValueId other) const { return {other, weak, list, of_python, json}; }
  bool operator==(const Symbol&) const = default;
};

// Stands for a variable that has no single meaning after a branch or loop. Reading it is the error.
struct Undefined {
  std::shared_ptr<const Problem> problem;

  bool operator==(const Undefined&) const = default;
};

struct Ellipsis {
  bool operator==(const Ellipsis&) const = default;
};

using CollectionPtr = std::shared_ptr<const Collection>;
using ClosurePtr = std::shared_ptr<const Closure>;

// What an expression stands for while tracing. Immutable and cheap to copy; the default is None.
class Value {
 public:
  using Variant = std::variant<std::monostate, bool, int64_t, double, std::string, Symbol, CollectionPtr,
                               ClosurePtr, const Builtin*, Ellipsis, Undefined>;

  Value() = default;
  template <typename T>
  requires std::is_constructible_v<Variant, T> Value(T content)
      : content_(std::move(content)) {}  // NOLINT(google-explicit-constructor)

  // Null when it is something else.
  template <typename T>
  const T* get() const {
    return std::get_if<T>(&content_);
  }
  bool is_none() const { return content_.index() == 0; }
  // A literal's value; True and False count as 1 and 0.
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;

  const Collection* collection() const;
  const Collection* collection(CollectionKind kind) const;
  // The items of a list or tuple, else null.
  const std::vector<Value>* sequence() const;
  const Collection* dict() const;

  // The same literal or the very same object; equal collections need not be.
  bool is(const Value& other) const;

 private:
  Variant content_;
};

struct Collection {
  using Kind = CollectionKind;

  Kind kind = Kind::List;
  std::vector<Value> items;
  std::vector<std::string> keys;  // of a dict
  int64_t weight = 0;             // how many values it holds, nested ones included
  int depth = 0;

  // A dict's value, or null.
  const Value* find(std::string_view key) const;
};

// A def or lambda, with the variables that it can see.
struct Closure {
  const Definition* definition;
  Scope* scope;
  std::vector<std::optional<Value>> defaults;  // by parameter
  ValueId created_at;                          // tells whether it was made inside a branch or loop
};

inline constexpr int64_t kMaxCollectionWeight = 4'000'000;

// These throw Error past the limit.
void require_weight(int64_t weight);
void require_rank(int rank);

// Throws Error past the limits of size and nesting.
Value make_collection(Collection::Kind kind, std::vector<Value> items, std::vector<std::string> keys = {});
inline Value make_list(std::vector<Value> items) {
  return make_collection(Collection::Kind::List, std::move(items));
}
inline Value make_tuple(std::vector<Value> items) {
  return make_collection(Collection::Kind::Tuple, std::move(items));
}

}  // namespace headrace::fn
