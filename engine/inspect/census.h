#pragma once

#include <atomic>
#include <unordered_map>

#include "inspect/measures.h"
#include "inspect/node_reader.h"

namespace headrace::inspect {

// Past this, a node's samples are still counted and measured, but not compared.
inline constexpr int64_t kMostCompared = 50'000'000;
inline constexpr size_t kMostClasses = 100'000;
// Of the positions that are kept for one kind of flaw.
inline constexpr size_t kMostListed = 100'000;

// How often each size occurs.
class Distribution {
 public:
  void add(int64_t size);
  // Each size that occurs, with its count, in rising order.
  std::vector<std::pair<int64_t, int64_t>> counts() const;
  int64_t quantile(double share) const;

 private:
  std::vector<int64_t> small_;
  std::map<int64_t, int64_t> large_;
};

struct Positions {
  int64_t count = 0;
  std::vector<int64_t> listed;  // the first of them

  void add(int64_t position);
};

// Any thread may read it while samples are counted.
struct CensusProgress {
  std::atomic<int64_t> samples = 0;
  std::atomic<int64_t> expected = 0;  // 0 if it is not known
};

// What one pass over a node's samples found. Positions are those of a NodeReader.
struct Census {
  static constexpr int32_t kNoClass = -1;

  std::string node;
  int64_t count = 0;
  bool is_complete = false;
  Origins origins;

  std::string label;  // the field; empty if there are no classes
  std::vector<std::string> class_names;
  std::vector<int64_t> class_counts;                // of labels, where a sample has several
  std::vector<std::vector<int64_t>> class_members;  // only the first few

  std::map<std::string, Distribution> sizes;
  std::map<std::string, Positions> gaps;
  Positions tiny;
  Positions broken;
  std::vector<std::pair<std::string, std::string>>
      reasons;          // for the listed broken ones: the origin, and why
  int64_t skipped = 0;  // by `on_error: skip`, before they had a position
  std::vector<Problem> skipped_examples;

  // By position, up to kMostCompared.
  std::vector<uint64_t> hashes;
  std::vector<int32_t> classes;
  std::vector<Likeness> likenesses;  // it may be shorter

  // Empty unless that sample is among the listed broken ones.
  std::string reason_for(int64_t position) const;
};

// Of the samples behind `output`: see samples_of(). On a stop request it returns what it has. `label` may be
// empty. Throws Error if the node cannot be read at all.
Census take_census(const NodeSetup& output, uint64_t seed, const std::string& label, CensusProgress& progress,
                   const std::stop_token& stop);

}  // namespace headrace::inspect
