#include <deque>

#include "core/text.h"
#include "nodes/common.h"
#include "runtime/read_ahead.h"
#include "runtime/row_picker.h"

namespace headrace {
namespace {

constexpr int64_t kBytesAheadPerBranch = 1 << 20;

// An item that failed stands for its branch.
class FailedBranch : public Stream {
 public:
  explicit FailedBranch(Chunk failure) : failure_(std::move(failure)) {}
  Chunk next(int64_t /*most*/) override { return std::exchange(failure_, {}); }

 private:
  Chunk failure_;
};

// Stages that reorder or group hold memory which the budget cannot throttle, so a branch that has one is not
// opened before its turn.
bool only_reads_and_maps(const NodeSetup& node) {
  const NodeSetup& real = node.effective();
  const NodeFamily family = real.descriptor->family;
  return family != NodeFamily::Order && family != NodeFamily::Group &&
         (real.inputs.empty() || only_reads_and_maps(*real.inputs.front()));
}

// The order is tf.data's: each place in the cycle gives a block in turn, and when its branch ends the turn
// passes on, and the place takes the next item when its turn comes again.
class InterleaveStream : public Stream {
 public:
  explicit InterleaveStream(const Opening& opening)
      : opening_(opening),
        block_length_(opening.parameters().integer("block_length")),
        keep_order_(opening.parameters().boolean("deterministic")),
        opens_early_(only_reads_and_maps(*opening.node().branch)),
        items_(opening.input()),
        cycle_(opening.parameters().integer("cycle_length")) {
    const int64_t length = std::ssize(cycle_);
    const int64_t calls = opening.parameters().optional_integer("num_parallel_calls").value_or(2 * length);
    if (calls == 1) return;
    turns_ = std::make_unique<Permits>(static_cast<int>(calls));
    auto ahead = std::make_unique<ReadAhead>(opening.context(), std::move(items_),
                                             ReadAhead::Options{.elements = length, .doorbell = &doorbell_});
    items_ahead_ = ahead.get();
    items_ = std::move(ahead);
    while (std::ssize(waiting_) < length && start_branch()) {
    }
  }

  Chunk next(int64_t most) override {
    start_branches_at_hand();
    // Nothing is read once something is picked: what is at hand goes out, and reading may block or throw.
    while (picker_.size() < most) {
      if (!keep_order_ && turns_ && picker_.empty()) {
        while (!go_to_a_ready_branch()) doorbell_.wait();
      }
      Branch& branch = cycle_[place_];
      if (branch.row == branch.chunk.size) {
        if (!picker_.empty() || !read(branch, most)) break;
        continue;
      }
      if (!picker_.accepts(branch.chunk)) break;
      picker_.add(branch.chunk, branch.row++);
      if (++taken_in_block_ == block_length_) advance();
    }
    return picker_.take();
  }

 private:
  struct Branch {
    StreamPtr stream;
    ReadAhead* ahead = nullptr;  // the stream, when it reads ahead
    Chunk chunk;
    int64_t row = 0;
    SkipLog skips_before;  // of items, passed on when it joins the cycle
  };

  // Reads the current place's branch, or passes the turn on. False when every branch has ended.
  bool read(Branch& branch, int64_t most) {
    if (!branch.stream) {
      if (waiting_.empty() && !start_branch()) {
        last_skips_.pass_on();
        advance();
        return open_branches_ > 0;
      }
      branch = std::move(waiting_.front());
      waiting_.pop_front();
      branch.skips_before.pass_on();
      ++open_branches_;
      start_branches_at_hand();
      return true;
    }
    branch.chunk = branch.stream->next(
        std::max(std::min(most, block_length_ - taken_in_block_), most / std::ssize(cycle_)));
    branch.row = 0;
    if (branch.chunk.empty()) {
      branch = {};
      --open_branches_;
      advance();
    }
    return true;
  }

  void advance() {
    place_ = (place_ + 1) % cycle_.size();
    taken_in_block_ = 0;
  }

  bool go_to_a_ready_branch() {
    for (size_t step = 0; step < cycle_.size(); ++step) {
      const size_t place = (place_ + step) % cycle_.size();
      const Branch& branch = cycle_[place];
      const bool ready =
          branch.stream ? branch.row < branch.chunk.size || branch.ahead->ready()
                        : !waiting_.empty() || (items_ended_ ? open_branches_ == 0 : items_ahead_->ready());
      if (!ready) continue;
      if (step > 0) taken_in_block_ = 0;
      place_ = place;
      return true;
    }
    return false;
  }

  // The next cycle's branches open while this one's are read, so that their opening is not waited for.
  void start_branches_at_hand() {
    while (items_ahead_ != nullptr &&
           waiting_.size() + open_branches_ < (opens_early_ ? 2 : 1) * cycle_.size() &&
           items_ahead_->ready() && start_branch()) {
    }
  }

  bool start_branch() {
    if (items_ended_) return false;
    Branch branch;
    try {
      const SkipLog::Collector collector(last_skips_);
      Chunk item = items_->next(1);
      items_ended_ = item.empty();
      if (items_ended_) return false;
      const int64_t position = items_read_++;
      branch.stream =
          item.failed()
              ? std::make_unique<FailedBranch>(std::move(item))
              : opening_.branch(opening_.pass().branch(opening_.node().id, std::move(item), position));
    } catch (const Error& error) {  // it must wait its turn, like any other
      items_ended_ = true;
      branch.stream = std::make_unique<FailedBranch>(Chunk::failure(error.problem));
    }
    if (turns_) {
      auto ahead = std::make_unique<ReadAhead>(
          opening_.context(), std::move(branch.stream),
          ReadAhead::Options{2 * block_length_, kBytesAheadPerBranch, turns_.get(), &doorbell_});
      branch.ahead = ahead.get();
      branch.stream = std::move(ahead);
    }
    branch.skips_before = std::exchange(last_skips_, {});
    waiting_.push_back(std::move(branch));
    return true;
  }

  Opening opening_;
  int64_t block_length_;
  bool keep_order_;
  bool opens_early_;
  std::unique_ptr<Permits> turns_;  // null when nothing overlaps
  Doorbell doorbell_;
  StreamPtr items_;
  ReadAhead* items_ahead_ = nullptr;
  int64_t items_read_ = 0;
  bool items_ended_ = false;
  SkipLog last_skips_;
  std::deque<Branch> waiting_;
  std::vector<Branch> cycle_;
  size_t open_branches_ = 0;
  size_t place_ = 0;
  int64_t taken_in_block_ = 0;
  RowPicker picker_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  const NodeFacts& branch = node.branch->facts;
  facts.signature = branch.signature;
  facts.count = facts.count && branch.count ? std::optional(multiply_counts(*facts.count, *branch.count))
                                            : std::nullopt;
  if (facts.varied_by.empty()) facts.varied_by = branch.varied_by;
  facts.class_run = 0;
  if (node.parameters.need_item()) return;
  facts.summary =
      fmt::format("cycle of {} · {}", node.parameters.integer("cycle_length"),
                  node.parameters.optional_integer("num_parallel_calls") == 1 ? "in turn" : "parallel");
}

}  // namespace

NodeDescriptor interleave_node() {
  return {.type = "interleave",
          .title = "Interleave",
          .family = NodeFamily::Order,
          .help =
              "Opens a branch for each input element, and takes from several branches in turn. Parameters in "
              "the branch may use ${item.FIELD}.",
          .parameters = {input_parameter(),
                         {.name = "each",
                          .type = ParameterType::Branch,
                          .help = "The last node of the branch to open for each item."},
                         {.name = "cycle_length",
                          .type = ParameterType::Integer,
                          .help = "How many branches take turns.",
                          .default_value = "4",
                          .minimum = 1,
                          .maximum = 1024},
                         {.name = "block_length",
                          .type = ParameterType::Integer,
                          .help = "How many elements a branch gives in its turn.",
                          .default_value = "1",
                          .minimum = 1,
                          .maximum = 1e12},
                         parallel_calls_parameter(
                             "How many branches are read at once. With 1, nothing is read ahead."),
                         deterministic_parameter()},
          .describe = describe,
          .open = open_stream<InterleaveStream>};
}

}  // namespace headrace
