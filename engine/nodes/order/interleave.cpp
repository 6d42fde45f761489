#include <algorithm>

#include "nodes/common/common.h"
#include "nodes/order/branch_queue.h"
#include "nodes/order/cycle_replay.h"
#include "nodes/order/first_item.h"
#include "nodes/order/shard.h"
#include "nodes/sources/item_types.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

// The order is tf.data's: each place in the cycle gives a block in turn, and when its branch ends the turn
// passes on, and the place takes the next item when its turn comes again.
class InterleaveStream : public Stream {
 public:
  explicit InterleaveStream(const StreamContext& context)
      : block_length_(context.parameters().integer("block_length")),
        keep_order_(context.parameters().boolean("deterministic")),
        seek_index_(context.seek_index()),
        branches_(context),
        cycle_(context.parameters().integer("cycle_length")) {}

  Chunk next(int64_t most) override {
    if (!std::exchange(started_, true)) branches_.start();
    if (replay_) {
      if (Chunk chunk = next_replayed(most); !chunk.empty()) return chunk;
    }
    if (resumed_) fill_cycle();
    branches_.open_ahead(open_branches_);
    // Once something is picked, it is returned without reading more, because reading may block or throw.
    while (picker_.size() < most) {
      if (!keep_order_ && branches_.overlaps() && picker_.empty()) {
        while (!go_to_a_ready_branch()) branches_.notifier().wait();
      }
      Branch& branch = cycle_[at_.turn];
      if (branch.row == branch.chunk.size) {
        if (!picker_.empty() || !read(branch, most)) break;
        continue;
      }
      if (!picker_.accepts(branch.chunk)) break;
      picker_.add(branch.chunk, branch.row++);
      ++branch.given;
      if (++at_.taken_in_block == block_length_) advance();
    }
    at_.position += picker_.size();
    if (seek_index_ && at_.position - marked_ >= std::ssize(cycle_)) mark();
    return picker_.take();
  }

  // A shuffle or a bucket that resumes wants scattered elements from far back. Only their branches are
  // opened.
  Selection restrict_to(const Selection& wanted) override {
    const auto last = seek_index_ ? seek_index_->at_or_before(kEndless) : std::nullopt;
    if (!last || wanted.ranges().empty()) return Selection::everything();
    const auto first = seek_index_->at_or_before(wanted.first());
    resumed_ = first ? CycleState::of(*first) : CycleState{{}, std::vector<CycleState::Place>(cycle_.size())};
    const int64_t end =
        std::min(last->position, wanted.ranges().back().end == kEndless ? wanted.ranges().back().begin
                                                                        : wanted.ranges().back().end);
    std::map<int64_t, Selection> needed;
    Selection given;
    CycleReplay plan(*resumed_, CycleState::of(*last), seek_index_->parts(), block_length_);
    if (keep_order_ && plan.is_possible()) {
      replay_ = plan;
      given = wanted.within(0, end);
      for (const Selection::Range& range : given.ranges()) {
        plan.go_to(range.begin);
        plan.go_to(range.end,
                   [&](int64_t item, int64_t from, int64_t count) { needed[item].add(from, from + count); });
      }
      replayed_positions_ = SelectionCursor(given);
      plan.go_to(end);
      resumed_ = plan.state();
    }
    for (const auto& [item, count] : resumed_->places) {
      if (item != CycleState::kNoItem) needed[item].add(count, kEndless);
    }
    for (const auto& [item, positions] : needed) ends_[item] = positions.ranges().back().end;
    branches_.resume(std::move(needed), resumed_->next_item);
    given.add(resumed_->position, kEndless);
    return given;
  }

 private:
  void mark() {
    marked_ = at_.position;
    CycleState state{at_};
    for (const Branch& branch : cycle_)
      state.places.push_back({branch.stream ? branch.item : CycleState::kNoItem, branch.given});
    seek_index_->mark(state.seek_point());
  }

  // It has no stream if the items have ended early.
  Branch& reopened(int64_t item) {
    while (!reopened_.contains(item)) {
      Branch branch = branches_.take();
      const int64_t its_item = branch.stream ? branch.item : item;
      reopened_[its_item] = std::move(branch);
    }
    return reopened_[item];
  }

  Chunk next_replayed(int64_t most) {
    while (replayed_positions_.run() > 0) {
      branches_.open_ahead(reopened_.size());
      const int64_t position = replayed_positions_.position();
      replay_->go_to(position);
      CycleState::Place from;
      replay_->go_to(position + 1, [&](int64_t item, int64_t first, int64_t /*count*/) {
        from = {item, first};
      });
      replayed_positions_.advance(1);
      if (from.item == CycleState::kNoItem) break;
      Branch& branch = reopened(from.item);
      if (branch.stream && branch.row == branch.chunk.size) {
        branch.chunk = branch.stream->next(most);
        branch.row = 0;
      }
      Chunk element = branch.chunk.empty() ? Chunk() : branch.chunk.slice(branch.row++, 1);
      if (from.given + 1 == ends_[from.item]) reopened_.erase(from.item);
      if (!element.empty()) return element;
    }
    replay_.reset();
    return {};
  }

  void fill_cycle() {
    const CycleState state = *std::exchange(resumed_, std::nullopt);
    for (size_t place = 0; place < cycle_.size(); ++place) {
      const auto [item, given] = state.places[place];
      if (item == CycleState::kNoItem) continue;
      cycle_[place] = std::move(reopened(item));
      cycle_[place].given = given;
      if (cycle_[place].stream) ++open_branches_;
    }
    reopened_.clear();
    at_ = state;
  }

  // Reads the current place's branch, or passes the turn on. False when every branch has ended.
  bool read(Branch& branch, int64_t most) {
    if (!branch.stream) {
      branch = branches_.take();
      if (!branch.stream) {
        advance();
        return open_branches_ > 0;
      }
      at_.next_item = branch.item + 1;
      branches_.open_ahead(++open_branches_);
      return true;
    }
    most = std::max(std::min(most, block_length_ - at_.taken_in_block), most / std::ssize(cycle_));
    branch.chunk = std::exchange(branch.has_been_read, true) ? branch.stream->next(most)
                                                             : branches_.read_first(branch, most);
    branch.row = 0;
    if (branch.chunk.empty()) {
      if (seek_index_) seek_index_->note_part(branch.item, branch.given);
      branch = {};
      --open_branches_;
      advance();
    }
    return true;
  }

  void advance() { at_.pass_turn(std::ssize(cycle_)); }

  bool go_to_a_ready_branch() {
    for (size_t step = 0; step < cycle_.size(); ++step) {
      const size_t place = (at_.turn + step) % cycle_.size();
      const Branch& branch = cycle_[place];
      const bool ready = branch.stream       ? branch.row < branch.chunk.size || branch.ahead->ready()
                         : branches_.ended() ? open_branches_ == 0
                                             : branches_.ready();
      if (!ready) continue;
      if (step > 0) at_.taken_in_block = 0;
      at_.turn = static_cast<int64_t>(place);
      return true;
    }
    return false;
  }

  int64_t block_length_;
  bool keep_order_;
  SeekIndexPtr seek_index_;
  BranchQueue branches_;
  std::vector<Branch> cycle_;
  // When it resumes: the replay gives the wanted elements before `resumed_`. The maps are by item.
  std::optional<CycleReplay> replay_;
  SelectionCursor replayed_positions_;
  std::optional<CycleState> resumed_;
  std::map<int64_t, Branch> reopened_;
  std::map<int64_t, int64_t> ends_;
  bool started_ = false;
  size_t open_branches_ = 0;
  CycleCounters at_;
  int64_t marked_ = 0;
  RowPicker picker_;
};

void describe_interleave(const NodeSetup& node, NodeFacts& facts) {
  const NodeFacts& branch = node.branch->facts;
  if (!facts.sharded_by.empty()) {
    for (const NodeSetup* inner : upstream_of(*node.branch)) {
      if (skips_errors(*inner) || inner->is(NodeRole::Filter))
        warn_of_uneven_ranks(facts, inner->id + " drops elements");
    }
    if (!branch.count && facts.warnings.empty() && follows_an_even_shard(node))
      warn_of_uneven_ranks(facts, "branches that may differ in length are opened");
  }
  for (const NodeSetup* inner : upstream_of(*node.branch))
    share_types_among_items(*inner, *node.inputs.front());
  facts.signature = branch.signature;
  if (facts.count && branch.count) {
    facts.count = multiply_counts(*facts.count, *branch.count);
  } else if (branch.count == kEndless) {
    facts.count = kEndless;
  } else if (facts.count != kEndless) {
    facts.count.reset();
  }
  inherit_facts(branch, facts);
  facts.by_first_item = branch.by_first_item;
  facts.class_run = 0;
  if (node.parameters.need_item()) return;
  if (!node.parameters.boolean("deterministic")) facts.moved_by = node.id;
  facts.summary =
      fmt::format("cycle of {} · {}", node.parameters.integer("cycle_length"),
                  node.parameters.optional_integer("num_parallel_calls") == 1 ? "in turn" : "parallel");
}

model::MemoryUse interleave_memory(const model::StageView& view) {
  const model::Stage& stage = view.stage;
  if (stage.calls == 1) return holds_one_chunk(view);
  const model::StageView branch = view.at(stage.branch);
  const double items = view.input().output.count;
  const double cycle = std::min(stage.size, items);
  const TunedParameter::Options buffer = model::buffer_of(stage);
  const double each =
      std::min(std::max(view.first_value(buffer), view.room_for_chunks(buffer)), branch.output.count);
  const double opened_early = std::min(cycle, items - cycle);
  const double in_cycle = std::min(cycle * each, cycle * branch.stage.chunk_elements + view.backlog());
  const bool whole_branches = stage.block_length >= branch.output.count;
  return {.ahead = ((whole_branches ? cycle * each : in_cycle) + opened_early * each) * view.output.bytes};
}

}  // namespace

NodeDescriptor interleave_node() {
  return {.type = "interleave",
          .title = "Interleave",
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
          .traits = {NodeRole::Interleave, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOnly, reads_all_fields,
                     interleave_memory, kNoFiles},
          .describe = describe_interleave,
          .open = open_stream<InterleaveStream>,
          .describe_in_branch = describe_by_first_item};
}

}  // namespace headrace
