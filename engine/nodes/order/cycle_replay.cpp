#include "nodes/order/cycle_replay.h"

#include <algorithm>

#include "core/work.h"

namespace headrace {

CycleState CycleState::of(const SeekPoint& point) {
  const std::vector<int64_t>& cursor = point.cursor;
  CycleState state{{point.position, cursor[0], cursor[1], cursor[2]}};
  for (size_t at = 3; at + 1 < cursor.size(); at += 2) state.places.push_back({cursor[at], cursor[at + 1]});
  return state;
}

SeekPoint CycleState::seek_point() const {
  SeekPoint point{position, {next_item, turn, taken_in_block}};
  for (const Place& place : places) point.cursor.insert(point.cursor.end(), {place.item, place.given});
  return point;
}

CycleReplay::CycleReplay(CycleState start, const CycleState& last, PartNumbers lengths, int64_t block_length)
    : state_(std::move(start)), last_(last), lengths_(std::move(lengths)), block_length_(block_length) {}

bool CycleReplay::is_possible() const {
  const auto is_known = [&](int64_t item) {
    return item == CycleState::kNoItem || lengths_.of(item) != PartNumbers::kUnknown ||
           std::ranges::find(last_.places, item, &CycleState::Place::item) != last_.places.end();
  };
  for (int64_t item = state_.next_item; item < last_.next_item; ++item) {
    if (!is_known(item)) return false;
  }
  return std::ranges::all_of(state_.places, is_known, &CycleState::Place::item);
}

int64_t CycleReplay::left_in(const CycleState::Place& place) const {
  const int64_t length = lengths_.of(place.item);
  return length == PartNumbers::kUnknown ? kEndless : length - place.given;
}

void CycleReplay::give(CycleState::Place& place, int64_t count, const Visit& visit) {
  if (visit) visit(place.item, place.given, count);
  place.given += count;
  state_.position += count;
}

// Until a branch ends or begins, each round is like the one before.
void CycleReplay::take_whole_rounds(int64_t position, const Visit& visit) {
  int64_t rounds = kEndless;
  int64_t open = 0;
  for (const CycleState::Place& place : state_.places) {
    if (place.item == CycleState::kNoItem && state_.next_item < last_.next_item) return;
    if (place.item == CycleState::kNoItem) continue;
    rounds = std::min(rounds, left_in(place) / block_length_);
    ++open;
  }
  if (open == 0) return;
  rounds = std::min(rounds, (position - state_.position - 1) / open / block_length_);
  for (CycleState::Place& place : state_.places) {
    if (place.item != CycleState::kNoItem && rounds > 0) give(place, rounds * block_length_, visit);
  }
}

void CycleReplay::go_to(int64_t position, const Visit& visit) {
  for (int64_t idle = 0; state_.position < position;) {
    if (state_.turn == 0 && state_.taken_in_block == 0) {
      throw_if_cancelled();
      take_whole_rounds(position, visit);
    }
    CycleState::Place& place = state_.places[state_.turn];
    if (place.item == CycleState::kNoItem && state_.next_item < last_.next_item) place = {state_.next_item++};
    idle = place.item == CycleState::kNoItem ? idle + 1 : 0;
    if (idle > std::ssize(state_.places)) return;  // the lengths are not this data's
    if (place.item != CycleState::kNoItem && left_in(place) > 0) {
      const int64_t count =
          std::min({left_in(place), block_length_ - state_.taken_in_block, position - state_.position});
      give(place, count, visit);
      state_.taken_in_block += count;
      if (state_.taken_in_block < block_length_) continue;
    } else {
      place = {};
    }
    state_.pass_turn(std::ssize(state_.places));
  }
}

}  // namespace headrace
