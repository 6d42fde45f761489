#pragma once

#include <simdjson.h>

#include "core/error.h"

namespace headrace::fn::tokens {

// An object in a tokenizer.json. Where it is not what it should be, simdjson throws.
class Part {
 public:
  Part(simdjson::dom::element json, std::string_view role) : json(json), role_(role) {}

  bool has(std::string_view key) const {
    return json[key].error() == simdjson::SUCCESS && !json[key].is_null();
  }
  std::string_view text(std::string_view key) const { return has(key) ? std::string_view(json[key]) : ""; }
  bool flag(std::string_view key, bool otherwise = false) const {
    return has(key) ? bool{json[key]} : otherwise;
  }
  std::string_view type() const { return text("type"); }

  // The parts under a key, with any Sequence of them spread out.
  std::vector<Part> steps(std::string_view key, std::string_view sequence_key) const {
    std::vector<Part> found;
    if (has(key)) Part(json[key], key).spread(sequence_key, found);
    return found;
  }

  [[noreturn]] void refuse(std::string_view detail = "") const {
    fail("its {} {}{}{} is not built in. To use the tokenizers package, call it from a python_map", role_,
         type(), detail.empty() ? "" : " with ", detail);
  }

  simdjson::dom::element json;

 private:
  void spread(std::string_view key, std::vector<Part>& found) const {
    if (type() != "Sequence") return found.push_back(*this);
    for (const simdjson::dom::element each : json[key].get_array()) Part(each, role_).spread(key, found);
  }

  std::string_view role_;
};

inline int32_t id_in(simdjson::dom::element json) {
  const uint64_t id = json.get_uint64();
  if (id > INT32_MAX) fail("the id {} does not fit in int32", id);
  return static_cast<int32_t>(id);
}

}  // namespace headrace::fn::tokens
