#include "nodes/order/even_steps.h"

#include <algorithm>
#include <set>

#include "nodes/order/shard.h"
#include "pipeline/upstream.h"
#include "runtime/resume/restriction.h"
#include "runtime/streams/chunk_queue.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

// The nodes after `first`, as far as those for which `ends` holds.
template <typename Ends>
std::set<const NodeSetup*> downstream_of(const NodeSetup& first, Ends ends) {
  std::set<const NodeSetup*> found;
  for (std::vector pending = first.readers; !pending.empty();) {
    const NodeSetup* node = pending.back();
    pending.pop_back();
    if (found.insert(node).second && !ends(*node))
      pending.insert(pending.end(), node->readers.begin(), node->readers.end());
  }
  return found;
}

// The length of the shard's input in one pass.
class InputSize {
 public:
  static InputSize& of(const StreamContext& shard) { return *shard.node().state->get<InputSize>(); }

  void set(const StreamContext& shard, int64_t size) {
    const std::lock_guard lock(mutex_);
    latest_ = {shard.key(shard.pass()), size};
  }
  std::optional<int64_t> get(const StreamContext& shard) {
    const std::lock_guard lock(mutex_);
    return latest_ && latest_->first == shard.key(shard.pass()) ? std::optional(latest_->second)
                                                                : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::optional<std::pair<RandomKey, int64_t>> latest_;
};

std::optional<int64_t> known_input_size(const StreamContext& shard) {
  const auto counted = shard.node().inputs.front()->facts.certain_count();
  return counted && !shard.pass().resumed ? counted : InputSize::of(shard).get(shard);
}

// The input's size, clamped to `least` and `most`. If it is not known, a second pass reads that range.
int64_t input_size_within(const StreamContext& shard, int64_t least, int64_t most) {
  if (const auto size = known_input_size(shard)) return std::clamp(*size, least, most);
  SkipLog::Ignorer already_counted;
  const StreamPtr input = restricted(shard.input(), Selection::everything().within(least, most));
  int64_t size = least;
  for (Chunk chunk; size < most && !(chunk = input->next(most - size)).empty(); size += chunk.size)
    throw_if_many_failed(chunk);
  if (size > least && size < most) note_input_size(shard, size);
  return size;
}

// Holds back the rank's last element. Whenever a batch is full, it looks one element ahead to see if the
// input has ended.
class LastElement : public Stream {
 public:
  LastElement(const StreamContext& batch, StreamContext shard, StreamPtr input)
      : shard_(std::move(shard)),
        size_(batch.parameters().integer("batch_size")),
        cuts_(!batch.parameters().boolean("drop_remainder")),
        first_(batch.resumed().first_input()),
        input_(std::move(input)) {}

  // Whether a rank that has `share` elements in all is a batch short of another, or a batch ahead.
  static bool is_odd(const StreamContext& shard, int64_t share, bool cuts) {
    const ShardSpec spec(shard);
    const int64_t rounds = share - shard.resumed().first_output();
    const int64_t first = first_dealt(shard);
    const int64_t least = first + std::max<int64_t>(rounds - 1, 0) * spec.count;
    const int64_t dealt = input_size_within(shard, least, least + 2 * spec.count) - first;
    return dealt % spec.count != 0 && !spec.pads(dealt) && spec.share_of(dealt) == rounds &&
           spec.is_short(dealt) == cuts;
  }

  // The element before the first wanted one is still to come if it was cut off its batch.
  Selection restrict_to(const Selection& wanted) override {
    looks_back_ = cuts_ && wanted.first() > shard_.resumed().first_output() && wanted.first() != kEndless;
    position_ = wanted.first() - (looks_back_ ? 1 : 0);
    input_->restrict_to(Selection::from(position_));
    return wanted;
  }

  Chunk next(int64_t most) override {
    if (std::exchange(looks_back_, false)) {
      Chunk before = read(1);
      if (!before.empty() && was_the_odd_one(most)) return before;
    }
    if (!last_.empty()) return std::exchange(pauses_, false) ? Chunk() : std::exchange(last_, {});
    Chunk chunk = read(most);
    if (chunk.empty() || chunk.failed() || !was_the_odd_one(most)) return chunk;
    if (cuts_) last_ = chunk.slice(chunk.size - 1, 1);
    pauses_ = chunk.size > 1;
    return pauses_ ? chunk.slice(0, chunk.size - 1) : Chunk();
  }

 private:
  Chunk read(int64_t most) {
    if (failure_) std::rethrow_exception(failure_);
    Chunk chunk = ahead_.empty() ? input_->next(most) : ahead_.take(most);
    position_ += chunk.size;
    return chunk;
  }

  bool was_the_odd_one(int64_t most) {
    if ((position_ - first_) % size_ != 0 || !ahead_.empty()) return false;
    try {
      ahead_.push(input_->next(std::max(most, size_)));
    } catch (const Error&) {
      failure_ = std::current_exception();  // the batch before it comes first
      return false;
    }
    return ahead_.empty() && is_odd(shard_, position_, cuts_);
  }

  StreamContext shard_;
  int64_t size_;
  bool cuts_;
  int64_t first_;  // where batches of this size start
  StreamPtr input_;
  int64_t position_ = 0;
  bool looks_back_ = false;
  ChunkQueue ahead_;
  std::exception_ptr failure_;
  Chunk last_;
  bool pauses_ = false;  // next() must report an end before it gives `last_`
};

bool is_plain_batch(const NodeSetup& node) {
  return node.is(NodeRole::Batch) && node.traits().flow != ElementFlow::DependsOnData;
}

bool never_ends(const NodeSetup& node) {
  return node.is(NodeRole::Repeat) && !node.parameters.has("count") && !node.parameters.need_item();
}

// Whether it gives one element for each that a shard has dealt.
bool keeps_shares(const NodeSetup& node) {
  const auto is_sharded = [](const NodeSetup* input) {
    return std::ranges::any_of(upstream_of(*input),
                               [](const NodeSetup* earlier) { return earlier->is(NodeRole::Shard); });
  };
  return node.bypassed() || (node.traits().flow != ElementFlow::ChangesCount &&
                             (node.inputs.size() == 1 || std::ranges::all_of(node.inputs, is_sharded)));
}

RemainderPolicy by_readers(const NodeSetup& shard) {
  if (!shard.options->takes_steps) return RemainderPolicy::Off;
  const auto all = downstream_of(shard, [](const NodeSetup&) { return false; });
  const auto up_to_batches = downstream_of(shard, is_plain_batch);
  // After such a node, ranks differ by more than padding could mend, or the reader evens them with fewer
  // repeats.
  const auto unsettles = [&](const NodeSetup* node) {
    if (node->bypassed()) return false;
    const bool opens_files = node->branch != nullptr && depends_on_item(*node->branch) && shard.items.empty();
    return node->traits().flow == ElementFlow::DependsOnData ||
           (opens_files && shard.options->reader_evens_steps);
  };
  if (std::ranges::any_of(all, unsettles) ||
      std::ranges::any_of(up_to_batches, [](const NodeSetup* node) { return never_ends(*node); }))
    return RemainderPolicy::Keep;

  const NodeSetup* batch = nullptr;
  for (const NodeSetup* node : up_to_batches) {
    if (is_plain_batch(*node)) {
      batch = node;
    } else if (!keeps_shares(*node) || node->readers.empty()) {
      return RemainderPolicy::Pad;
    }
  }
  // A cut batch could not be stacked with a whole one, and taken apart it leaves the ranks uneven again.
  const auto regroups = [&](const NodeSetup* node) {
    return node != batch && (is_plain_batch(*node) || node->is(NodeRole::Unbatch));
  };
  if (batch == nullptr || batch->parameters.need_item() || std::ranges::any_of(all, regroups))
    return RemainderPolicy::Pad;
  if (batch->parameters.integer("batch_size") > 1) return RemainderPolicy::Cut;
  return batch->parameters.boolean("drop_remainder") ? RemainderPolicy::Drop : RemainderPolicy::Pad;
}

}  // namespace

RemainderPolicy remainder_for_steps(const NodeSetup& shard) {
  return *shard.state->get<RemainderPolicy>(
      "", [&] { return std::make_shared<RemainderPolicy>(by_readers(shard)); });
}

std::optional<int64_t> share_that_sets_steps(const NodeSetup& shard, bool drop_remainder) {
  ShardSpec spec(shard);
  spec.remainder = drop_remainder ? RemainderPolicy::Drop : RemainderPolicy::Pad;
  return shard.facts.count ? std::optional(spec.share_of(*shard.inputs.front()->facts.count)) : std::nullopt;
}

bool even_out_steps(const StreamContext& batch, StreamPtr& input) {
  const NodeSetup& before = *batch.node().inputs.front();
  const NodeSetup* node = before.facts.uneven_shard;
  if (node == nullptr) return false;
  const bool cached = std::ranges::any_of(upstream_of(before), [&](const NodeSetup* between) {
    return between->is(NodeRole::Cache) && between->facts.uneven_shard == node;
  });
  StreamContext shard = batch.upstream(*node, cached ? batch.pass().frozen() : batch.pass());
  const ShardSpec spec(shard);
  const bool cuts = !batch.parameters().boolean("drop_remainder");
  // The first rank is never short, and the last is never ahead.
  if (spec.remainder != RemainderPolicy::Cut || spec.index == (cuts ? 0 : spec.count - 1)) return false;
  if (const auto share = before.facts.certain_count(); share && !batch.pass().resumed) {
    if (*share % batch.parameters().integer("batch_size") != 0 || !LastElement::is_odd(shard, *share, cuts))
      return false;
  }
  input = std::make_unique<LastElement>(batch, std::move(shard), std::move(input));
  return true;
}

// Between the two parts of a cut batch, the ranks have not all come equally far: each has one element left.
int64_t first_dealt(const StreamContext& shard) {
  int64_t first = 0;
  for (const ResumedNode::Segment& segment : shard.resumed().segments) {
    first = add_counts(first, multiply_counts(segment.outputs, segment.inputs_each));
    if (!segment.may_have_cut) continue;
    const int64_t left = input_size_within(shard, first, add_counts(first, segment.inputs_each)) - first;
    if (left > 0) first -= segment.inputs_each - left;
  }
  return first;
}

void note_input_size(const StreamContext& shard, int64_t size) { InputSize::of(shard).set(shard, size); }

}  // namespace headrace
