#include "function/ops/index.h"

#include <algorithm>

#include "core/text.h"
#include "function/ops/numeric.h"
#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

using Kind = IndexItem::Kind;
using numeric::StridedCopy;
using numeric::Strides;

// The part of one element that an index names: a strided view, repeated for each picked position.
struct Selection {
  struct Pick {
    Setting position;
    int axis;
  };

  Shape view;
  Strides view_strides{};
  int64_t offset = 0;
  std::vector<Pick> picks;
  Shape picked;         // the picks' shapes, broadcast
  int picked_axis = 0;  // how many of the view's axes come before those
  Shape shape;          // of the whole selection
};

// While tracing `inputs` is empty, and only the shapes mean anything.
Selection select(const Index& index, InputTypes types, Inputs inputs) {
  const Shape& whole = types[0].shape;
  const Strides strides = numeric::contiguous_strides(whole);
  Selection selection;
  int axis = 0;
  for (const IndexItem& item : index.items) {
    if (item.kind == Kind::NewAxis) {
      selection.view.push_back(1);
      continue;
    }
    if (item.kind == Kind::Pick) {
      if (selection.picks.empty() && !index.picks_first) selection.picked_axis = selection.view.rank();
      selection.picks.push_back({item.start, axis});
      if (item.start.is_input()) {
        const TensorType both[] = {{DType::Int64, selection.picked}, types[item.start.value]};
        selection.picked = broadcast_all(both);
      }
    } else if (inputs.empty() && (whole[axis] == kUnknownSize || item.start.is_input() ||
                                  item.stop.is_input() || item.step.is_input())) {
      selection.view.push_back(kUnknownSize);
    } else {
      const SliceRange range = resolve_slice(item.start.read(inputs), item.stop.read(inputs),
                                             item.step.read(inputs).value_or(1), whole[axis]);
      if (!inputs.empty() && range.count > 0) {
        selection.offset += range.first * strides[axis];
        selection.view_strides[selection.view.rank()] = range.count > 1 ? range.step * strides[axis] : 0;
      }
      selection.view.push_back(range.count);
    }
    ++axis;
  }
  for (int each = 0; each <= selection.view.rank(); ++each) {
    if (each == selection.picked_axis) {
      for (const int64_t size : selection.picked) selection.shape.push_back(size);
    }
    if (each < selection.view.rank()) selection.shape.push_back(selection.view[each]);
  }
  return selection;
}

// Where in the element each picked position starts: for every row, or for one if no pick differs by row.
Tensor picked_offsets(const Selection& selection, const TensorType& whole, Inputs inputs) {
  int64_t rows = 1;
  for (const Selection::Pick& pick : selection.picks) {
    if (pick.position.is_input()) rows = std::max(rows, inputs[pick.position.value]->shape()[0]);
  }
  const int64_t count = selection.picked.count();
  Tensor offsets = Tensor::empty(DType::Int64, {rows, count});
  const std::span<int64_t> all = offsets.values<int64_t>();
  std::fill(all.begin(), all.end(), selection.offset);
  const Strides strides = numeric::contiguous_strides(whole.shape);
  for (const Selection::Pick& pick : selection.picks) {
    const bool varies = pick.position.is_input();
    const Tensor given = varies ? broadcast_rows(*inputs[pick.position.value], selection.picked) : Tensor();
    const int64_t* positions = varies ? given.values<int64_t>().data() : &pick.position.value;
    const int64_t step = varies ? row_step(given) : 0;
    const int64_t size = whole.shape[pick.axis];
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t position = positions[varies ? row * step + i : 0];
        if (position < -size || position >= size) {
          fail("index {} is out of range for axis {} of {}.", position, pick.axis, to_string(whole));
        }
        all[row * count + i] += (position < 0 ? position + size : position) * strides[pick.axis];
      }
    }
  }
  return offsets;
}

Strides with_leading(int64_t first, const Strides& rest) {
  Strides strides{first};
  std::copy(rest.begin(), rest.end() - 1, strides.begin() + 1);
  return strides;
}

// Copies between the selected part of `whole` and `part`, which has the selection's shape or one value a row.
void transfer(const Selection& selection, const Tensor& offsets, const Tensor& whole, const Tensor& part,
              bool into_whole) {
  const int64_t rows = (into_whole ? whole : part).shape()[0];
  if (selection.shape.count() == 0) return;
  Strides part_strides{};
  int64_t pick_step = 0;
  if (part.shape().rank() > 1) {
    const Strides dense = numeric::contiguous_strides(selection.shape);
    const int picked_rank = selection.picked.rank();
    for (int axis = 0; axis < selection.view.rank(); ++axis) {
      part_strides[axis] = dense[axis < selection.picked_axis ? axis : axis + picked_rank];
    }
    if (picked_rank > 0) pick_step = dense[selection.picked_axis + picked_rank - 1];
  }

  // When all rows pick the same positions, one copy serves them all.
  const int64_t varying_rows = offsets.shape()[0];
  const int64_t whole_step = row_step(whole);
  const int64_t part_step = row_step(part);
  const Strides in_whole = with_leading(whole_step, selection.view_strides);
  const Strides in_part = with_leading(part_step, part_strides);
  const StridedCopy copy(whole.dtype(), selection.view.with_leading(varying_rows == 1 ? rows : 1),
                         into_whole ? in_part : in_whole, into_whole ? in_whole : in_part);
  const auto width = static_cast<int64_t>(size_of(whole.dtype()));
  const int64_t* offset = offsets.values<int64_t>().data();
  const int64_t count = offsets.shape()[1];
  for (int64_t row = 0; row < varying_rows; ++row) {
    for (int64_t i = 0; i < count; ++i) {
      std::byte* there = whole.data() + (row * whole_step + *offset++) * width;
      std::byte* here = part.data() + (row * part_step + i * pick_step) * width;
      into_whole ? copy(here, there) : copy(there, here);
    }
  }
}

void require_assignable(const TensorType& value, const Shape& target) {
  bool agrees = value.shape.rank() <= target.rank();
  for (int back = 1; agrees && back <= value.shape.rank(); ++back) {
    const int64_t size = value.shape[value.shape.rank() - back];
    const int64_t room = target[target.rank() - back];
    agrees = size == 1 || size == room || size == kUnknownSize || room == kUnknownSize;
  }
  if (!agrees)
    fail("cannot assign {} to a part that is {}.", to_string(value),
         to_string(TensorType{value.dtype, target}));
}

}  // namespace

SliceRange resolve_slice(std::optional<int64_t> start, std::optional<int64_t> stop, int64_t step,
                         int64_t size) {
  const int64_t low = step < 0 ? -1 : 0;
  const int64_t high = size + low;
  const auto clamped = [&](int64_t bound) { return std::clamp(bound < 0 ? bound + size : bound, low, high); };
  const int64_t first = start ? clamped(*start) : (step < 0 ? high : low);
  const int64_t end = stop ? clamped(*stop) : (step < 0 ? low : high);
  return {first, step, Arange::length_of(first, end, step)};
}

Attributes Index::attributes() const {
  std::vector<std::string> parts;
  for (const IndexItem& item : items) {
    parts.push_back(item.kind == Kind::NewAxis ? "None" : to_string(item.start));
    if (item.kind == Kind::Slice) parts.back() += ":" + to_string(item.stop);
    if (!item.step.is_absent()) parts.back() += ":" + to_string(item.step);
  }
  return {Attribute::unlabelled("subscript", fmt::format("[{}]", join(parts, ", "))),
          Attribute::flag("picks first", picks_first)};
}

TensorType Index::result_type(InputTypes inputs) const {
  return {inputs[0].dtype, select(*this, inputs, {}).shape};
}

bool Index::can_fail(InputTypes inputs) const {
  int axis = 0;
  for (const IndexItem& item : items) {
    if (item.kind == Kind::NewAxis) continue;
    const int64_t size = std::max<int64_t>(inputs[0].shape[axis++], 0);
    if (item.kind == Kind::Pick && (item.start.value < -size || item.start.value >= size)) return true;
    if (item.step.read({}) == 0) return true;
  }
  return inputs.size() > 1;
}

bool Index::shape_depends_on(size_t input) const {
  const auto reads = [&](const Setting& bound) {
    return bound.is_input() && bound.value == static_cast<int64_t>(input);
  };
  return std::any_of(items.begin(), items.end(), [&](const IndexItem& item) {
    return item.kind == Kind::Slice && (reads(item.start) || reads(item.stop) || reads(item.step));
  });
}

Tensor Index::run(Inputs inputs, const Invocation& call) const {
  const std::vector<TensorType> types = row_types(inputs);
  const Selection selection = select(*this, types, inputs);
  const Tensor offsets = picked_offsets(selection, types[0], inputs);
  Tensor result = call.allocate(types[0].dtype, selection.shape);
  transfer(selection, offsets, *inputs[0], result, false);
  return result;
}

TensorType Assign::result_type(InputTypes inputs) const {
  require_assignable(inputs.back(), select(*this, inputs, {}).shape);
  return inputs[0];
}

Tensor Assign::run(Inputs inputs, const Invocation& call) const {
  const std::vector<TensorType> types = row_types(inputs);
  const Selection selection = select(*this, types, inputs);
  require_assignable(types.back(), selection.shape);
  const Tensor offsets = picked_offsets(selection, types[0], inputs);
  const Tensor& given = *inputs.back();
  const Tensor value = given.shape().rank() == 1 ? given : broadcast_rows(given, selection.shape);

  Tensor result = call.allocate(types[0].dtype, types[0].shape);
  if (result.data() != inputs[0]->data()) {
    StridedCopy(result.dtype(), result.shape(),
                numeric::broadcast_strides(inputs[0]->shape(), result.shape()),
                numeric::contiguous_strides(result.shape()))(inputs[0]->data(), result.data());
  }
  transfer(selection, offsets, result, value, true);
  return result;
}

TensorType TruePositions::result_type(InputTypes inputs) const {
  for (int axis = 0; axis < inputs[0].shape.rank(); ++axis) {
    const int64_t size = inputs[0].shape[axis];
    const int64_t covered = inputs[1].shape[first_axis + axis];
    if (size != covered && size != kUnknownSize && covered != kUnknownSize) {
      fail("the mask {} does not match {} at axis {}.", to_string(inputs[0]), to_string(inputs[1]),
           first_axis + axis);
    }
  }
  return {DType::Int64, {kUnknownSize}};
}

Tensor TruePositions::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const TensorType types[] = {inputs[0].type(), inputs[1].type()};
  result_type(types);
  const std::span<const bool> mask = inputs[0].values<bool>();
  Tensor result = call.allocate(DType::Int64, {std::count(mask.begin(), mask.end(), true)});
  const int64_t stride = numeric::contiguous_strides(types[0].shape)[mask_axis];
  const int64_t size = types[0].shape[mask_axis];
  const bool flat = types[0].shape.rank() == 1;
  int64_t* out = result.values<int64_t>().data();
  for (int64_t i = 0; i < std::ssize(mask); ++i) {
    if (mask[i]) *out++ = flat ? i : i / stride % size;
  }
  return result;
}

Tensor SliceText::run(Inputs inputs, const Invocation& call) const {
  Tensor result = call.allocate(DType::Bytes, {});
  const std::span<const BytesView> texts = inputs[0]->values<BytesView>();
  std::transform(texts.begin(), texts.end(), result.values<BytesView>().begin(), [&](const BytesView& text) {
    const SliceRange range = resolve_slice(start.read(inputs), stop.read(inputs), 1, std::ssize(text.view()));
    return text.part(text.view().substr(range.first, range.count));
  });
  return result;
}

TensorType RequireLength::result_type(InputTypes inputs) const {
  TensorType type = inputs[0];
  if (type.shape[0] != length && type.shape[0] != kUnknownSize) {
    fail("cannot unpack {} into {}.", to_string(type), count_of(length, "name"));
  }
  type.shape[0] = length;
  return type;
}

Tensor RequireLength::run(Inputs inputs, const Invocation& /*call*/) const {
  result_type(row_types(inputs));
  return *inputs[0];
}

}  // namespace headrace::fn
