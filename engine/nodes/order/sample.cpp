#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/field_scan.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/storage/footprint.h"
#include "runtime/storage/pass_store.h"

namespace headrace {
namespace {

// How likely each position of the input is.
class Chances {
 public:
  explicit Chances(const Parameters& parameters)
      : balances_(parameters.has("balance")), field_(parameters.text(parameter())) {}

  void add(const Chunk& chunk) {
    const Column& column = chunk.columns[field_named_by(parameter(), *chunk.signature, field_)];
    if (balances_) {
      for (const uint64_t hash : hashes_of(column, {})) totals_.push_back(number_of(hash));
    } else {
      for (int64_t row = 0; row < chunk.size; ++row) totals_.push_back(weight_in(chunk, column, row));
    }
    charge_.set(totals_.capacity() * sizeof(double));
  }

  void finish() {
    double total = 0;
    for (double& each : totals_) each = total += balances_ ? 1 / counts_[static_cast<size_t>(each)] : each;
    if (!totals_.empty() && !(total > 0 && std::isfinite(total)))
      fail_parameter("weight", fmt::format("the weights add up to {}, so nothing can be drawn.", total),
                     ProblemKind::Data);
    if (totals_.empty()) return;
    shift_ = kRandomBits - static_cast<int>(std::bit_width(totals_.size() / 8));
    guide_.reserve((size_t{1} << (kRandomBits - shift_)) + 1);
    size_t position = 0;
    for (uint64_t bits = 0; bits <= uint64_t{1} << kRandomBits; bits += uint64_t{1} << shift_) {
      while (position < totals_.size() && totals_[position] <= place_of(bits)) ++position;
      guide_.push_back(static_cast<int64_t>(position));
    }
    charge_.set((totals_.capacity() + guide_.capacity()) * sizeof(double));
  }

  int64_t size() const { return std::ssize(totals_); }
  int64_t draw(RandomKey key, int64_t number) const {
    const auto bits_after = [&](uint64_t ahead) {
      return key.below(uint64_t{1} << kRandomBits, number + ahead);
    };
    // Later draws' entries are rarely in the CPU's cache.
    __builtin_prefetch(&guide_[bits_after(16) >> shift_]);
    __builtin_prefetch(totals_.data() + guide_[bits_after(8) >> shift_]);
    const uint64_t bits = bits_after(0);
    const auto first = totals_.begin();
    const int64_t* bounds = &guide_[bits >> shift_];
    return std::min(std::upper_bound(first + bounds[0], first + bounds[1], place_of(bits)) - first,
                    size() - 1);
  }

 private:
  static constexpr int kRandomBits = 52;

  double place_of(uint64_t bits) const { return static_cast<double>(bits) * 0x1p-52 * totals_.back(); }
  const char* parameter() const { return balances_ ? "balance" : "weight"; }

  double number_of(uint64_t hash) {
    const auto [entry, is_new] = numbers_.try_emplace(hash, counts_.size());
    if (is_new) counts_.push_back(0);
    ++counts_[entry->second];
    return static_cast<double>(entry->second);
  }

  double weight_in(const Chunk& chunk, const Column& column, int64_t row) const {
    const auto number_in = [](const Tensor& values, int64_t rows, int64_t index) {
      return values.count() == rows && values.dtype() != DType::Bytes ? number_at(values, index) : NAN;
    };
    const double weight =
        column.is_dense() ? number_in(column.dense(), chunk.size, row) : number_in(column.row(row), 1, 0);
    if (!(weight >= 0 && std::isfinite(weight)))
      fail_parameter("weight",
                     fmt::format("{}: {} must be one number from 0 up, but it is {}.",
                                 chunk.origins.name(row), field_, weight),
                     ProblemKind::Data);
    return weight;
  }

  bool balances_;
  std::string field_;
  std::vector<double> totals_;  // running; until finish(), each weight or the number of each value
  // The first position for each value of a draw's top bits, which spares a search most of its cache misses.
  std::vector<int64_t> guide_;
  int shift_ = 0;
  std::unordered_map<uint64_t, size_t> numbers_;
  std::vector<double> counts_;  // by number
  MemoryCharge charge_;
};

std::shared_ptr<Chances> scanned_chances(const StreamContext& context) {
  const bool stays = !context.pass().item && context.node().inputs.front()->facts.moved_by.empty();
  const auto scan = [&] {
    auto chances = std::make_shared<Chances>(context.parameters());
    scan_input(context, stays ? context.pass().frozen() : context.pass(),
               [&](const Chunk& chunk) { chances->add(chunk); });
    chances->finish();
    return chances;
  };
  return stays ? context.node().state->get<Chances>("", scan) : scan();
}

// Each draw is worked out from its own number, so a shard makes only its own, and a run resumes at once.
StreamPtr open_sample(const StreamContext& context) {
  const Parameters& parameters = context.parameters();
  const bool is_weighted = parameters.has("weight") || parameters.has("balance");
  const auto reservation =
      std::make_shared<Reservation>(context.node_context(), "its input", "Sample before decoding");
  std::shared_ptr<Chances> chances;
  StreamPtr input = context.input();
  std::optional<RandomAccess> elements = input->random_access();
  if (!elements) {
    if (is_weighted && !context.as_positions()) chances = std::make_shared<Chances>(parameters);
    const auto held = std::make_shared<StoredChunks>();
    read_all(*input, *context.node().inputs.front(), [&](const Chunk& chunk) {
      if (chances) chances->add(chunk);
      reservation->resize(reservation->bytes() + static_cast<int64_t>(chunk.byte_size()) +
                          overhead_bytes(chunk));
      held->append(chunk);
    });
    if (chances) chances->finish();
    input = StoredChunks::open(held);
    elements = input->random_access();
    if (!elements)
      fail("its input's elements differ in their fields or types, so they cannot be drawn together.");
  }
  if (is_weighted && !chances) chances = scanned_chances(context);
  const int64_t size = elements->size;
  if (chances && chances->size() != size)
    fail_as("data-changed", "its input has changed its length since it was weighed.");
  const auto draw = [chances, size, reservation, key = context.key(context.pass())](int64_t number) {
    return chances ? chances->draw(key, number) : static_cast<int64_t>(key.below(size, number));
  };
  return gathered(
      std::move(input),
      elements->remapped(size == 0 ? 0 : parameters.optional_integer("count").value_or(size), draw));
}

void describe_sample(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  if (facts.count == kEndless)
    fail("it cannot draw from an input that never ends. Sample before the repeat.");
  facts.varied_by = facts.moved_by = facts.reshuffled_by = node.id;
  facts.class_run = 0;
  facts.access = Access::Unknown;
  if (parameters.need_item()) return facts.count.reset();
  if (parameters.has("weight") && parameters.has("balance"))
    fail_parameter("balance", "give weight or balance, but not both.");
  facts.summary = "with replacement";
  for (const char* parameter : {"weight", "balance"}) {
    if (!parameters.has(parameter)) continue;
    facts.summary = fmt::format("{}: {}", parameter, parameters.text(parameter));
    // The items that are skipped would have a position, but no weight.
    if (facts.dataset != nullptr && skips_errors(*facts.dataset)) facts.dataset = nullptr;
    if (!facts.signature) continue;
    const TensorType type =
        (*facts.signature)[field_named_by(parameter, *facts.signature, parameters.text(parameter))].type;
    if (parameters.has("weight") && (type.dtype == DType::Bytes || type.shape.rank() > 0))
      fail_parameter("weight", fmt::format("a weight is one number, but {} is {}.", parameters.text("weight"),
                                           to_string(type)));
  }
  if (!parameters.has("count") || facts.count == 0) return;
  facts.count = parameters.integer("count");
  facts.may_fall_short = facts.dataset != nullptr && skips_errors(*facts.dataset);
}

model::MemoryUse sample_memory(const model::StageView& view) {
  const model::Output& input = view.input().output;
  constexpr double kGuideBytes = 1.5;  // an entry for every four to eight elements
  return {
      .kept = input.bounded_count * (sizeof(double) + kGuideBytes + (input.random_access ? 0 : input.bytes)),
      .passing = view.chunk_bytes()};
}

FieldNames fields_read_by_sample(const NodeSetup& node, const FieldSet& /*unread*/) {
  return fields_in_parameters(node, {"weight", "balance"});
}

}  // namespace

NodeDescriptor sample_node() {
  return {.type = "sample",
          .title = "Sample",
          .help =
              "Draws elements with replacement, anew each epoch and the same on all ranks. Put it before the "
              "shard, and before decoding.",
          .parameters = {input_parameter(),
                         {.name = "weight",
                          .help = "The field that says how likely each element is.",
                          .when_absent = "all alike"},
                         {.name = "balance",
                          .help = "A field, such as the label, whose values are to be equally likely.",
                          .when_absent = "none"},
                         {.name = "count",
                          .type = ParameterType::Integer,
                          .help = "How many to draw in each pass.",
                          .when_absent = "as many as the input has",
                          .minimum = 0}},
          .traits = {NodeRole::Shuffle, ElementFlow::ChangesCount, Failures::MayBeOvertaken,
                     Randomness::Seeded, UserCode::None, InputAccess::Lost, InputMemory::HostOnly,
                     fields_read_by_sample, sample_memory, kNoFiles},
          .describe = describe_sample,
          .open = open_sample,
          .moves_positions = true};
}

}  // namespace headrace
