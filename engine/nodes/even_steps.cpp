#include "nodes/even_steps.h"

#include <algorithm>
#include <set>

#include "nodes/first_elements.h"
#include "nodes/shard.h"
#include "pipeline/fingerprint.h"
#include "runtime/chunk_queue.h"
#include "runtime/failures.h"
#include "runtime/narrowing.h"
#include "runtime/skip_log.h"

namespace headrace {
namespace {

bool is(const NodeSetup& node, std::string_view type) {
  return !node.bypassed() && node.descriptor->type == type;
}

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
  static InputSize& of(const Opening& shard) {
    return *shard.node().state->get<InputSize>("", [] { return std::make_shared<InputSize>(); });
  }

  void set(const Opening& shard, int64_t size) {
    const std::lock_guard lock(mutex_);
    latest_ = {shard.key(shard.pass()), size};
  }
  std::optional<int64_t> get(const Opening& shard) {
    const std::lock_guard lock(mutex_);
    return latest_ && latest_->first == shard.key(shard.pass()) ? std::optional(latest_->second)
                                                                : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::optional<std::pair<RandomKey, int64_t>> latest_;
};

std::optional<int64_t> known_input_size(const Opening& shard) {
  const auto counted = shard.node().inputs.front()->facts.certain_count();
  return counted && !shard.pass().resumed ? counted : InputSize::of(shard).get(shard);
}

// The same, held between `least` and `most`. Failing all else, a second pass looks there.
int64_t input_size_within(const Opening& shard, int64_t least, int64_t most) {
  if (const auto size = known_input_size(shard)) return std::clamp(*size, least, most);
  SkipLog already_counted;
  const SkipLog::Collector collector(already_counted);
  const StreamPtr input = narrowed(shard.input(), Selection::everything().within(least, most));
  int64_t size = least;
  for (Chunk chunk; size < most && !(chunk = input->next(most - size)).empty(); size += chunk.size)
    throw_if_many_failed(chunk);
  if (size > least && size < most) note_input_size(shard, size);
  return size;
}

// It looks one element ahead wherever a batch is full, to see whether that is the rank's last.
class LastElement : public Stream {
 public:
  LastElement(const Opening& batch, Opening shard, StreamPtr input)
      : shard_(std::move(shard)),
        size_(batch.parameters().integer("batch_size")),
        cuts_(!batch.parameters().boolean("drop_remainder")),
        first_(batch.resumed().first_input()),
        input_(std::move(input)) {}

  // Whether a rank that has `share` elements in all is a batch short of another, or a batch ahead.
  static bool is_odd(const Opening& shard, int64_t share, bool cuts) {
    const Deal deal(shard);
    const int64_t rounds = share - shard.resumed().first_output();
    const int64_t first = first_dealt(shard);
    const int64_t least = first + std::max<int64_t>(rounds - 1, 0) * deal.count;
    const int64_t dealt = input_size_within(shard, least, least + 2 * deal.count) - first;
    return dealt % deal.count != 0 && !deal.pads(dealt) && deal.share_of(dealt) == rounds &&
           deal.is_short(dealt) == cuts;
  }

  // The element before that position is still to come, if it was cut off its batch.
  Selection narrow(const Selection& wanted) override {
    looks_back_ = cuts_ && wanted.first() > shard_.resumed().first_output() && wanted.first() != kEndless;
    position_ = wanted.first() - (looks_back_ ? 1 : 0);
    input_->narrow(Selection::from(position_));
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

  Opening shard_;
  int64_t size_;
  bool cuts_;
  int64_t first_;  // where batches of this size start
  StreamPtr input_;
  int64_t position_ = 0;
  bool looks_back_ = false;
  ChunkQueue ahead_;
  std::exception_ptr failure_;
  Chunk last_;
  bool pauses_ = false;  // an end is still to be given before `last_`
};

bool is_plain_batch(const NodeSetup& node) { return is(node, "batch") || is(node, "padded_batch"); }

bool never_ends(const NodeSetup& node) {
  return is(node, "repeat") && !node.parameters.has("count") && !node.parameters.need_item();
}

// Whether it gives one element for each that a shard has dealt.
bool keeps_shares(const NodeSetup& node) {
  const auto is_sharded = [](const NodeSetup* input) {
    return std::ranges::any_of(upstream_of(*input),
                               [](const NodeSetup* earlier) { return is(*earlier, "shard"); });
  };
  return node.bypassed() || (node.descriptor->flow != ElementFlow::Other &&
                             (node.inputs.size() == 1 || std::ranges::all_of(node.inputs, is_sharded)));
}

Remainder by_readers(const NodeSetup& shard) {
  const auto all = downstream_of(shard, [](const NodeSetup&) { return false; });
  const auto up_to_batches = downstream_of(shard, is_plain_batch);
  // Ranks differ by more than padding could mend, or the reader mends it with fewer repeats.
  const auto unsettles = [&](const NodeSetup* node) {
    if (node->bypassed()) return false;
    const bool opens_files = node->branch != nullptr && depends_on_item(*node->branch) && shard.items.empty();
    return node->descriptor->flow == ElementFlow::DependsOnData ||
           (opens_files && shard.options->reader_evens_steps);
  };
  if (std::ranges::any_of(all, unsettles) ||
      std::ranges::any_of(up_to_batches, [](const NodeSetup* node) { return never_ends(*node); }))
    return Remainder::Keep;

  const NodeSetup* batch = nullptr;
  for (const NodeSetup* node : up_to_batches) {
    if (is_plain_batch(*node)) {
      batch = node;
    } else if (!keeps_shares(*node) || node->readers.empty()) {
      return Remainder::Pad;
    }
  }
  // A cut batch could not be stacked with a whole one, and taken apart it leaves the ranks uneven again.
  const auto regroups = [&](const NodeSetup* node) {
    return node != batch && (is_plain_batch(*node) || is(*node, "unbatch"));
  };
  if (batch == nullptr || batch->parameters.need_item() || std::ranges::any_of(all, regroups))
    return Remainder::Pad;
  if (batch->parameters.integer("batch_size") > 1) return Remainder::Cut;
  return batch->parameters.boolean("drop_remainder") ? Remainder::Drop : Remainder::Pad;
}

}  // namespace

Remainder remainder_for_steps(const NodeSetup& shard) {
  return *shard.state->get<Remainder>("", [&] { return std::make_shared<Remainder>(by_readers(shard)); });
}

std::optional<int64_t> share_that_sets_steps(const NodeSetup& shard, bool drop_remainder) {
  Deal deal(shard);
  deal.remainder = drop_remainder ? Remainder::Drop : Remainder::Pad;
  return shard.facts.count ? std::optional(deal.share_of(*shard.inputs.front()->facts.count)) : std::nullopt;
}

bool even_out_steps(const Opening& batch, StreamPtr& input) {
  const NodeSetup& before = *batch.node().inputs.front();
  const NodeSetup* node = before.facts.uneven_shard;
  if (node == nullptr) return false;
  const bool cached = std::ranges::any_of(upstream_of(before), [&](const NodeSetup* between) {
    return is(*between, "cache") && between->facts.uneven_shard == node;
  });
  Opening shard = batch.upstream(*node, cached ? batch.pass().frozen() : batch.pass());
  const Deal deal(shard);
  const bool cuts = !batch.parameters().boolean("drop_remainder");
  // The first rank is never short, and the last is never ahead.
  if (deal.remainder != Remainder::Cut || deal.index == (cuts ? 0 : deal.count - 1)) return false;
  if (const auto share = before.facts.certain_count(); share && !batch.pass().resumed) {
    if (*share % batch.parameters().integer("batch_size") != 0 || !LastElement::is_odd(shard, *share, cuts))
      return false;
  }
  input = std::make_unique<LastElement>(batch, std::move(shard), std::move(input));
  return true;
}

// Between the two parts of a cut batch, the ranks have not all come equally far: each has one element left.
int64_t first_dealt(const Opening& shard) {
  int64_t first = 0;
  for (const ResumedNode::Leg& leg : shard.resumed().legs) {
    first = add_counts(first, multiply_counts(leg.outputs, leg.inputs_each));
    if (!leg.may_have_cut) continue;
    const int64_t left = input_size_within(shard, first, add_counts(first, leg.inputs_each)) - first;
    if (left > 0) first -= leg.inputs_each - left;
  }
  return first;
}

void note_input_size(const Opening& shard, int64_t size) { InputSize::of(shard).set(shard, size); }

}  // namespace headrace
