#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/group/stacking.h"
#include "nodes/order/even_steps.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/upstream.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/loading_stream.h"

namespace headrace {
namespace {

std::optional<Padding> padding_of(const Parameters& parameters) {
  return parameters.has("pad_value") ? std::optional(Padding(parameters)) : std::nullopt;
}

int64_t size_in_signature(const Parameters& parameters) {
  return parameters.boolean("drop_remainder") ? parameters.integer("batch_size") : kUnknownSize;
}

class BatchStream : public Stream {
 public:
  explicit BatchStream(const StreamContext& context)
      : size_(context.parameters().integer("batch_size")),
        drop_remainder_(context.parameters().boolean("drop_remainder")),
        regroups_(!context.run().names_samples),
        first_(context.resumed().first_output()),
        first_input_(context.resumed().first_input()),
        input_(with_files_loaded(context.input({context.pass(), size_}))),
        reservation_(context.node_context(), "one batch", "Lower batch_size"),
        stacker_(context.node_context(), size_in_signature(context.parameters()),
                 padding_of(context.parameters())) {
    evens_steps_ = even_out_steps(context, input_);
  }

  Selection restrict_to(const Selection& wanted) override {
    if (evens_steps_) {  // the last two batches may have been cut, so only a start is exact
      input_->restrict_to(Selection::from(input_of(wanted.first())));
      return Selection::from(wanted.first());
    }
    Selection elements;
    for (const Selection::Range& range : wanted.ranges())
      elements.add(input_of(range.begin), input_of(range.end));
    input_->restrict_to(elements);
    return wanted;
  }

  Chunk next(int64_t most) override {
    for (Chunk spoilt; spoilt_ > 0; spoilt_ -= spoilt.size) {
      spoilt = input_->next(spoilt_);
      if (spoilt.empty()) return {};
      throw_if_many_failed(spoilt);
    }
    int64_t bytes = 0;
    while (held_.size() < size_) {
      Chunk chunk = input_->next(multiply_counts(most, size_) - held_.size());
      if (chunk.failed()) {  // the failure replaces its whole batch, so later batches keep their places
        spoilt_ = size_ - std::exchange(held_, {}).size() - 1;
        return chunk;
      }
      if (chunk.empty())
        return held_.empty() || drop_remainder_ ? Chunk() : stacker_.stack(held_, held_.size());
      bytes +=
          static_cast<int64_t>(chunk.byte_size()) / chunk.size * std::min(chunk.size, size_ - held_.size());
      if (bytes > reservation_.bytes()) reservation_.resize(bytes);
      held_.push(std::move(chunk));
    }
    const auto& columns = held_.front().columns;
    const bool dense =
        std::all_of(columns.begin(), columns.end(), [](const Column& column) { return column.is_dense(); });
    const int64_t whole = std::min(most, held_.front_size() / size_);
    return regroups_ && dense && whole > 0 ? regroup(whole) : stacker_.stack(held_, size_);
  }

 private:
  int64_t input_of(int64_t batch) const {
    if (batch == kEndless) return batch;
    return add_counts(first_input_, multiply_counts(std::max<int64_t>(batch - first_, 0), size_));
  }

  // Whole batches within one dense chunk need only a new shape.
  Chunk regroup(int64_t batches) {
    const Chunk elements = held_.take(batches * size_);
    Chunk result{stacker_.signature_for(elements), batches};
    for (const Column& column : elements.columns) {
      Shape shape = column.dense().shape();
      shape[0] = size_;
      result.columns.emplace_back(column.dense().reshaped(shape.with_leading(batches)));
    }
    result.origins.append(elements.origins, 0, batches, size_);
    return result;
  }

  int64_t size_;
  bool drop_remainder_;
  bool regroups_;
  int64_t first_;  // the position of the first batch of this size
  int64_t first_input_;
  bool evens_steps_ = false;
  StreamPtr input_;
  Reservation reservation_;
  Stacker stacker_;
  ChunkQueue held_;
  int64_t spoilt_ = 0;
};

// A `?` in a type need not vary, as many sets of images have one size, so only real elements can tell.
void warn_if_sizes_vary(const NodeSetup& input, int64_t batch_size, NodeFacts& facts) {
  constexpr int64_t kMostElements = 32;
  constexpr double kMostSeconds = 0.3;
  const auto is_fixed = [](const Field& field) { return field.type.shape.is_known(); };
  if (batch_size == 1 || std::ranges::all_of(*facts.signature, is_fixed) || depends_on_item(input) ||
      depends_on_python(input))
    return;
  Chunk first;  // of its batch
  int64_t seen = 0;
  const auto compare = [&](const Chunk& element) {
    if (seen++ % batch_size == 0) first = element;
    for (size_t field = 0; field < std::min(first.columns.size(), element.columns.size()); ++field) {
      const TensorType one = first.columns[field].row(0).type();
      const TensorType other = element.columns[field].row(0).type();
      if (one.shape == other.shape) continue;
      facts.warnings.push_back(
          {.message = fmt::format("{} varies in size ({}, then {}), so it cannot be stacked. Resize it in a "
                                  "map first, or use padded_batch.",
                                  (*element.signature)[field].name, to_string(one), to_string(other)),
           .code = "sizes-vary"});
      return true;
    }
    return seen == kMostElements;
  };
  try {
    within_seconds(kMostSeconds, [&] { show_first_elements(input, compare); });
  } catch (const Error&) {  // the run reports it when it gets there
  }
}

void describe_batch(const NodeSetup& node, NodeFacts& facts) {
  facts.class_run = 0;
  const NodeSetup* shard = std::exchange(facts.uneven_shard, nullptr);
  if (node.parameters.need_item()) {
    facts.signature.reset();
    facts.count.reset();
    return;
  }
  const int64_t size = node.parameters.integer("batch_size");
  const bool drop_remainder = node.parameters.boolean("drop_remainder");
  if (facts.signature) {
    if (const auto padding = padding_of(node.parameters)) {
      padding->check(*facts.signature);
    } else {
      warn_if_sizes_vary(*node.inputs.front(), size, facts);
    }
    facts.signature = batched_signature(*facts.signature, size_in_signature(node.parameters));
  }
  if (shard != nullptr && facts.count == shard->facts.count)
    facts.count = share_that_sets_steps(*shard, drop_remainder);
  if (drop_remainder && facts.count > 0 && facts.count < size) {
    facts.warnings.push_back(
        {.message = fmt::format("its input has only {}, so drop_remainder leaves no batch. Lower batch_size.",
                                count_of(*facts.count, "element")),
         .parameter = "batch_size",
         .code = "too-few-elements"});
  }
  if (facts.count && facts.count != kEndless)
    facts.count = *facts.count / size + (!drop_remainder && *facts.count % size != 0 ? 1 : 0);
  facts.summary = format_count(size) + " at a time";
}

}  // namespace

NodeDescriptor batch_node() {
  return {.type = "batch",
          .title = "Batch",
          .help = "Stacks consecutive elements along a new first axis. Their shapes must agree.",
          .parameters = {input_parameter(),
                         {.name = "batch_size",
                          .type = ParameterType::Integer,
                          .help = "Elements in each batch.",
                          .minimum = 1,
                          .maximum = 1e12,
                          .starter = "32"},
                         drop_remainder_parameter()},
          .traits = {NodeRole::Batch, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOrGpu, reads_no_fields, batch_memory,
                     kNoFiles},
          .describe = describe_batch,
          .open = open_stream<BatchStream>};
}

NodeDescriptor padded_batch_node() {
  NodeDescriptor node = batch_node();
  node.type = "padded_batch";
  node.title = "Padded batch";
  node.help = "Stacks consecutive elements, and pads each at its end to the largest size in the batch.";
  node.traits.input_memory = InputMemory::HostOnly;
  node.parameters.push_back(pad_value_parameter());
  return node;
}

}  // namespace headrace
