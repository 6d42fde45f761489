#pragma once

namespace headrace {

// The traits of a node that a profile needs too. See NodeTraits.

// What a node does with its input. Nodes that the rest of the engine may treat alike share a role.
enum class NodeRole {
  Source,
  Map,
  Filter,  // keeps the elements that pass the user's test
  Subset,  // keeps a fixed part of the data, as split does
  Shuffle,
  Interleave,
  Repeat,
  Take,
  Skip,
  Shard,
  Batch,
  Unbatch,
  Zip,
  Concatenate,
  Mix,
  Cache,
  Prefetch,
  Consumer,
};

// Whether one of its elements is made of several of its input's, or is a part of one.
constexpr bool regroups(NodeRole role) { return role == NodeRole::Batch || role == NodeRole::Unbatch; }

// What a node does to the number and order of its input's elements, failed ones aside.
enum class ElementFlow {
  KeepsPositions,  // one for one, in order
  KeepsCount,      // one for one, but in another order or joined with other inputs
  ChangesCount,    // by its settings and its inputs' sizes
  DependsOnData,   // the elements' values decide how many it gives
};

enum class UserCode { None, Function, Python };

}  // namespace headrace
