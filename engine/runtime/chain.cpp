#include "runtime/chain.h"

#include "runtime/narrowing.h"

namespace headrace {

// A landmark says how far a part is known to reach. Its cursor is the part, and where that began.
Chunk Chain::next(int64_t most) {
  for (;;) {
    if (!input_) {
      input_ = open_part(part_, after_empty_);
      if (!input_) return {};
      input_ = narrowed(std::move(input_), Selection::from(position_ - part_began_));
    }
    Chunk chunk = input_->next(most);
    if (!chunk.empty()) {
      const bool first = position_ == part_began_;
      position_ += chunk.size;
      if (trail_)
        (trail_.get()->*(first ? &Trail::mark : &Trail::move_last))({position_, {part_, part_began_}});
      return chunk;
    }
    input_.reset();
    after_empty_ = std::exchange(part_began_, position_) == position_;
    ++part_;
  }
}

int64_t Chain::seek(int64_t position) {
  for (const Landmark& landmark : trail_ ? trail_->landmarks() : std::vector<Landmark>()) {
    if (landmark.cursor[1] > position) break;
    start_at(landmark.cursor[0], landmark.cursor[1], std::min(position, landmark.position));
  }
  return position_;
}

int64_t Chain::start_at(int64_t part, int64_t part_began, int64_t position) {
  part_ = part;
  part_began_ = part_began;
  return position_ = position;
}

}  // namespace headrace
