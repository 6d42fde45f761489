#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/data/signature.h"

namespace headrace::advisor {

// The texts of two functions that, one after the other, are meant to do what one did.
struct Halves {
  std::string first;
  std::string second;
  std::string cut;  // where, for a sentence: "decode_image" or "line 3"
  size_t place = 0;
};

// The ways to cut a function's text in two, after a statement or around a call, with comments kept. Several
// may share a `place`, the plainest first. Only the syntax is looked at: trace them to learn which are right.
// The source must parse.
std::vector<Halves> ways_to_split(std::string_view source, const Signature& input, const Signature& output);

}  // namespace headrace::advisor
