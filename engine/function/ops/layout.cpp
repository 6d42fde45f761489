#include "function/ops/layout.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

using numeric::contiguous_strides;
using numeric::StridedCopy;

// Copies `part` into `whole`, starting `offset` values into each row.
void place(const Tensor& part, const Tensor& whole, int64_t offset) {
  Shape sizes = part.shape();
  sizes[0] = whole.shape()[0];
  StridedCopy(part.dtype(), sizes, numeric::broadcast_strides(part.shape(), sizes),
              contiguous_strides(whole.shape()))(part.data(), whole.data() + offset * size_of(part.dtype()));
}

// The sum is `?` if either size is. It saturates, so that allocating the result reports the overflow.
int64_t add_sizes(int64_t a, int64_t b) {
  if (a == kUnknownSize || b == kUnknownSize) return kUnknownSize;
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

// Memory for one row that starts with the values of `head`, if little follows them; otherwise nothing. It
// leaves room to spare, and takes what an earlier call left, so that appending in a loop takes linear time.
Tensor grown_from(const Tensor& head, const TensorType& type) {
  constexpr size_t kLeastBytes = 16 << 10;
  const size_t bytes = head.byte_size();
  // Texts are left out, because another thread may be reading the buffer's list of their owners.
  if (type.dtype == DType::Bytes || bytes < kLeastBytes || type.shape[0] > head.shape()[1] / 64 * 65)
    return {};
  const size_t needed = type.shape.count() * size_of(type.dtype);
  if (std::cmp_greater(needed, kMaxTensorBytes)) return {};
  BufferPtr owner = head.owner();
  std::byte* data = head.data();
  size_t end = owner ? data + bytes - owner->data() : 0;
  if (!owner || end + needed - bytes > owner->size() ||
      !owner->appended_to.compare_exchange_strong(end, end + needed - bytes)) {
    owner = std::make_shared<Buffer>(needed + needed / 8);
    owner->appended_to = needed;
    data = owner->data();
    std::memcpy(data, head.data(), bytes);
  }
  return {type.dtype, type.shape.with_leading(1), std::move(owner), data};
}

}  // namespace

Tensor SizeOf::run(Inputs inputs, const Invocation& /*call*/) const {
  return Tensor::of<int64_t>({1}, {inputs[0]->shape()[axis + 1]});
}

TensorType Reshape::type_given(const TensorType& from, Inputs inputs) const {
  Shape shape;
  int open_axis = -1;
  for (const Setting& setting : sizes) {
    const std::optional<int64_t> size = setting.read(inputs);
    if (size == -1 && open_axis < 0) {
      open_axis = shape.rank();
      shape.push_back(1);
    } else if (size && *size < 0) {
      fail("reshape takes sizes of 0 or more and at most one -1, but got {}.", *size);
    } else {
      shape.push_back(size.value_or(kUnknownSize));
    }
  }
  const bool known = shape.is_known() && from.shape.is_known();
  const int64_t given = known ? shape.count() : 0;
  const int64_t count = known ? from.shape.count() : 0;
  if (open_axis >= 0) shape[open_axis] = given > 0 ? count / given : kUnknownSize;
  if (known && (open_axis < 0 ? given != count : given == 0 || count % given != 0)) {
    if (open_axis >= 0) shape[open_axis] = kUnknownSize;
    fail("cannot reshape {}, which has {} values, to {}.", to_string(from), count,
         shape.rank() == 0 ? "a scalar" : to_string(shape));
  }
  return {from.dtype, shape};
}

Tensor Reshape::run(Inputs inputs, const Invocation& /*call*/) const {
  return inputs[0]->reshaped(
      type_given(row_type(*inputs[0]), inputs).shape.with_leading(inputs[0]->shape()[0]));
}

TensorType InsertAxis::result_type(InputTypes inputs) const {
  const Shape& from = inputs[0].shape;
  Shape shape;
  for (int each = 0; each <= from.rank(); ++each)
    shape.push_back(each == axis ? 1 : from[each < axis ? each : each - 1]);
  return {inputs[0].dtype, shape};
}

Tensor InsertAxis::run(Inputs inputs, const Invocation& /*call*/) const {
  const TensorType from = row_type(*inputs[0]);
  return inputs[0]->reshaped(result_type({&from, 1}).shape.with_leading(inputs[0]->shape()[0]));
}

Tensor Fill::run(Inputs inputs, const Invocation& /*call*/) const {
  return broadcast_rows(*inputs[0], shape_from(sizes, inputs));
}

TensorType Transpose::result_type(InputTypes inputs) const {
  Shape shape;
  for (const int64_t axis : order) shape.push_back(inputs[0].shape[static_cast<int>(axis)]);
  return {inputs[0].dtype, shape};
}

Tensor Transpose::run(Inputs inputs, const Invocation& call) const {
  const TensorType from = row_type(*inputs[0]);
  Tensor result = call.allocate(from.dtype, result_type({&from, 1}).shape);
  const numeric::Strides stored = contiguous_strides(inputs[0]->shape());
  numeric::Strides strides = stored;
  for (int axis = 0; axis < order.rank(); ++axis) strides[axis + 1] = stored[order[axis] + 1];
  StridedCopy(from.dtype, result.shape(), strides, contiguous_strides(result.shape()))(inputs[0]->data(),
                                                                                       result.data());
  return result;
}

TensorType Concatenate::result_type(InputTypes inputs) const {
  TensorType type = inputs[0];
  for (const TensorType& next : inputs.subspan(1)) {
    bool agrees = next.shape.rank() == type.shape.rank();
    for (int each = 0; agrees && each < type.shape.rank(); ++each) {
      int64_t& size = type.shape[each];
      if (each == axis) {
        size = add_sizes(size, next.shape[each]);
      } else if (size == kUnknownSize) {
        size = next.shape[each];
      } else {
        agrees = next.shape[each] == size || next.shape[each] == kUnknownSize;
      }
    }
    if (!agrees) {
      fail("cannot join {} and {} along axis {}: their other sizes must be equal.", to_string(inputs[0]),
           to_string(next), axis);
    }
  }
  return type;
}

bool Concatenate::can_fail(InputTypes inputs) const {
  return std::any_of(inputs.begin(), inputs.end(),
                     [](const TensorType& type) { return !type.shape.is_known(); });
}

Tensor Concatenate::run(Inputs inputs, const Invocation& call) const {
  const TensorType type = result_type(row_types(inputs));
  const bool may_grow = call.rows == 1 && axis == 0 && inputs.size() > 1 && call.destination == nullptr;
  Tensor result = may_grow ? grown_from(*inputs[0], type) : Tensor();
  const bool has_head = result.defined();
  if (!has_head) result = call.allocate(type.dtype, type.shape);
  const int64_t stride = contiguous_strides(type.shape)[axis];
  int64_t start = has_head ? inputs[0]->shape()[1] : 0;
  for (const Tensor* part : inputs.subspan(has_head ? 1 : 0)) {
    place(*part, result, start * stride);
    start += part->shape()[axis + 1];
  }
  return result;
}

TensorType Pad::type_given(const TensorType& from, Inputs inputs) const {
  TensorType type = from;
  for (size_t i = 0; i < widths.size(); ++i) {
    const std::optional<int64_t> width = widths[i].read(inputs);
    if (width && *width < 0)
      fail("cannot pad {} by {}. Slice it first if it may be too long.", to_string(from), *width);
    int64_t& size = type.shape[static_cast<int>(i / 2)];
    size = add_sizes(size, width.value_or(kUnknownSize));
  }
  return type;
}

Tensor Pad::run(Inputs inputs, const Invocation& call) const {
  const TensorType type = type_given(row_type(*inputs[0]), inputs);
  Tensor result = call.allocate(type.dtype, type.shape);
  if (result.count() == 0) return result;
  numeric::fill(type.dtype, inputs[1]->data(), result.data(), result.count());
  const numeric::Strides strides = contiguous_strides(type.shape);
  int64_t offset = 0;
  for (size_t i = 0; i < widths.size(); i += 2) offset += widths[i].read(inputs).value_or(0) * strides[i / 2];
  place(*inputs[0], result, offset);
  return result;
}

}  // namespace headrace::fn
