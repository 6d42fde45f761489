#include "runtime/resume/chained_stream.h"

#include <algorithm>
#include "runtime/resume/restriction.h"

namespace headrace {

// A seek point's position is how far a part is known to reach. Its cursor is the part and where that began.
Chunk ChainedStream::next(int64_t most) {
  for (;;) {
    if (!input_) open_next_part();
    if (!input_) return {};
    Chunk chunk = input_->next(std::min(most, cursor_.run()));
    const bool first = position_ == part_began_;
    cursor_.advance(chunk.size);
    position_ = part_began_ + cursor_.position();
    if (!chunk.empty()) {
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

void ChainedStream::open_next_part() {
  input_ = open_part(part_, after_empty_);
  if (!input_) return;
  const int64_t reach = std::max(position_, reaches_[part_]);
  reaches_.erase(part_);
  const Selection known = given_.within(position_, reach);
  Selection wanted;
  for (const Selection::Range& range : known.ranges())
    wanted.add(range.begin - part_began_, range.end - part_began_);
  wanted.add(reach - part_began_, kEndless);
  input_ = restricted(std::move(input_), wanted);
  cursor_ = SelectionCursor(std::move(wanted));
}

// As far as a part is known to reach, it is asked for the wanted elements only.
Selection ChainedStream::restrict_to(const Selection& wanted) {
  int64_t from = seek(wanted.first());
  given_ = {};
  for (const SeekPoint& point : seek_index_ ? seek_index_->points() : std::vector<SeekPoint>()) {
    if (point.cursor[0] < part_ || point.position <= from) continue;
    if (from < point.cursor[1]) given_.add(from, point.cursor[1]);
    const Selection known = wanted.within(std::max(from, point.cursor[1]), point.position);
    for (const Selection::Range& range : known.ranges()) given_.add(range.begin, range.end);
    reaches_[point.cursor[0]] = from = point.position;
  }
  given_.add(from, kEndless);
  return given_;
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
