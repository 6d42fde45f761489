// Masks, and indexing for all rows at once where their results differ in length.
#include <algorithm>
#include <cstring>

#include "function/ops/index.h"
#include "kernels/numeric/reduce.h"
#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

using Kind = IndexItem::Kind;

// Where the rows of a dense or ragged column lie, counted along each element's first axis.
class Spans {
 public:
  explicit Spans(const Column& column)
      : offsets_(column.offsets()),
        length_(column.is_dense() ? column.dense().shape()[1] : 0),
        step_(column.size() > 1 ? 1 : 0) {}

  int64_t start(int64_t row) const { return bound(row * step_); }
  int64_t length(int64_t row) const { return bound(row * step_ + 1) - start(row); }

 private:
  int64_t bound(int64_t index) const {
    return offsets_.empty() ? index * length_ : offsets_[index] - offsets_[0];
  }

  std::span<const int64_t> offsets_;
  int64_t length_;
  int64_t step_;  // 0 if all the rows share one
};

bool is_list(const Column* column) { return !column->values().defined(); }
int element_rank(const Column& column) {
  return column.values().shape().rank() - (column.is_dense() ? 1 : 0);
}

// Dense if the rows have one length, which later steps are quicker with.
Column column_of(const Tensor& values, const Tensor& offsets) {
  values.keep_contents();
  const std::span<const int64_t> ends = offsets.values<int64_t>();
  for (size_t row = 1; row < ends.size(); ++row) {
    if (ends[row] - ends[row - 1] != ends[1]) return {values, offsets};
  }
  const Tensor used = values.rows(0, ends.back());
  return Column(
      used.reshaped(used.shape().without_leading().with_leading(ends[1]).with_leading(offsets.count() - 1)));
}

int64_t count_true(std::span<const bool> mask) {
  int64_t count = 0;
  numeric::find_reduce_loop(numeric::Reduction::Sum, DType::Bool)(mask.data(), &count, 1, mask.size(), 1);
  return count;
}

// Returns the end of what it wrote. Each place is written and then kept or not, which needs no branch.
int64_t* write_true_places(const bool* mask, int64_t size, int64_t* out) {
  while (size > 0 && !mask[size - 1]) --size;
#pragma GCC unroll 4
  for (int64_t place = 0; place < size; ++place) {
    *out = place;
    out += static_cast<int>(mask[place]);
  }
  return out;
}

template <size_t kItem>
bool pick_values(const Column& whole, const Column& picks, int64_t rows, std::span<int64_t> ends,
                 std::byte* out) {
  const Spans from(whole);
  const Spans given(picks);
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte* values = whole.values().data() + from.start(row) * kItem;
    const int64_t size = from.length(row);
    const auto* positions = reinterpret_cast<const int64_t*>(picks.values().data()) + given.start(row);
    for (const int64_t position : std::span(positions, given.length(row))) {
      if (position < -size || position >= size) return false;
      std::memcpy(out, values + (position < 0 ? position + size : position) * kItem, kItem);
      out += kItem;
    }
    ends[row + 1] = ends[row] + given.length(row);
  }
  return true;
}

std::optional<Column> picked_rows(const Column& whole, const Column& picks, int64_t rows) {
  if (element_rank(picks) != 1 || picks.values().dtype() != DType::Int64) return std::nullopt;
  const DType dtype = whole.values().dtype();
  const Tensor values = Tensor::empty(dtype, {picks.values().count() * (picks.size() == 1 ? rows : 1)});
  const Tensor offsets = Tensor::empty(DType::Int64, {rows + 1});
  offsets.values<int64_t>()[0] = 0;
  const bool are_in_range = visit_dtype(dtype, [&]<typename T>(std::type_identity<T>) {
    return pick_values<sizeof(T)>(whole, picks, rows, offsets.values<int64_t>(), values.data());
  });
  return are_in_range ? std::optional(column_of(values, offsets)) : std::nullopt;
}

std::optional<Column> sliced_rows(std::span<const Column* const> inputs, const IndexItem& slice,
                                  int64_t rows) {
  // Long rows gain nothing, and on their own they can be written straight into a batch.
  constexpr size_t kLongRowBytes = 16 << 10;
  const Column& whole = *inputs[0];
  if (whole.size() > 1 && whole.values().byte_size() / rows > kLongRowBytes) return std::nullopt;
  const auto bound = [&](const Setting& setting, int64_t row) -> std::optional<int64_t> {
    if (!setting.is_input()) return setting.read({});
    const Tensor& given = inputs[setting.value]->dense();
    return given.values<int64_t>()[given.shape()[0] == 1 ? 0 : row];
  };
  const Spans from(whole);
  const Tensor offsets = Tensor::empty(DType::Int64, {rows + 1});
  const std::span<int64_t> ends = offsets.values<int64_t>();
  std::vector<int64_t> starts(rows);
  ends[0] = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const SliceRange range =
        resolve_slice(bound(slice.start, row), bound(slice.stop, row), 1, from.length(row));
    starts[row] = from.start(row) + range.first;
    ends[row + 1] = ends[row] + range.count;
  }
  const Shape outer = whole.values().shape().without_leading();
  const Shape inner = whole.is_dense() ? outer.without_leading() : outer;
  if (inner.count() == 0) return std::nullopt;
  const Tensor values = Tensor::empty(whole.values().dtype(), inner.with_leading(ends[rows]));
  const size_t item = inner.count() * size_of(values.dtype());
  for (int64_t row = 0; row < rows; ++row) {
    std::memcpy(values.data() + ends[row] * item, whole.values().data() + starts[row] * item,
                (ends[row + 1] - ends[row]) * item);
  }
  return column_of(values, offsets);
}

}  // namespace

// Only the first axis is indexed: by a slice with no step, or in a vector by positions.
Traits Index::traits() const {
  const auto has_no_step = [](const IndexItem& item) {
    return item.kind == Kind::Slice && item.step.is_absent();
  };
  const auto takes_all = [&](const IndexItem& item) {
    return has_no_step(item) && item.start.is_absent() && item.stop.is_absent();
  };
  if (items.empty()) return {};
  if (items[0].kind == Kind::Pick) return {.ragged = items.size() == 1 && items[0].start.is_input()};
  return {.ragged = has_no_step(items[0]) && std::all_of(items.begin() + 1, items.end(), takes_all)};
}

std::optional<Column> Index::run_ragged(std::span<const Column* const> inputs, const Invocation& call) const {
  if (std::ranges::any_of(inputs, is_list)) return std::nullopt;
  return items[0].kind == Kind::Pick ? picked_rows(*inputs[0], *inputs[1], call.rows)
                                     : sliced_rows(inputs, items[0], call.rows);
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
  Tensor result = call.allocate(DType::Int64, {count_true(mask)});
  const int64_t stride = numeric::contiguous_strides(types[0].shape)[mask_axis];
  const int64_t size = types[0].shape[mask_axis];
  int64_t* out = result.values<int64_t>().data();
  for (int64_t first = 0; first < std::ssize(mask); first += size * stride) {
    if (stride == 1) out = write_true_places(&mask[first], size, out);
    for (int64_t place = 0; stride > 1 && place < size; ++place)
      out = std::fill_n(out, count_true(mask.subspan(first + place * stride, stride)), place);
  }
  return result;
}

std::optional<Column> TruePositions::run_ragged(std::span<const Column* const> inputs,
                                                const Invocation& call) const {
  if (first_axis != 0 || std::ranges::any_of(inputs, is_list) || element_rank(*inputs[0]) != 1)
    return std::nullopt;
  const std::span<const bool> mask = inputs[0]->values().values<bool>();
  const Spans masks(*inputs[0]);
  const Spans covered(*inputs[1]);
  const Tensor places =
      Tensor::empty(DType::Int64, {count_true(mask) * (inputs[0]->size() == 1 ? call.rows : 1)});
  const Tensor offsets = Tensor::empty(DType::Int64, {call.rows + 1});
  const std::span<int64_t> ends = offsets.values<int64_t>();
  int64_t* const first = places.values<int64_t>().data();
  ends[0] = 0;
  for (int64_t row = 0; row < call.rows; ++row) {
    if (masks.length(row) != covered.length(row)) return std::nullopt;
    ends[row + 1] =
        write_true_places(mask.data() + masks.start(row), masks.length(row), first + ends[row]) - first;
  }
  return column_of(places, offsets);
}

}  // namespace headrace::fn
