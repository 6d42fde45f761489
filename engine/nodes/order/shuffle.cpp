#include <algorithm>
#include <cmath>
#include <list>
#include <numbers>
#include <unordered_map>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/permutation.h"
#include "nodes/order/shuffled_positions.h"
#include "runtime/storage/footprint.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

// One remaining element keeps its whole chunk alive. This is how much the drawn ones may take, as a share of
// the rest, before those are copied together.
double most_waste(double live_bytes, double budget, double reserved_bytes) {
  return std::clamp((0.6 * budget - reserved_bytes) / std::max(live_bytes, 1.0), 0.125, 1.0);
}

RandomKey key_of(const StreamContext& context) {
  const bool reshuffles = context.parameters().boolean("reshuffle_each_epoch");
  return context.key(reshuffles ? context.pass() : context.pass().frozen());
}

// The base of both shuffles that have a buffer. They fill it, draw a place in it, hand over what is there and
// move the last entry into the gap, so they give the same order. To resume, they replay the draws on
// positions alone. That needs only the input's length, so their one seek point holds the length so far, and
// whether the input ends there.
class Shuffle : public Stream {
 protected:
  Shuffle(const StreamContext& context, std::string_view remedy)
      : capacity_(context.parameters().optional_integer("buffer_size").value_or(kEndless)),
        reservation_(context.node_context(), "the shuffle buffer", remedy),
        seek_index_(context.seek_index()),
        memory_budget_(context.run().memory_budget),
        key_(key_of(context)) {}

  size_t place_in(size_t size) const { return key_.below(size, drawn_); }

  // In a large buffer each draw misses the CPU's cache, so it asks for a later one's entry. `coming` is how
  // many more will enter. Unless it is inlined, GCC drops the call as having no effect.
  template <typename Entry>
  [[gnu::always_inline]] void prefetch_from(std::span<const Entry> buffer, int64_t coming) const {
    constexpr int64_t kAhead = 16;
    constexpr size_t kCachedBytes = 1 << 20;
    if (buffer.size_bytes() > kCachedBytes)
      __builtin_prefetch(
          &buffer[key_.below(buffer.size() - kAhead + std::min(coming, kAhead), drawn_ + kAhead)]);
  }

  template <typename Entry>
  Entry remove(std::vector<Entry>& buffer, size_t place) {
    ++drawn_;
    std::swap(buffer[place], buffer.back());
    Entry entry = std::move(buffer.back());
    buffer.pop_back();
    return entry;
  }

  void fill_positions(int64_t input_size) {
    entered_ = std::min(capacity_, input_size);
    positions_.fill(entered_, memory_budget_);
  }

  int64_t draw_position(int64_t input_size) {
    prefetch_from(positions_.dense(), input_size - entered_);
    const int64_t position = positions_.remove(static_cast<int64_t>(place_in(positions_.size())));
    ++drawn_;
    if (entered_ < input_size) positions_.add(entered_++);
    return position;
  }

  int64_t replay_draws(int64_t count, int64_t input_size) {
    while (drawn_ < count && !positions_.empty()) {
      if (drawn_ % kStepsBetweenChecks == 0) throw_if_cancelled();
      draw_position(input_size);
    }
    return drawn_;
  }

  int64_t most_at_once(int64_t most) const { return std::min(most, most_at_once_); }
  Chunk sized(Chunk chunk) {
    if (!chunk.empty()) most_at_once_ = elements_to_gather(chunk);
    return chunk;
  }

  const int64_t capacity_;
  Reservation reservation_;
  const SeekIndexPtr seek_index_;
  PositionBuffer positions_{reservation_};
  int64_t entered_ = 0;

 private:
  const int64_t memory_budget_;
  RandomKey key_;
  int64_t drawn_ = 0;
  int64_t most_at_once_ = 1;
};

// Over an input that can be read in any order, only positions are buffered.
class PositionShuffle : public Shuffle {
 public:
  PositionShuffle(const StreamContext& context, StreamPtr input, RandomAccess elements)
      : Shuffle(context, "Use method: permutation, which needs no buffer"),
        input_(std::move(input)),
        elements_(std::move(elements)) {
    const int64_t size = elements_.size;
    fill_positions(size);
    if (const auto draws = positions_.most_draws()) {
      context.warn(
          fmt::format("the memory budget lets a pass draw about {} of its {} elements. For more, use method: "
                      "permutation.",
                      format_count(*draws), format_count(size)));
    }
    // A run that resumes this one may find a cache empty, and then needs this seek point for an
    // ElementShuffle.
    if (seek_index_) seek_index_->move_last({size, {1}});
  }

  Chunk next(int64_t most) override {
    picks_.clear();
    while (std::ssize(picks_) < most_at_once(most) && !positions_.empty())
      picks_.push_back(draw_position(elements_.size));
    return picks_.empty() ? Chunk() : sized(elements_.fetch(picks_));
  }

 private:
  int64_t seek(int64_t position) override { return replay_draws(position, elements_.size); }

  StreamPtr input_;
  RandomAccess elements_;
  std::vector<int64_t> picks_;
};

class ElementShuffle : public Shuffle {
 public:
  ElementShuffle(const StreamContext& context, StreamPtr input)
      : Shuffle(context, "Lower buffer_size, shuffle before decoding"),
        run_(context.run()),
        input_(std::move(input)) {}

  Chunk next(int64_t most) override {
    most = most_at_once(most);
    pack_if_wasteful();
    if (!resumed_order_.empty()) restore_buffer(most);
    std::vector<Entry> picked;
    while (picker_.size() < most && fill(picker_.empty(), most) && !buffer_.empty()) {
      prefetch_from<Entry>(buffer_, input_ ? kEndless : 0);
      const size_t place = place_in(buffer_.size());
      if (!picker_.accepts(buffer_[place].held->chunk)) break;
      const Entry& entry = picked.emplace_back(remove(buffer_, place));
      picker_.add(entry.held->chunk, entry.row);
    }
    // Text is copied out, or the readers downstream would keep all the chunks alive that it came in.
    Chunk chunk = with_own_contents(picker_.take());
    for (const Entry& entry : picked) let_go(entry);
    return sized(std::move(chunk));
  }

  static model::MemoryUse memory(const model::StageView& view, double held) {
    constexpr double kChunkOverheadBytes = 512;  // a usual result of overhead_bytes()
    const model::StageView input = view.input();
    const double bytes = input.output.bytes;
    const double together = input.stage.chunk_elements;
    const double overhead = sizeof(Entry) + kChunkOverheadBytes / together;
    if (input.stage.role() == NodeRole::Cache && !input.stage.on_disk && !input.input().has_small_buffers())
      return {.kept = held * overhead};  // the values stay the cache's
    model::MemoryUse use{.kept = held * (bytes + overhead), .passing = view.chunk_bytes()};
    // Large rows whose shapes differ have a buffer each.
    if (together >= 2 && (bytes < kSmallestSharedBuffer || input.stage.fixed_bytes > bytes / 2)) {
      // The last of n elements stays for about ln(n) + 0.58 times as long as the average one.
      const double unpacked = std::log(together) + std::numbers::egamma - 1 + 0.5 / together;
      const double waste = std::min(unpacked, most_waste(use.kept, view.graph.memory_budget, use.kept));
      // A large row takes its chunk along to the reader's account.
      (bytes > RowPicker::kLargestCopiedRow ? use.of_others : use.ahead) =
          std::clamp(input.workload.longest_pass - held, 0.0, waste * held) * bytes;
    }
    return use;
  }

 private:
  struct Held {
    Chunk chunk;
    int64_t entry_bytes;
    int64_t left;  // elements that have not been drawn
  };
  struct Entry {
    std::list<Held>::iterator held;
    int64_t row = 0;
  };

  std::list<Held>::iterator hold(Chunk chunk) {
    const int64_t size = chunk.size;
    const int64_t overhead = overhead_bytes(chunk);
    const auto bytes =
        (static_cast<int64_t>(chunk.byte_size()) + overhead) / size + static_cast<int64_t>(sizeof(Entry));
    live_bytes_ += bytes * size;
    held_bytes_ += bytes * size;
    charge_.set(buffer_.capacity() * sizeof(Entry) + buffer_.size() * overhead / size);
    return held_.insert(held_.end(), {std::move(chunk), bytes, size});
  }

  void let_go(const Entry& entry) {
    live_bytes_ -= entry.held->entry_bytes;
    if (--entry.held->left > 0) return;
    held_bytes_ -= entry.held->entry_bytes * entry.held->chunk.size;
    held_.erase(entry.held);
  }

  int64_t seek(int64_t position) override {
    const auto known = seek_index_ ? seek_index_->at_or_before(kEndless) : std::nullopt;
    const bool ended = known && known->cursor.front() != 0;
    if (!known || (!ended && known->position < capacity_)) return 0;
    fill_positions(known->position);
    position =
        replay_draws(ended ? position : std::min(position, known->position - capacity_ + 1), known->position);

    resumed_order_ = positions_.take_all();
    std::vector<int64_t> held = resumed_order_;
    std::sort(held.begin(), held.end());
    Selection needed;
    for (const int64_t each : held) needed.add(each, each + 1);
    if (!ended || entered_ < known->position) needed.add(entered_, kEndless);
    input_->restrict_to(needed);
    // Each position is replaced by the index at which that element will arrive.
    for (int64_t& each : resumed_order_)
      each = std::lower_bound(held.begin(), held.end(), each) - held.begin();
    entered_ -= std::ssize(held);
    return position;
  }

  void restore_buffer(int64_t most) {
    fill(true, most);
    const std::vector<int64_t> order = std::exchange(resumed_order_, {});
    if (buffer_.size() < order.size()) return;  // the input is not deterministic
    std::vector<Entry> arrived(buffer_.begin(), buffer_.begin() + std::ssize(order));
    for (size_t place = 0; place < order.size(); ++place) std::swap(buffer_[place], arrived[order[place]]);
  }

  // Whether the buffer is full or the input has ended.
  bool fill(bool may_read, int64_t most) {
    while (std::ssize(buffer_) < capacity_ && input_) {
      if (!incoming_) {
        if (!may_read) return false;
        // A slice of a few elements would keep far more alive than it shows.
        const int64_t least = most_at_once(capacity_ / 8);
        Chunk chunk = input_->next(std::max({most, least, capacity_ - std::ssize(buffer_)}));
        entered_ += chunk.size;
        if (seek_index_) seek_index_->move_last({entered_, {chunk.empty() ? 1 : 0}});
        if (chunk.empty()) {
          input_.reset();
          break;
        }
        incoming_ = {hold(std::move(chunk))};
        reservation_.resize(live_bytes_);
      }
      buffer_.push_back(*incoming_);
      if (++incoming_->row == incoming_->held->chunk.size) incoming_.reset();
    }
    return true;
  }

  // It goes chunk by chunk, so that each is freed before the next is copied.
  void pack_if_wasteful() {
    const auto live = static_cast<double>(live_bytes_);
    const double waste =
        most_waste(live, static_cast<double>(run_.memory_budget), static_cast<double>(*run_.reserved_bytes));
    // The chunk that is coming in cannot be freed yet.
    const int64_t unavoidable =
        kGatheredBytes + (incoming_ ? incoming_->held->entry_bytes * incoming_->row : 0);
    if (!input_ || static_cast<double>(held_bytes_ - unavoidable) <= (1 + waste) * live) return;
    std::unordered_map<const Held*, std::vector<Entry*>> sparse;
    for (const Held& held : held_) {
      if ((!incoming_ || &held != &*incoming_->held) &&
          static_cast<double>(held.left) * (1 + waste / 2) < static_cast<double>(held.chunk.size))
        sparse[&held].reserve(held.left);
    }
    for (Entry& entry : buffer_) {
      if (const auto found = sparse.find(&*entry.held); found != sparse.end())
        found->second.push_back(&entry);
    }
    std::vector<Entry*> in_order;
    for (const Held& held : held_) {
      if (const auto found = sparse.find(&held); found != sparse.end())
        in_order.insert(in_order.end(), found->second.begin(), found->second.end());
    }
    for (auto first = in_order.begin(); first != in_order.end();) {
      throw_if_cancelled();
      for (auto entry = first; entry != in_order.end() && picker_.size() < most_at_once(kMaxChunkElements) &&
                               picker_.accepts((*entry)->held->chunk);
           ++entry)
        picker_.add((*entry)->held->chunk, (*entry)->row);
      const auto packed = hold(compacted(picker_.take()));
      for (int64_t row = 0; row < packed->chunk.size; ++row) let_go(std::exchange(**first++, {packed, row}));
    }
  }

  const RunContext& run_;
  StreamPtr input_;
  MemoryCharge charge_;
  std::list<Held> held_;  // oldest first
  std::vector<Entry> buffer_;
  std::vector<int64_t> resumed_order_;
  std::optional<Entry> incoming_;
  RowPicker picker_;
  int64_t live_bytes_ = 0;
  int64_t held_bytes_ = 0;  // with the drawn elements of chunks that are still held
};

// A buffer of windows that overlap holds far less of the file than its size suggests.
void warn_of_overlap(const NodeSetup& node, int64_t size, NodeFacts& facts) {
  const NodeSetup* source = &node.inputs.front()->effective();
  while (source->inputs.size() == 1 && source->descriptor->family() != NodeFamily::Group &&
         !source->is(NodeRole::Shuffle) && source->branch == nullptr)
    source = &source->inputs.front()->effective();
  const int64_t length = source->facts.source.window_length;
  const int64_t stride = source->facts.source.window_stride;
  constexpr int64_t kEnoughWindows = 1000;
  if (stride >= length || multiply_counts(size, stride) / length >= kEnoughWindows ||
      size >= facts.count.value_or(kEndless) / 2)
    return;
  facts.warnings.push_back(
      {.message = fmt::format("the windows of {} overlap, so a buffer of {} spans only {}, and a batch "
                              "repeats itself. Use buffer_size: all.",
                              source->id, format_count(size),
                              count_of(add_counts(multiply_counts(size - 1, stride), length), "value")),
       .parameter = "buffer_size",
       .code = "weak-shuffle"});
}

[[noreturn]] void refuse_to_permute(const NodeSetup& node) {
  fail_parameter("method",
                 fmt::format("a permutation reads its input in any order, which {} cannot be. Put it "
                             "straight after a source of uncompressed files, or use method: buffer.",
                             node.inputs.front()->effective().id));
}

void describe_shuffle(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  const int64_t class_run = std::exchange(facts.class_run, 0);
  facts.moved_by = node.id;
  const bool permutes = parameters.has("method") && parameters.text("method") == "permutation";
  if (!parameters.has("method")) facts.access = Access::Unknown;
  if (permutes) facts.access = Access::Random;
  if (parameters.need_item()) return;
  const auto size = parameters.optional_integer("buffer_size");
  if (size && permutes)
    fail_parameter("buffer_size", "a permutation is of the whole input. Use buffer_size: all.");
  if (!size && facts.count == kEndless)
    fail_parameter("buffer_size",
                   "it cannot hold all of an input that never ends. Shuffle before the repeat.");
  if (permutes && node.inputs.front()->facts.access == Access::Sequential) refuse_to_permute(node);
  if (size && *size < facts.count.value_or(kEndless) / 2 && class_run > 0 && *size < 10 * class_run) {
    facts.warnings.push_back(
        {.message = fmt::format(
             "the input is sorted by class, about {} at a time, so a buffer of {} mixes only a few classes. "
             "Use buffer_size: all, before decoding.",
             format_count(class_run), format_count(*size)),
         .parameter = "buffer_size",
         .code = "weak-shuffle"});
  }
  if (size) warn_of_overlap(node, *size, facts);
  if (parameters.boolean("reshuffle_each_epoch")) facts.varied_by = facts.reshuffled_by = node.id;
  facts.summary = size       ? "buffer of " + format_count(*size)
                  : permutes ? "all elements, no buffer"
                             : "all elements";
}

StreamPtr open_shuffle(const StreamContext& context) {
  const std::optional<int64_t> size = context.parameters().optional_integer("buffer_size");
  const std::optional<int64_t> count = context.node().inputs.front()->facts.count;
  // A pass that is resumed needs only the elements that it had not given.
  const SeekIndexPtr index = context.seek_index();
  const bool wants_all = (!size || (count && *size >= *count)) && !(index && index->at_or_before(kEndless));
  StreamPtr input = context.input({.pass = context.pass(), .wants_all_first = wants_all});
  const auto elements = input->random_access();
  if (context.parameters().text("method") == "permutation") {
    if (!elements) refuse_to_permute(context.node());
    return gathered(std::move(input),
                    elements->remapped(elements->size, Permutation(elements->size, key_of(context))));
  }
  if (elements) return std::make_unique<PositionShuffle>(context, std::move(input), *elements);
  return std::make_unique<ElementShuffle>(context, std::move(input));
}

model::MemoryUse shuffle_memory(const model::StageView& view) {
  const model::Output& input = view.input().output;
  const double held = std::min(view.stage.size, input.bounded_count);
  const model::Stage& before = view.input().stage;
  const bool waits_for_a_cache =
      before.role() == NodeRole::Cache && !before.on_disk && held >= input.bounded_count;
  if (!input.random_access && !waits_for_a_cache) return ElementShuffle::memory(view, held);
  return {.kept = held * sizeof(int64_t), .passing = view.chunk_bytes()};
}

}  // namespace

NodeDescriptor shuffle_node() {
  return {
      .type = "shuffle",
      .title = "Shuffle",
      .help =
          "Draws elements at random from a buffer. Straight after a folder or a cache it holds only "
          "their positions.",
      .parameters = {input_parameter(),
                     {.name = "buffer_size",
                      .type = ParameterType::Integer,
                      .help = "How many elements to draw from. all is a perfect shuffle.",
                      .words = {"all"},
                      .minimum = 1,
                      .starter = "all"},
                     {.name = "reshuffle_each_epoch",
                      .type = ParameterType::Boolean,
                      .help = "Take a new order for each epoch and each repeat.",
                      .default_value = "true"},
                     {.name = "method",
                      .type = ParameterType::Choice,
                      .help = "permutation computes each position, so billions take no memory and resume at "
                              "once. It needs buffer_size: all, and an input that can be read in any order.",
                      .default_value = "buffer",
                      .words = {"buffer", "permutation"}}},
      .traits = {NodeRole::Shuffle, ElementFlow::KeepsCount, Failures::MayBeOvertaken, Randomness::Seeded,
                 UserCode::None, InputAccess::Lost, InputMemory::HostOnly, reads_no_fields, shuffle_memory,
                 kNoFiles},
      .describe = describe_shuffle,
      .open = open_shuffle,
      .moves_positions = true};
}

}  // namespace headrace
