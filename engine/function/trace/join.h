#pragma once

#include "function/trace/builder.h"

// Values that cross the edge of a branch or loop. A *pattern* is a Value whose Symbols from some id on are
// new: they become the outputs or parameters of the node being built.
namespace headrace::fn {

// The pattern that either value fits. What is the same in both stays as it is. Throws Error when none exists.
Value join(Builder& builder, const Value& a, const Value& b);
// The value with a new Symbol for each one made since `first`. Throws Error for a function made since then.
Value renew(Builder& builder, const Value& value, ValueId first);
// Whether two patterns differ only in the ids of their new Symbols.
bool same_pattern(const Builder& builder, const Value& a, const Value& b, ValueId first);

// Traces `body` for one row of a tensor, and gives its results stacked over the rows. It may return a tuple
// or a dict.
Value map_rows(Builder& builder, ValueId rows, const std::function<Value(const Symbol& row)>& body,
               bool shares_draws = false);

void append_symbols(const Value& pattern, ValueId first, std::vector<ValueId>& symbols);
// Appends what `value` holds for each of the pattern's new Symbols, converted in the open region. Without a
// value they are placeholders.
void append_matching(Builder& builder, const Value& pattern, const Value* value, ValueId first,
                     std::vector<ValueId>& matching);

}  // namespace headrace::fn
