#include "nodes/order/branch_queue.h"

#include "runtime/resume/restriction.h"
#include "runtime/streams/failures.h"
#include "runtime/tuning/buffer_statistics.h"

namespace headrace {
namespace {

constexpr int64_t kMostOpenedEarly = 512;

bool may_open_early(const NodeSetup& node) {
  const NodeSetup& real = node.effective();
  return real.descriptor->may_open_early() && (real.inputs.empty() || may_open_early(*real.inputs.front()));
}

// Tells a tuned parameter how long a branch takes to give its first element.
class TimedOpening : public Stream {
 public:
  TimedOpening(StreamPtr input, const Profile& clock, TunedParameter& tuned)
      : input_(std::move(input)), clock_(clock), tuned_(&tuned) {}

  Chunk next(int64_t most) override {
    if (tuned_ == nullptr) return input_->next(most);
    const double began = clock_.seconds();
    Chunk chunk = input_->next(most);
    std::exchange(tuned_, nullptr)->note_call(clock_.seconds() - began, 0);
    return chunk;
  }

 private:
  StreamPtr input_;
  const Profile& clock_;
  TunedParameter* tuned_;
};

}  // namespace

BranchQueue::BranchQueue(const StreamContext& context)
    : context_(context),
      cycle_length_(context.parameters().integer("cycle_length")),
      opens_early_(may_open_early(*context.node().branch)),
      items_(context.input()) {
  const auto calls = context.parameters().optional_integer("num_parallel_calls");
  if (calls == 1) return;
  const int64_t start = (opens_early_ ? 2 : 1) * cycle_length_;
  const int64_t most = opens_early_ ? start + kMostOpenedEarly : start;
  turns_ = std::make_unique<Semaphore>(static_cast<int>(calls.value_or(most)));
  if (!calls) calls_ = context.tuned("num_parallel_calls", {.start = start, .least = start, .most = most});
  TunedParameter::Options buffer = policy::branch_buffer(context.parameters().integer("block_length"));
  buffer.most_bytes = policy::most_bytes_of_a_setting(context.run().memory_budget) / start;
  buffer.buffers_in_turn = cycle_length_;
  read_ahead_ = context.tuned("read_ahead", buffer);
}

void BranchQueue::resume(std::map<int64_t, Selection> earlier, int64_t next_item) {
  Selection items;
  for (const auto& [item, positions] : earlier) items.add(item, item + 1);
  items.add(next_item, kEndless);
  item_positions_ = SelectionCursor(items_->restrict_to(items));
  earlier_ = std::move(earlier);
}

void BranchQueue::start() {
  if (!overlaps()) return;
  auto ahead =
      std::make_unique<ReadAhead>(context_.node_context(), std::move(items_),
                                  ReadAhead::Options{.elements = cycle_length_, .notifier = &notifier_});
  items_ahead_ = ahead.get();
  items_ = std::move(ahead);
  while (std::ssize(waiting_) < cycle_length_ && open_next()) {
  }
}

int64_t BranchQueue::most_open() const {
  return calls_ ? calls_->room_for(branch_bytes_) : (opens_early_ ? 2 : 1) * cycle_length_;
}

void BranchQueue::open_ahead(size_t in_cycle) {
  if (!overlaps()) return;
  in_cycle_ = in_cycle;
  const RunContext& run = *context_.node_context().run;
  const bool over_budget = run.ledger->total_bytes() > run.memory_budget;
  const auto has_room = [&] {
    return static_cast<int64_t>(waiting_.size() + in_cycle) < (over_budget ? cycle_length_ : most_open());
  };
  while (has_room() && items_ahead_->ready() && open_next()) {
  }
  if (calls_) statistics_.set_stalled(!has_room() && !items_ended_ && !over_budget, run.profile.seconds());
}

Branch BranchQueue::take() {
  if (waiting_.empty() && !open_next()) {
    last_skips_.pass_on();
    return {};
  }
  Branch branch = std::move(waiting_.front().first);
  waiting_.front().second.pass_on();
  waiting_.pop_front();
  return branch;
}

Chunk BranchQueue::read_first(Branch& branch, int64_t most) {
  // Nothing could have opened the first cycle earlier.
  if (!calls_ || ++first_reads_ < cycle_length_) return branch.stream->next(most);
  Profile& profile = context_.run().profile;
  const bool was_ready = branch.ahead->ready();
  const StarvationTimer starvation(profile);
  Chunk chunk = branch.stream->next(most);
  const double got_at = profile.seconds();
  const double asked_at = got_at - (was_ready ? 0 : starvation.seconds());
  branch_bytes_ = std::max(branch_bytes_ - branch_bytes_ / 16, static_cast<int64_t>(chunk.byte_size()));
  int64_t ready = 0;
  while (ready < std::ssize(waiting_) && waiting_[ready].first.ahead->ready()) ++ready;
  statistics_.note({asked_at, got_at, 1, ready, static_cast<int64_t>(waiting_.size() + in_cycle_),
                    most_open(), items_ended_},
                   *calls_);
  return chunk;
}

bool BranchQueue::open_next() {
  if (items_ended_) return false;
  Branch branch{.item = item_positions_.position()};
  try {
    const SkipLog::Collector collector(last_skips_);
    Chunk item = items_->next(1);
    items_ended_ = item.empty();
    if (items_ended_) return false;
    item_positions_.advance(1);
    if (item.failed()) {
      branch.stream = std::make_unique<FailedStream>(*item.error);
    } else {
      Pass pass = context_.pass().branch(context_.node().id, std::move(item), branch.item);
      // Ranks that are padded with the same item still draw differently.
      if (const uint64_t rank = context_.node().inputs.front()->facts.shard_label)
        pass.item_path = pass.item_path.derive(rank);
      branch.stream = context_.branch(pass);
    }
  } catch (const Error& error) {  // the error is reported in order, like any other
    items_ended_ = true;
    branch.stream = std::make_unique<FailedStream>(error.problem);
  }
  if (const auto wanted = earlier_.extract(branch.item))
    branch.stream = restricted(std::move(branch.stream), wanted.mapped());
  if (overlaps()) {
    const NodeContext node = context_.node_context();
    if (calls_)
      branch.stream = std::make_unique<TimedOpening>(std::move(branch.stream), node.run->profile, *calls_);
    auto ahead = std::make_unique<ReadAhead>(node, std::move(branch.stream),
                                             ReadAhead::Options{1, read_ahead_, turns_.get(), &notifier_});
    branch.ahead = ahead.get();
    branch.stream = std::move(ahead);
  }
  waiting_.emplace_back(std::move(branch), std::exchange(last_skips_, {}));
  return true;
}

}  // namespace headrace
