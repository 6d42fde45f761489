#include "runtime/resume/chained_stream.h"

#include "runtime/resume/restriction.h"

namespace headrace {

// A seek point's position is how far a part is known to reach. Its cursor is the part and where that began.
Chunk ChainedStream::next(int64_t most) {
  for (;;) {
    if (!input_) {
      input_ = open_part(part_, after_empty_);
      if (!input_) return {};
      input_ = restricted(std::move(input_), Selection::from(position_ - part_began_));
    }
    Chunk chunk = input_->next(most);
    if (!chunk.empty()) {
      const bool first = position_ == part_began_;
      position_ += chunk.size;
      if (seek_index_)
        (seek_index_.get()->*(first ? &SeekIndex::mark : &SeekIndex::move_last))(
            {position_, {part_, part_began_}});
      return chunk;
    }
    input_.reset();
    after_empty_ = std::exchange(part_began_, position_) == position_;
    ++part_;
  }
}

int64_t ChainedStream::seek(int64_t position) {
  for (const SeekPoint& point : seek_index_ ? seek_index_->points() : std::vector<SeekPoint>()) {
    if (point.cursor[1] > position) break;
    start_at(point.cursor[0], point.cursor[1], std::min(position, point.position));
  }
  return position_;
}

int64_t ChainedStream::start_at(int64_t part, int64_t part_began, int64_t position) {
  part_ = part;
  part_began_ = part_began;
  return position_ = position;
}

}  // namespace headrace
