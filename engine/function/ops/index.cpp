#include "function/ops/index.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/text.h"
#include "function/ops/numeric.h"
#include "kernels/numeric/elementwise.h"
#include "kernels/numeric/gather.h"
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

// The optimiser leaves uint8 positions as they are.
Tensor as_int64(const Tensor& positions) {
  if (positions.dtype() == DType::Int64) return positions;
  Tensor wide = Tensor::empty(DType::Int64, positions.shape());
  const void* operand = positions.data();
  numeric::find_loop(numeric::Scalar::Cast, positions.dtype(), DType::Int64)(&operand, wide.data(),
                                                                             wide.count());
  return wide;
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
    const Tensor given =
        varies ? broadcast_rows(as_int64(*inputs[pick.position.value]), selection.picked) : Tensor();
    const int64_t* positions = varies ? given.values<int64_t>().data() : &pick.position.value;
    const int64_t step = varies ? row_step(given) : 0;
    const int64_t size = whole.shape[pick.axis];
    const int64_t stride = strides[pick.axis];
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t position = positions[varies ? row * step + i : 0];
        if (position < -size || position >= size) {
          fail("index {} is out of range for axis {} of {}.", position, pick.axis, to_string(whole));
        }
        all[row * count + i] += (position < 0 ? position + size : position) * stride;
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

// Makes a slice of positions that are evenly spaced, as in `x[..., [2, 1, 0]]`.
void slice_if_even(Selection& selection, const Shape& whole, Inputs inputs) {
  if (selection.picks.size() != 1 || selection.picked.rank() != 1 || selection.picked[0] < 2) return;
  const Selection::Pick pick = selection.picks[0];
  const Tensor& given = *inputs[pick.position.value];
  if (given.shape()[0] != 1 || given.dtype() != DType::Int64) return;
  const std::span<const int64_t> positions = given.values<int64_t>();
  for (size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] < 0 || positions[i] >= whole[pick.axis]) return;
    if (i > 1 && positions[i] - positions[i - 1] != positions[1] - positions[0]) return;
  }
  const int64_t stride = numeric::contiguous_strides(whole)[pick.axis];
  const auto axis = selection.view_strides.begin() + selection.picked_axis;
  std::shift_right(axis, selection.view_strides.end(), 1);
  *axis = (positions[1] - positions[0]) * stride;
  selection.offset += positions[0] * stride;
  selection.view = selection.shape;
  selection.picks.clear();
  selection.picked = {};
}

// How many values the view has from an axis on, if they lie end to end.
std::optional<int64_t> contiguous_count(const Selection& selection, int first_axis) {
  int64_t count = 1;
  for (int axis = selection.view.rank() - 1; axis >= first_axis; --axis) {
    if (selection.view[axis] != 1 && selection.view_strides[axis] != count) return std::nullopt;
    count *= selection.view[axis];
  }
  return count;
}

// Fewer positions than this are copied one at a time, each for all its places at once.
constexpr int64_t kLeastForALine = 8;

// Copies picked positions a line at a time, where each names a contiguous item.
class LineGatherer {
 public:
  LineGatherer(const Selection& selection, Inputs inputs, const Tensor& result)
      : selection_(selection), inputs_(inputs), result_(result) {}

  // Returns false if it does not suit the selection.
  bool run() {
    if (selection_.picks.empty() || result_.count() == 0 || item_ == 0) return false;
    const auto differs_by_row = [&](const Selection::Pick& pick) {
      return pick.position.is_input() && inputs_[pick.position.value]->shape()[0] > 1;
    };
    if (selection_.picked.count() < kLeastForALine && std::ranges::none_of(selection_.picks, differs_by_row))
      return false;
    if (!run_by_last_pick())
      copy<int64_t>(Tensor::of<int64_t>({1, 1}, {0}),
                    picked_offsets(selection_, row_type(*inputs_[0]), inputs_), 1);
    return true;
  }

 private:
  // Takes the last pick's positions as they are, if the others stay the same along them, as in
  // `x[rows[:, None], columns]`.
  bool run_by_last_pick() {
    const Selection::Pick last = selection_.picks.back();
    if (!last.position.is_input()) return false;
    const Tensor& positions = *inputs_[last.position.value];
    const int rank = positions.shape().rank() - 1;
    Selection lines = selection_;
    lines.picks.pop_back();
    if (!lines.picks.empty() && positions.shape().without_leading().count() < kLeastForALine) return false;
    for (int back = 1; back <= rank; ++back) {
      lines.picked[lines.picked.rank() - back] = 1;
      for (const Selection::Pick& other : lines.picks) {
        const Shape shape = other.position.is_input() ? inputs_[other.position.value]->shape() : Shape();
        if (back < shape.rank() && shape[shape.rank() - back] != 1) return false;
      }
    }
    const TensorType whole = row_type(*inputs_[0]);
    const auto run_as = [&]<typename T>(std::type_identity<T>) {
      const std::span<const T> values = positions.values<T>();
      if (std::is_signed_v<T> && std::cmp_less(numeric::least_of(values), 0)) return false;
      const int64_t size = whole.shape[last.axis];
      if (size <= std::numeric_limits<T>::max() && numeric::largest_of(values) >= size) return false;
      copy<T>(picked_offsets(lines, whole, inputs_), positions,
              numeric::contiguous_strides(whole.shape)[last.axis]);
      return true;
    };
    return positions.dtype() == DType::UInt8 ? run_as(std::type_identity<uint8_t>())
                                             : run_as(std::type_identity<int64_t>());
  }

  // `starts` has where each line starts, and `stride` is the distance between positions; both in values.
  template <typename T>
  void copy(const Tensor& starts, const Tensor& positions, int64_t stride) const {
    const Tensor& whole = *inputs_[0];
    const auto width = static_cast<int64_t>(size_of(whole.dtype()));
    int64_t rows = result_.shape()[0];
    int64_t count = positions.count() / positions.shape()[0];
    const int64_t lines = selection_.shape.count() / count / item_;
    const bool are_shared = positions.shape()[0] == 1;
    // All the rows look in one table, so together they are one line.
    if (!are_shared && lines == 1 && whole.shape()[0] == 1 && starts.shape()[0] == 1)
      count *= std::exchange(rows, 1);

    std::optional<numeric::Gather<T>> gather;
    std::byte* out = result_.data();
    const int64_t whole_step = row_step(whole);
    const int64_t starts_step = row_step(starts);
    const std::span<const T> all_positions = positions.values<T>();
    const std::span<const int64_t> all_starts = starts.values<int64_t>();
    for (int64_t row = 0; row < rows; ++row) {
      if (row == 0 || !are_shared) {
        gather.emplace(all_positions.subspan(row * count, count), stride * width, item_ * width,
                       are_shared ? rows * lines : lines);
      }
      for_each_leading_place(0, row * whole_step, [&](int64_t offset) {
        for (const int64_t start : all_starts.subspan(row * starts_step, starts.shape()[1])) {
          (*gather)(whole.data() + (offset + start) * width, out);
          out += count * item_ * width;
        }
      });
    }
  }

  template <typename Visit>
  void for_each_leading_place(int axis, int64_t offset, const Visit& visit) const {
    if (axis == selection_.picked_axis) return visit(offset);
    for (int64_t i = 0; i < selection_.view[axis]; ++i)
      for_each_leading_place(axis + 1, offset + i * selection_.view_strides[axis], visit);
  }

  const Selection& selection_;
  Inputs inputs_;
  const Tensor& result_;
  const int64_t item_ = contiguous_count(selection_, selection_.picked_axis).value_or(0);
};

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
  Selection selection = select(*this, types, inputs);
  slice_if_even(selection, types[0].shape, inputs);
  // Most of one row, as in `x[1:]`, is shared. A smaller part would keep too much alive.
  const int64_t count = selection.shape.count();
  if (call.rows == 1 && call.destination == nullptr && selection.picks.empty() &&
      count > inputs[0]->count() / 4 * 3 && contiguous_count(selection, 0)) {
    const Tensor flat = inputs[0]->reshaped({inputs[0]->count()});
    return flat.rows(selection.offset, count).reshaped(selection.shape.with_leading(1));
  }
  Tensor result = call.allocate(types[0].dtype, selection.shape);
  if (!LineGatherer(selection, inputs, result).run())
    transfer(selection, picked_offsets(selection, types[0], inputs), *inputs[0], result, false);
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
