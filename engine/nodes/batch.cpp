#include <algorithm>

#include "core/text.h"
#include "nodes/common.h"
#include "runtime/chunk_queue.h"
#include "runtime/loading_stream.h"

namespace headrace {
namespace {

SignaturePtr batched_signature(const Signature& element, int64_t leading) {
  Signature batched = element;
  for (Field& field : batched) {
    if (field.type.shape.rank() >= kMaxElementRank)
      fail("a batch of {} has too many axes: the limit is {}.", field.name, kMaxElementRank);
    field.type.shape = field.type.shape.with_leading(leading);
  }
  return make_signature(std::move(batched));
}

// Throws Error unless every element has the first one's fields, types and shapes.
void check_stackable(const std::vector<Chunk>& pieces) {
  const Chunk& first = pieces.front();
  int64_t element = 0;
  for (const Chunk& piece : pieces) {
    if (piece.signature != first.signature &&
        field_names(*piece.signature) != field_names(*first.signature)) {
      fail("cannot stack element 0, which is {}, with element {}, which is {}.", to_string(*first.signature),
           element, to_string(*piece.signature));
    }
    for (size_t field = 0; field < first.columns.size(); ++field) {
      const TensorType expected = first.columns[field].row(0).type();
      const Column& column = piece.columns[field];
      for (int64_t row = 0; row < (column.is_dense() ? 1 : piece.size); ++row) {
        const TensorType found = column.row(row).type();
        if (found == expected) continue;
        const std::string origin = piece.origins.name(row);
        fail("cannot stack {}: element 0 is {}, element {} is {}{}. Resize, crop or pad it in a map first.",
             (*first.signature)[field].name, to_string(expected), element + row, to_string(found),
             origin.empty() ? "" : " (" + origin + ')');
      }
    }
    element += piece.size;
  }
}

// A view where the elements already lie side by side, as a map leaves them; otherwise a copy.
Tensor stack_field(const std::vector<Chunk>& pieces, size_t field, int64_t count) {
  const Tensor first = pieces.front().columns[field].row(0);
  const Shape shape = first.shape().with_leading(count).with_leading(1);
  bool side_by_side = true;
  const std::byte* end = first.data();
  for (const Chunk& piece : pieces) {
    for (const Tensor& part : piece.columns[field].tensors()) {
      side_by_side = side_by_side && part.owner() == first.owner() && part.data() == end;
      end = part.data() + part.byte_size();
    }
  }
  if (side_by_side) return {first.dtype(), shape, first.owner(), first.data()};

  Tensor stacked = Tensor::empty(first.dtype(), shape);
  std::byte* out = stacked.data();
  for (const Chunk& piece : pieces) {
    for (const Tensor& part : piece.columns[field].tensors()) {
      throw_if_cancelled();
      copy_values(part.dtype(), part.data(), out, part.byte_size());
      out += part.byte_size();
    }
  }
  return stacked;
}

class BatchStream : public Stream {
 public:
  explicit BatchStream(const Opening& opening)
      : size_(opening.parameters().integer("batch_size")),
        drop_remainder_(opening.parameters().boolean("drop_remainder")),
        input_(with_files_loaded(opening.input({opening.pass(), size_}))),
        reservation_(opening.context(), "one batch", "Lower batch_size") {}

  Chunk next(int64_t most) override {
    int64_t bytes = 0;
    while (held_.size() < size_) {
      Chunk chunk = input_->next(multiply_counts(most, size_) - held_.size());
      if (chunk.failed()) return chunk;
      if (chunk.empty()) return held_.empty() || drop_remainder_ ? Chunk() : stack(held_.size());
      bytes +=
          static_cast<int64_t>(chunk.byte_size()) / chunk.size * std::min(chunk.size, size_ - held_.size());
      if (bytes > reservation_.bytes()) reservation_.resize(bytes);
      held_.push(std::move(chunk));
    }
    const auto& columns = held_.front().columns;
    const bool dense =
        std::all_of(columns.begin(), columns.end(), [](const Column& column) { return column.is_dense(); });
    const int64_t whole = std::min(most, held_.front_size() / size_);
    return dense && whole > 0 ? regroup(whole) : stack(size_);
  }

 private:
  // Whole batches within one dense chunk need only a new shape.
  Chunk regroup(int64_t batches) {
    const Chunk elements = held_.take(batches * size_);
    Chunk result{signature_for(elements), batches};
    for (const Column& column : elements.columns) {
      Shape shape = column.dense().shape();
      shape[0] = size_;
      result.columns.emplace_back(column.dense().reshaped(shape.with_leading(batches)));
    }
    result.origins.append(elements.origins, 0, batches, size_);
    return result;
  }

  Chunk stack(int64_t count) {
    std::vector<Chunk> pieces;
    for (int64_t left = count; left > 0; left -= pieces.back().size) pieces.push_back(held_.take(left));
    try {
      check_stackable(pieces);
    } catch (const Error& error) {
      return Chunk::failure(error.problem);
    }
    Chunk result{signature_for(pieces.front()), 1};
    for (size_t field = 0; field < result.signature->size(); ++field)
      result.columns.emplace_back(stack_field(pieces, field, count));
    result.origins.append(pieces.front().origins, 0, 1);
    return result;
  }

  const SignaturePtr& signature_for(const Chunk& elements) {
    if (std::exchange(element_signature_, elements.signature) != elements.signature) {
      signature_ = batched_signature(*elements.signature, drop_remainder_ ? size_ : kUnknownSize);
    }
    return signature_;
  }

  int64_t size_;
  bool drop_remainder_;
  StreamPtr input_;
  Reservation reservation_;
  ChunkQueue held_;
  SignaturePtr element_signature_;
  SignaturePtr signature_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  facts.class_run = 0;
  if (node.parameters.need_item()) {
    facts.signature.reset();
    facts.count.reset();
    return;
  }
  const int64_t size = node.parameters.integer("batch_size");
  const bool drop_remainder = node.parameters.boolean("drop_remainder");
  if (facts.signature)
    facts.signature = batched_signature(*facts.signature, drop_remainder ? size : kUnknownSize);
  if (facts.count && facts.count != kEndless)
    facts.count = *facts.count / size + (!drop_remainder && *facts.count % size != 0 ? 1 : 0);
  facts.summary = format_count(size) + " at a time";
}

}  // namespace

NodeDescriptor batch_node() {
  return {.type = "batch",
          .title = "Batch",
          .family = NodeFamily::Group,
          .help = "Stacks consecutive elements along a new first axis. Their shapes must agree.",
          .parameters = {input_parameter(),
                         {.name = "batch_size",
                          .type = ParameterType::Integer,
                          .help = "Elements in each batch.",
                          .minimum = 1,
                          .maximum = 1e12,
                          .starter = "32"},
                         {.name = "drop_remainder",
                          .type = ParameterType::Boolean,
                          .help = "Leave out a last batch that is not full.",
                          .default_value = "false"}},
          .describe = describe,
          .open = open_stream<BatchStream>};
}

}  // namespace headrace
