#include "core/text.h"
#include "nodes/common.h"
#include "runtime/footprint.h"
#include "runtime/row_picker.h"

namespace headrace {
namespace {

constexpr int64_t kChunkBytes = 1 << 20;

// Both kinds of shuffle fill a buffer, draw a place in it, hand over what is there and move the last entry
// into the gap, so they give the same order.
class Shuffle : public Stream {
 protected:
  explicit Shuffle(const Opening& opening)
      : capacity_(opening.parameters().optional_integer("buffer_size").value_or(kEndless)),
        reservation_(opening.context(), "the shuffle buffer", "Lower buffer_size, shuffle before decoding"),
        key_(opening.key(opening.parameters().boolean("reshuffle_each_epoch") ? opening.pass()
                                                                              : opening.pass().frozen())) {}

  size_t place_in(size_t size) const { return key_.below(size, drawn_); }

  template <typename Entry>
  Entry remove(std::vector<Entry>& buffer, size_t place) {
    ++drawn_;
    std::swap(buffer[place], buffer.back());
    Entry entry = std::move(buffer.back());
    buffer.pop_back();
    return entry;
  }

  // Gathering copies, so a chunk is kept small enough to stay in the CPU's cache.
  int64_t most_at_once(int64_t most) const { return std::min(most, most_at_once_); }
  Chunk sized(Chunk chunk) {
    if (!chunk.empty())
      most_at_once_ = 1 + kChunkBytes * chunk.size / static_cast<int64_t>(chunk.byte_size() + 1);
    return chunk;
  }

  const int64_t capacity_;
  Reservation reservation_;
  MemoryCharge charge_;

 private:
  RandomKey key_;
  int64_t drawn_ = 0;
  int64_t most_at_once_ = 1;
};

// Over an input that can be read in any order, only positions are buffered.
class PositionShuffle : public Shuffle {
 public:
  PositionShuffle(const Opening& opening, StreamPtr input, int64_t size)
      : Shuffle(opening), input_(std::move(input)), size_(size) {
    entered_ = std::min(capacity_, size);
    reservation_.resize(std::min(entered_, kEndless / 64) * int64_t{sizeof(int64_t)});
    charge_.set(entered_ * sizeof(int64_t));
    buffer_.reserve(entered_);
    while (std::ssize(buffer_) < entered_) {
      if (buffer_.size() % (1 << 20) == 0) throw_if_cancelled();
      buffer_.push_back(std::ssize(buffer_));
    }
  }

  Chunk next(int64_t most) override {
    picks_.clear();
    while (std::ssize(picks_) < most_at_once(most) && !buffer_.empty()) {
      picks_.push_back(remove(buffer_, place_in(buffer_.size())));
      if (entered_ < size_) buffer_.push_back(entered_++);
    }
    return picks_.empty() ? Chunk() : sized(input_->fetch(picks_));
  }

 private:
  StreamPtr input_;
  int64_t size_;
  int64_t entered_;
  std::vector<int64_t> buffer_;
  std::vector<int64_t> picks_;
};

class ElementShuffle : public Shuffle {
 public:
  ElementShuffle(const Opening& opening, StreamPtr input) : Shuffle(opening), input_(std::move(input)) {}

  Chunk next(int64_t most) override {
    most = most_at_once(most);
    if (entered_since_packing_ > 2 * std::ssize(buffer_)) pack();
    std::vector<Entry> picked;  // keeps their chunks alive
    while (picker_.size() < most && fill(picker_.empty(), most) && !buffer_.empty()) {
      const size_t place = place_in(buffer_.size());
      if (!picker_.accepts(buffer_[place].held->chunk)) break;
      const Entry& entry = picked.emplace_back(remove(buffer_, place));
      picker_.add(entry.held->chunk, entry.row);
      bytes_ -= entry.held->entry_bytes;
    }
    return sized(picker_.take());
  }

 private:
  struct Held {
    Chunk chunk;
    int64_t entry_bytes;
  };
  struct Entry {
    std::shared_ptr<const Held> held;
    int64_t row = 0;
  };

  static std::shared_ptr<const Held> hold(Chunk chunk) {
    const auto bytes = (static_cast<int64_t>(chunk.byte_size()) + overhead_bytes(chunk)) / chunk.size +
                       static_cast<int64_t>(sizeof(Entry));
    return std::make_shared<const Held>(Held{std::move(chunk), bytes});
  }

  // Whether the buffer is full or the input has ended.
  bool fill(bool may_read, int64_t most) {
    while (std::ssize(buffer_) < capacity_ && input_) {
      if (!incoming_.held) {
        if (!may_read) return false;
        Chunk chunk = input_->next(std::max(most, capacity_ - std::ssize(buffer_)));
        if (chunk.empty()) {
          input_.reset();
          break;
        }
        incoming_ = {hold(std::move(chunk))};
        reservation_.resize(bytes_ + incoming_.held->entry_bytes * incoming_.held->chunk.size);
        charge_.set(buffer_.capacity() * sizeof(Entry) +
                    buffer_.size() * overhead_bytes(incoming_.held->chunk) / incoming_.held->chunk.size);
      }
      buffer_.push_back(incoming_);
      bytes_ += incoming_.held->entry_bytes;
      if (incoming_.held->chunk.size > 1) ++entered_since_packing_;
      if (++incoming_.row == incoming_.held->chunk.size) incoming_ = {};
    }
    return true;
  }

  // One straggler keeps its whole chunk alive, so now and then the buffer's elements are copied together.
  void pack() {
    entered_since_packing_ = 0;
    if (!input_) return;
    std::vector<Entry*> moved;
    const auto flush = [&] {
      if (moved.empty()) return;
      throw_if_cancelled();
      const auto held = hold(picker_.take());
      for (int64_t row = 0; row < held->chunk.size; ++row) {
        bytes_ += held->entry_bytes - moved[row]->held->entry_bytes;
        *moved[row] = {held, row};
      }
      moved.clear();
    };
    for (Entry& entry : buffer_) {
      if (entry.held->chunk.size == 1) continue;
      if (!picker_.accepts(entry.held->chunk) || picker_.size() == most_at_once(kMaxChunkElements)) flush();
      picker_.add(entry.held->chunk, entry.row);
      moved.push_back(&entry);
    }
    flush();
  }

  StreamPtr input_;
  std::vector<Entry> buffer_;
  Entry incoming_;
  RowPicker picker_;
  int64_t bytes_ = 0;
  int64_t entered_since_packing_ = 0;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  const int64_t class_run = std::exchange(facts.class_run, 0);
  if (parameters.need_item()) return;
  const auto size = parameters.optional_integer("buffer_size");
  if (!size && facts.count == kEndless)
    fail_parameter("buffer_size",
                   "it cannot hold all of an input that never ends. Shuffle before the repeat.");
  if (size && facts.count && *size < *facts.count / 2 && class_run > 0 && *size < 10 * class_run) {
    facts.warnings.push_back(
        {.message = fmt::format(
             "the input is sorted by class, about {} at a time, so a buffer of {} mixes only a few classes. "
             "Use buffer_size: all, before decoding.",
             format_count(class_run), format_count(*size)),
         .parameter = "buffer_size"});
  }
  if (parameters.boolean("reshuffle_each_epoch")) facts.varied_by = node.id;
  facts.summary = size ? "buffer of " + format_count(*size) : "all elements";
}

StreamPtr open(const Opening& opening) {
  StreamPtr input = opening.input();
  if (const auto size = input->addressable_size())
    return std::make_unique<PositionShuffle>(opening, std::move(input), *size);
  return std::make_unique<ElementShuffle>(opening, std::move(input));
}

}  // namespace

NodeDescriptor shuffle_node() {
  return {.type = "shuffle",
          .title = "Shuffle",
          .family = NodeFamily::Order,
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
                          .default_value = "true"}},
          .describe = describe,
          .open = open};
}

}  // namespace headrace
