#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/data/chunk.h"
#include "core/random.h"

namespace headrace {

// What a shard does when its input does not divide among the ranks.
enum class RemainderPolicy {
  Off,   // some ranks get one element more
  Drop,  // none does
  Pad,   // the others repeat one
  Keep,  // as Off, but a rank that would get nothing repeats one
  Cut,   // as Keep, and the batch after it gives every rank as many steps
};

// "off", "drop", "pad", "keep" or "cut", as checkpoints hold them.
std::string_view name_of(RemainderPolicy remainder);
// Throws Error for any other name.
RemainderPolicy remainder_named(std::string_view name);

// The state of a shard or a batch that continues a pass which began under other settings.
struct ResumedNode {
  // A finished part of the pass, with the settings that it had.
  struct Segment {
    int64_t outputs = 0;
    int64_t inputs_each = 1;    // the batch size, or the number of ranks
    bool may_have_cut = false;  // it ran under RemainderPolicy::Cut

    bool operator==(const Segment&) const = default;
  };

  // The positions from which the present settings apply.
  int64_t first_output() const;
  int64_t first_input() const;

  bool operator==(const ResumedNode&) const = default;

  std::vector<Segment> segments;
  std::optional<RemainderPolicy> remainder;  // overrides a shard's own policy
  bool spans_epochs = false;                 // the pass spans epochs, so this applies in later ones too
};

using ResumedNodes = std::map<std::string, ResumedNode>;  // by id

// Identifies one pass over a node. Random draws are keyed by it. The first epoch and the first pass of a
// repeat leave it unchanged, so that adding or bypassing a repeat or a cache does not change those draws.
struct Pass {
  int64_t epoch = 0;
  RandomKey item_path;  // a hash of the enclosing interleaves' items
  RandomKey turn_path;  // a hash of the epoch, the enclosing repeats' passes and the items' positions
  std::shared_ptr<const Chunk> item;  // the innermost item, for ${item.FIELD}

  // A take over an endless input goes on with one pass over it, from epoch to epoch.
  int64_t epochs_into_stream = 0;
  RandomKey stream_path;      // `turn_path`, as it was in the epoch in which that pass began
  bool spans_epochs = false;  // this is that pass, or one inside it

  std::shared_ptr<const ResumedNodes> resumed;  // may be null

  static Pass of_epoch(int64_t epoch, int64_t streams_began = 0);
  // The pass in which `node` goes through its input for the `number`th time, from 0.
  Pass turn(std::string_view node, int64_t number) const;
  // The branch for `element`, which is the `position`th that the interleave `node` has read.
  Pass branch(std::string_view node, Chunk element, int64_t position) const;
  // The pass that gives the same draws every time.
  Pass frozen() const;
  // The pass that is the same in every epoch.
  Pass across_epochs() const;

  RandomKey key(uint64_t seed, std::string_view node) const;
};

}  // namespace headrace
