#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/even_steps.h"
#include "nodes/order/shard.h"
#include "runtime/resume/restriction.h"
#include "runtime/storage/footprint.h"
#include "runtime/streams/chunk_queue.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/row_picker.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

void report_padding(const StreamContext& context, const ShardSpec& spec, int64_t size) {
  context.run().profile.count(context.node().id + ".padded", 1);
  context.warn(fmt::format("{} cannot be shared evenly among {} ranks, so this rank repeats one.",
                           count_of(size, "element"), spec.count));
}

// Reads one element of the input in a second pass.
Chunk element_at(const StreamContext& context, int64_t position) {
  SkipLog::Ignorer already_counted;
  Selection one;
  one.add(position, position + 1);
  return restricted(context.input(), one)->next(1);
}

// Padding goes round to the input's start, as PyTorch's DistributedSampler does.
class ShardStream : public Stream {
 public:
  explicit ShardStream(const StreamContext& context)
      : context_(context),
        spec_(context),
        first_round_(context.resumed().first_output()),
        offset_(first_dealt(context) - first_round_ * spec_.count),
        input_(shifted(context.input(), offset_)) {}

  Selection restrict_to(const Selection& wanted) override {
    Selection rounds;
    const Selection still_to_come = wanted.within(first_round_, kEndless);
    for (const Selection::Range& range : still_to_come.ranges())
      rounds.add(multiply_counts(range.begin, spec_.count), multiply_counts(range.end, spec_.count));
    read_ = SelectionCursor(input_->restrict_to(rounds));
    return wanted;
  }

  Chunk next(int64_t most) override {
    while (ready_.empty() && input_) {
      const int64_t wanted = std::min({multiply_counts(most, spec_.count), read_.run(), kMaxChunkElements});
      if (wanted == 0) break;
      const Chunk chunk = input_->next(wanted);
      if (chunk.empty()) {
        input_.reset();
        if (read_up_to_ == read_.position()) note_input_size(context_, read_up_to_ + offset_);
        if (spec_.pads(read_.position() - first_round_ * spec_.count)) ready_.push(padding());
      } else {
        pick_from(chunk);
      }
    }
    return ready_.take(most);
  }

  std::optional<RandomAccess> random_access() override {
    const auto input = first_round_ == 0 ? input_->random_access() : std::nullopt;
    if (!input) return std::nullopt;
    return input->remapped(spec_.share_of(input->size), [this, size = input->size](int64_t position) {
      position = spec_.in_input(position);
      if (position >= size) report_padding(context_, spec_, size);
      return position % size;
    });
  }

 private:
  void pick_from(const Chunk& chunk) {
    throw_if_many_failed(chunk);
    const int64_t first = read_.position();
    read_up_to_ = first + chunk.size;
    read_.advance(chunk.size);
    const int64_t whole_rounds_end = (first + chunk.size) / spec_.count * spec_.count;
    if (whole_rounds_end > first) ready_.push(std::exchange(of_open_round_, {}));
    int64_t row = spec_.index - first % spec_.count;
    for (row += row < 0 ? spec_.count : 0; row < chunk.size; row += spec_.count) {
      if (spec_.remainder == RemainderPolicy::Drop && first + row >= whole_rounds_end) {
        of_open_round_ = compacted(chunk.slice(row, 1));
      } else {
        picker_.add(chunk, row);
      }
    }
    // A row that shared its block with other ranks' rows would keep them all in memory.
    ready_.push(spec_.count > 1 ? compacted(picker_.take()) : picker_.take());
  }

  Chunk padding() {
    const int64_t size = read_.position() + offset_;
    report_padding(context_, spec_, size);
    return element_at(context_, (spec_.in_input(read_.position() / spec_.count) + offset_) % size);
  }

  StreamContext context_;
  ShardSpec spec_;
  int64_t first_round_;  // earlier rounds were dealt to another number of ranks
  int64_t offset_;
  StreamPtr input_;
  SelectionCursor read_;
  int64_t read_up_to_ = 0;
  RowPicker picker_;
  Chunk of_open_round_;  // dropped unless every rank gets one
  ChunkQueue ready_;
};

// Padding repeats the stretch's own first element.
class StretchStream : public Stream {
 public:
  explicit StretchStream(const StreamContext& context)
      : context_(context),
        spec_(context),
        total_(*context.node().inputs.front()->facts.count),
        first_(spec_.index * (total_ / spec_.count) + std::min(spec_.index, total_ % spec_.count)),
        size_(spec_.share_of(total_)),
        own_(spec_.pads(total_) ? size_ - 1 : size_),
        input_(context.input()) {}

  Chunk next(int64_t most) override {
    if (position_ >= size_) return {};
    if (position_ == own_) {
      ++position_;
      report_padding(context_, spec_, total_);
      return element_at(context_, first_);
    }
    if (!std::exchange(started_, true)) {
      Selection rest;
      rest.add(first_ + position_, first_ + own_);
      input_ = restricted(std::move(input_), rest);
    }
    Chunk chunk = input_->next(most);
    position_ += chunk.size;
    return chunk;
  }

  std::optional<RandomAccess> random_access() override {
    const auto input = input_->random_access();
    if (!input) return std::nullopt;
    return input->remapped(size_, [this](int64_t position) {
      if (position == own_) report_padding(context_, spec_, total_);
      return first_ + position % own_;
    });
  }

 private:
  int64_t seek(int64_t position) override { return position_ = std::min(position, size_); }

  StreamContext context_;
  ShardSpec spec_;
  int64_t total_;
  int64_t first_;
  int64_t size_;
  int64_t own_;  // without padding
  StreamPtr input_;
  bool started_ = false;
  int64_t position_ = 0;
};

}  // namespace

StreamPtr share_in_turn(const StreamContext& shard) { return open_stream<ShardStream>(shard); }
StreamPtr share_as_stretch(const StreamContext& shard) { return open_stream<StretchStream>(shard); }

}  // namespace headrace
