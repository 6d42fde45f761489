#include "nodes/group/stacking.h"

#include <algorithm>
#include <cstring>

#include "core/work.h"
#include "formats/typed_fields.h"
#include "kernels/numeric/strided_copy.h"
#include "nodes/common/common.h"
#include "nodes/common/gpu.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

// The origins of one batch. The batch itself has the name of its first element.
class SampleNames : public RecordNames {
 public:
  explicit SampleNames(const std::vector<Chunk>& pieces) : name_(pieces.front().origins.name(0)) {
    for (const Chunk& piece : pieces) {
      for (int64_t row = 0; row < piece.size; ++row)
        std::ranges::move(piece.origins.samples(row), std::back_inserter(samples_));
    }
  }

  std::string name(int64_t /*record*/) const override { return name_; }
  std::vector<std::string> samples(int64_t /*record*/) const override { return samples_; }

 private:
  std::string name_;
  std::vector<std::string> samples_;
};

void check_same_fields(const std::vector<Chunk>& pieces) {
  const Chunk& first = pieces.front();
  int64_t element = 0;
  for (const Chunk& piece : pieces) {
    if (piece.signature != first.signature &&
        field_names(*piece.signature) != field_names(*first.signature)) {
      fail("cannot stack element 0, which is {}, with element {}, which is {}.", to_string(*first.signature),
           element, to_string(*piece.signature));
    }
    element += piece.size;
  }
}

int64_t longest_row(const Column& ragged) {
  const std::span<const int64_t> offsets = ragged.offsets();
  int64_t longest = 0;
  for (int64_t row = 1, rows = ragged.size(); row < rows; ++row) {
    if (offsets[row + 1] - offsets[row] > offsets[longest + 1] - offsets[longest]) longest = row;
  }
  return longest;
}

// The shape that holds every element, or nothing if they all have the same. Throws Error if they do not fit
// together.
std::optional<Shape> padded_shape(const std::vector<Chunk>& pieces, size_t field, bool may_pad) {
  const TensorType expected = pieces.front().columns[field].row(0).type();
  std::optional<Shape> largest;
  int64_t element = 0;
  for (const Chunk& piece : pieces) {
    const Column& column = piece.columns[field];
    if (column.is_dense() && column.dense().dtype() == expected.dtype &&
        std::equal(expected.shape.begin(), expected.shape.end(), column.dense().shape().begin() + 1,
                   column.dense().shape().end())) {
      element += piece.size;
      continue;
    }
    // Of ragged elements, the longest stands for the others.
    const bool by_longest = column.is_ragged() && may_pad;
    const int64_t first = by_longest ? longest_row(column) : 0;
    if (by_longest && !largest && column.values().count() != expected.shape.count() * piece.size)
      largest = expected.shape;
    for (int64_t row = first; row < (column.is_dense() || by_longest ? first + 1 : piece.size); ++row) {
      const TensorType found = column.row(row).type();
      if (found == expected) continue;
      const bool only_sizes_differ =
          found.dtype == expected.dtype && found.shape.rank() == expected.shape.rank();
      if (!may_pad || !only_sizes_differ) {
        const std::string origin = piece.origins.name(row);
        fail("cannot stack {}: element 0 is {}, element {} is {}{}. {}", (*piece.signature)[field].name,
             to_string(expected), element + row, to_string(found), origin.empty() ? "" : " (" + origin + ')',
             only_sizes_differ ? "Resize it in a map first, or use padded_batch."
                               : "Make them alike in a map first.");
      }
      if (!largest) largest = expected.shape;
      for (int axis = 0; axis < found.shape.rank(); ++axis)
        (*largest)[axis] = std::max((*largest)[axis], found.shape[axis]);
    }
    element += piece.size;
  }
  return largest;
}

bool may_refer(const Column& column) {
  return std::ranges::any_of(column.tensors(),
                             [](const Tensor& tensor) { return tensor.owner() && tensor.owner()->contents; });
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
  if (Tensor stacked = stack_on_gpu(pieces, field, shape); stacked.defined()) return stacked;

  Tensor stacked = unfilled(first.dtype(), shape.count()).reshaped(shape);
  std::byte* out = stacked.data();
  for (const Chunk& piece : pieces) {
    for (const Tensor& part : piece.columns[field].tensors()) {
      throw_if_cancelled();
      std::memcpy(out, part.data(), part.byte_size());
      out += part.byte_size();
    }
  }
  if (std::ranges::any_of(pieces, [&](const Chunk& piece) { return may_refer(piece.columns[field]); }))
    stacked.keep_contents();
  return stacked;
}

Tensor pad_field(const std::vector<Chunk>& pieces, size_t field, int64_t count, const Shape& shape,
                 const Tensor& filler) {
  const Tensor stacked = Tensor::empty(filler.dtype(), shape.with_leading(count));
  numeric::fill(filler.dtype(), filler.data(), stacked.data(), stacked.count());
  const numeric::Strides strides = numeric::contiguous_strides(shape);
  const size_t row_bytes = stacked.row_bytes();
  std::byte* out = stacked.data();
  for (const Chunk& piece : pieces) {
    throw_if_cancelled();
    const Column& column = piece.columns[field];
    if (column.is_ragged() && column.values().shape().without_leading() == shape.without_leading()) {
      const std::span<const int64_t> offsets = column.offsets();
      const size_t width = column.values().row_bytes();
      for (int64_t row = 0; row < piece.size; ++row, out += row_bytes) {
        std::memcpy(out, column.values().data() + (offsets[row] - offsets[0]) * width,
                    (offsets[row + 1] - offsets[row]) * width);
      }
      continue;
    }
    for (int64_t row = 0; row < piece.size; ++row, out += row_bytes) {
      const Tensor value = column.row(row);
      numeric::StridedCopy(value.dtype(), value.shape(), numeric::contiguous_strides(value.shape()), strides)(
          value.data(), out);
    }
  }
  stacked.keep_contents();
  return stacked.reshaped(stacked.shape().with_leading(1));
}

}  // namespace

ParameterSpec drop_remainder_parameter() {
  return {.name = "drop_remainder",
          .type = ParameterType::Boolean,
          .help = "Leave out a last batch that is not full.",
          .default_value = "false"};
}

ParameterSpec pad_value_parameter() {
  return {.name = "pad_value",
          .type = ParameterType::ByName,
          .help =
              "What fills the gaps: one value, or one for each field, as in {tokens: -1}. Otherwise numbers "
              "get 0, and text nothing.",
          .default_value = "0"};
}

// A map whose shapes are known writes straight into the batch. Other elements are gathered, and then copied.
model::MemoryUse batch_memory(const model::StageView& view) {
  const model::Stage* maker = &view.input().stage;
  while (maker->role() == NodeRole::Prefetch) maker = &view.graph.stages[maker->inputs.front()];
  const bool in_place = maker->role() == NodeRole::Map && maker->fixed_bytes > maker->bytes / 2;
  return {.kept = view.output.bytes,
          .passing = in_place ? 0 : view.chunk_bytes(),
          .adds_up = !in_place && maker->chunk_elements < view.stage.size};
}

SignaturePtr batched_signature(const Signature& element, int64_t leading) {
  Signature batched = element;
  for (Field& field : batched) {
    if (field.type.shape.rank() >= kMaxElementRank)
      fail("a batch of {} has too many axes: the limit is {}.", field.name, kMaxElementRank);
    field.type.shape = field.type.shape.with_leading(leading);
  }
  return make_signature(std::move(batched));
}

Tensor Padding::value_for(const Field& field) const {
  const bool is_text = field.type.dtype == DType::Bytes;
  const Value* value = written_.is_map() ? written_.find(field.name) : &written_;
  // One number for all fields is not meant for text.
  if (value == &written_ && is_text && !std::holds_alternative<std::string_view>(literal_of(written_)))
    value = nullptr;
  Tensor filler = Tensor::empty(field.type.dtype, {});
  if (store_scalar(value != nullptr ? *value : Value::scalar(is_text ? "" : "0"), filler)) return filler;
  fail_parameter("pad_value",
                 fmt::format("{0} is {1}, which cannot hold {2}. Give each field its own, as in {{{0}: 0}}.",
                             field.name, name_of(field.type.dtype), to_flow_yaml(*value)));
}

void Padding::check(const Signature& element) const {
  for (const Value::Entry& entry : written_.entries) field_named_by("pad_value", element, entry.key);
  for (const Field& field : element) {
    if (!field.type.shape.is_known()) value_for(field);
  }
}

Chunk Stacker::stack(ChunkQueue& elements, int64_t count) {
  std::vector<Chunk> pieces;
  for (int64_t left = count; left > 0; left -= pieces.back().size) pieces.push_back(elements.take(left));
  const Signature& fields = *pieces.front().signature;
  std::vector<std::optional<Shape>> shapes;
  try {
    check_same_fields(pieces);
    for (size_t field = 0; field < fields.size(); ++field)
      shapes.push_back(padded_shape(pieces, field, padding_.has_value()));
  } catch (const Error& error) {
    return Chunk::failure(error.problem);
  }
  int64_t padded_bytes = 0;
  for (size_t field = 0; field < fields.size(); ++field) {
    const auto width = static_cast<int64_t>(size_of(fields[field].type.dtype));
    if (shapes[field])
      padded_bytes = add_counts(padded_bytes, multiply_counts(shapes[field]->count(), count * width));
  }
  padded_.resize(std::min(padded_bytes, kEndless / 2));
  Chunk result{signature_for(pieces.front()), 1};
  for (size_t field = 0; field < fields.size(); ++field) {
    result.columns.emplace_back(
        shapes[field] ? pad_field(pieces, field, count, *shapes[field], padding_->value_for(fields[field]))
                      : stack_field(pieces, field, count));
  }
  if (names_samples_) {
    result.origins = Origins(std::make_shared<SampleNames>(pieces), pieces.front().origins.record(0), 1);
  } else {
    result.origins.append(pieces.front().origins, 0, 1);
  }
  if (!padding_) return result;
  // Branches of an interleave may each have their own size, which the batch's signature must allow for.
  for (size_t field = 0; field < fields.size(); ++field) {
    const Shape& declared = fields[field].type.shape;
    for (int axis = 0; shapes[field] && axis < declared.rank(); ++axis) {
      if (declared[axis] == kUnknownSize || declared[axis] == (*shapes[field])[axis]) continue;
      Signature widened = *result.signature;
      widened[field].type.shape[axis + 1] = kUnknownSize;
      result.signature = make_signature(std::move(widened));
    }
  }
  return result;
}

const SignaturePtr& Stacker::signature_for(const Chunk& elements) {
  if (std::exchange(element_signature_, elements.signature) != elements.signature)
    signature_ = batched_signature(*elements.signature, leading_);
  return signature_;
}

}  // namespace headrace
