#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace headrace {

// What a shard does when its input does not divide among the ranks.
enum class Remainder {
  Off,   // some ranks get one element more
  Drop,  // none does
  Pad,   // the others repeat one
  Keep,  // as Off, but a rank that would get nothing repeats one
  Cut,   // as Keep, and the batch after it gives every rank as many steps
};

// "off", "drop", "pad", "keep" or "cut", as checkpoints hold them.
std::string_view name_of(Remainder remainder);
// Throws Error for any other name.
Remainder remainder_named(std::string_view name);

// A shard or a batch that goes on with a pass which began under other settings.
struct ResumedNode {
  // A part of the pass that is over.
  struct Leg {
    int64_t outputs = 0;
    int64_t inputs_each = 1;    // the batch size, or the number of ranks
    bool may_have_cut = false;  // it ran under Remainder::Cut

    bool operator==(const Leg&) const = default;
  };

  // Where the present settings start.
  int64_t first_output() const;
  int64_t first_input() const;

  bool operator==(const ResumedNode&) const = default;

  std::vector<Leg> legs;
  std::optional<Remainder> remainder;  // a shard's, in place of its own
  bool spans_epochs = false;           // the pass does, and so this holds in later ones too
};

using ResumedNodes = std::map<std::string, ResumedNode>;  // by id

}  // namespace headrace
