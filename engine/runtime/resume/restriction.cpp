#include "runtime/resume/restriction.h"

#include <algorithm>

#include "core/work.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

class DiscardingStream : public Stream {
 public:
  DiscardingStream(StreamPtr input, const Selection& given, const Selection& wanted,
                   bool past_failures = false)
      : input_(std::move(input)), given_(given), wanted_(wanted), past_failures_(past_failures) {}

  Chunk next(int64_t most) override {
    if (wanted_.run() == 0) return {};
    while (given_.position() < wanted_.position()) {
      throw_if_cancelled();
      SkipLog::Ignorer unreached;
      const Chunk unwanted = read(wanted_.position() - given_.position());
      if (unwanted.empty()) return {};
      if (!past_failures_) throw_if_many_failed(unwanted);
    }
    Chunk chunk = read(std::min(most, wanted_.run()));
    wanted_.advance(chunk.size);
    return chunk;
  }

 private:
  Chunk read(int64_t most) {
    if (given_.run() == 0) return {};
    Chunk chunk = input_->next(std::min({most, given_.run(), kMaxChunkElements}));
    given_.advance(chunk.size);
    return chunk;
  }

  StreamPtr input_;
  SelectionCursor given_;
  SelectionCursor wanted_;
  bool past_failures_;
};

class ShiftedStream : public Stream {
 public:
  ShiftedStream(StreamPtr input, int64_t offset, bool reads_all)
      : input_(std::move(input)), offset_(offset), reads_all_(reads_all) {}

  Selection restrict_to(const Selection& wanted) override {
    const auto shift = [&](int64_t position) {
      return position == kEndless || offset_ > 0 ? add_counts(position, std::max<int64_t>(offset_, 0))
                                                 : std::max<int64_t>(position + offset_, 0);
    };
    Selection in_input;
    for (const Selection::Range& range : wanted.ranges()) in_input.add(shift(range.begin), shift(range.end));
    input_->restrict_to(in_input);
    restricted_ = true;
    return wanted;
  }

  std::optional<RandomAccess> random_access() override {
    const auto input = offset_ > 0 ? input_->random_access() : std::nullopt;
    if (!input) return std::nullopt;
    return input->remapped(std::max<int64_t>(0, input->size - offset_),
                           [offset = offset_](int64_t position) { return position + offset; });
  }

  Chunk next(int64_t most) override {
    if (!restricted_ && !reads_all_) restrict_to(Selection::everything());
    if (!std::exchange(restricted_, true))
      input_ = discarding(std::move(input_), Selection::everything(), Selection::from(offset_));
    return input_->next(most);
  }

 private:
  StreamPtr input_;
  int64_t offset_;
  bool reads_all_;
  bool restricted_ = false;
};

}  // namespace

StreamPtr shifted(StreamPtr stream, int64_t offset, bool reads_all) {
  if (offset == 0) return stream;
  return std::make_unique<ShiftedStream>(std::move(stream), offset, reads_all);
}

StreamPtr discarding(StreamPtr stream, const Selection& given, const Selection& wanted) {
  if (given == wanted) return stream;
  return std::make_unique<DiscardingStream>(std::move(stream), given, wanted);
}

StreamPtr restricted(StreamPtr stream, const Selection& wanted) {
  if (wanted == Selection::everything()) return stream;
  // Nothing will be read, and a search for an element that is not there could take long.
  if (wanted.ranges().empty()) return discarding(std::move(stream), Selection::everything(), wanted);
  const Selection given = stream->restrict_to(wanted);
  return discarding(std::move(stream), given, wanted);
}

StreamPtr restricted_past_failures(StreamPtr stream, const Selection& wanted) {
  const Selection given = stream->restrict_to(wanted);
  return std::make_unique<DiscardingStream>(std::move(stream), given, wanted, true);
}

DropIndex::Route DropIndex::restrict_to(const Selection& wanted) {
  Route route;
  int64_t output = 0;
  int64_t input = 0;
  for (const SeekPoint& point : seek_index_ ? seek_index_->points() : std::vector<SeekPoint>()) {
    // What was dropped just before a wanted element is read again, as its skip has not been reported.
    const Selection part = wanted.within(output, point.position);
    const bool precedes_wanted = !wanted.within(point.position, point.position + 1).ranges().empty();
    if (point.cursor.front() - input == point.position - output) {
      for (const Selection::Range& range : part.ranges()) {
        route.outputs.add(range.begin, range.end);
        route.inputs.add(range.begin - output + input, range.end - output + input);
      }
    } else if (!part.ranges().empty() || precedes_wanted) {
      route.outputs.add(output, point.position);
      route.inputs.add(input, point.cursor.front());
    }
    output = point.position;
    input = point.cursor.front();
  }
  route.outputs.add(output, kEndless);
  route.inputs.add(input, kEndless);
  input_ = SelectionCursor(route.inputs);
  output_ = SelectionCursor(route.outputs);
  return route;
}

void DropIndex::note(int64_t read, int64_t kept) {
  input_.advance(read);
  output_.advance(kept);
  if (!seek_index_) return;
  SeekPoint point{output_.position(), {input_.position()}};
  if (std::exchange(kept_all_before_, read == kept) && read == kept) {
    seek_index_->move_last(std::move(point));
  } else {
    seek_index_->mark(std::move(point));
  }
}

}  // namespace headrace
