#pragma once

#include <functional>
#include <map>

#include "runtime/resume/seek_index.h"
#include "runtime/streams/selection.h"

namespace headrace {

struct CycleCounters {
  void pass_turn(int64_t places) {
    if (++turn == places) turn = 0;
    taken_in_block = 0;
  }

  int64_t position = 0;
  int64_t next_item = 0;
  int64_t turn = 0;  // the place whose turn it is
  int64_t taken_in_block = 0;
};

// Where an interleave stands, apart from the elements themselves.
struct CycleState : CycleCounters {
  static constexpr int64_t kNoItem = -1;

  struct Place {
    int64_t item = kNoItem;
    int64_t given = 0;
  };

  static CycleState of(const SeekPoint& point);
  SeekPoint seek_point() const;

  std::vector<Place> places;
};

// Goes through an interleave's turns again from its branches' lengths, and reads nothing.
class CycleReplay {
 public:
  using Visit = std::function<void(int64_t item, int64_t first, int64_t count)>;

  // `last` is the furthest state that is known. `lengths` are by item.
  CycleReplay(CycleState start, const CycleState& last, PartNumbers lengths, int64_t block_length);

  const CycleState& state() const { return state_; }
  // Whether it has the length of every branch that ends on the way.
  bool is_possible() const;
  // Goes on to `position`, at most the last state's, and tells `visit` which of each branch's elements lay on
  // the way.
  void go_to(int64_t position, const Visit& visit = {});

 private:
  int64_t left_in(const CycleState::Place& place) const;
  void take_whole_rounds(int64_t position, const Visit& visit);
  void give(CycleState::Place& place, int64_t count, const Visit& visit);

  CycleState state_;
  CycleState last_;
  PartNumbers lengths_;
  int64_t block_length_;
};

}  // namespace headrace
