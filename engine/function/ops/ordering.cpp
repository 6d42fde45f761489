#include "function/ops/ordering.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/work.h"
#include "kernels/numeric/reduce.h"

namespace headrace::fn {
namespace {

// Something whose `<` is the order of the values, which for a number is an unsigned integer.
template <typename T>
auto key_of(const T& value) {
  if constexpr (std::is_same_v<T, BytesView>) {
    return value.view();
  } else if constexpr (std::is_integral_v<T>) {
    using Key = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    return static_cast<Key>(static_cast<Key>(+value) - static_cast<Key>(+std::numeric_limits<T>::min()));
  } else if constexpr (std::is_floating_point_v<T>) {
    using Key = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    constexpr int kSign = 8 * sizeof(T) - 1;
    const auto bits = std::bit_cast<Key>(value + 0);  // which makes -0 into 0
    return std::isnan(value) ? ~Key{0} : bits ^ (-(bits >> kSign) | Key{1} << kSign);
  } else {
    return key_of(static_cast<float>(value));
  }
}

template <typename Key>
struct Keyed {
  Key key;
  uint32_t position;
};

// A radix sort, which passes over the bytes that all keys share. Returns which of the two has the result.
template <typename Key>
std::span<Keyed<Key>> sorted(std::span<Keyed<Key>> items, std::span<Keyed<Key>> spare) {
  constexpr size_t kFewestForRadix = 48;
  if constexpr (std::is_integral_v<Key>) {
    if (items.size() >= kFewestForRadix) {
      Key differences = 0;
      for (const Keyed<Key>& item : items) differences |= item.key ^ items[0].key;
      for (size_t shift = 0; shift < 8 * sizeof(Key); shift += 8) {
        if ((differences >> shift & 255) == 0) continue;
        throw_if_cancelled();
        std::array<uint32_t, 256> places{};
        for (const Keyed<Key>& item : items) ++places[item.key >> shift & 255];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
        for (const Keyed<Key>& item : items) spare[places[item.key >> shift & 255]++] = item;
        std::swap(items, spare);
      }
      return items;
    }
  }
  std::ranges::sort(items, {}, [](const Keyed<Key>& item) { return std::pair(item.key, item.position); });
  return items;
}

template <typename T, typename Combine>
void accumulate(const Tensor& x, int axis, const Tensor& result, Combine combine) {
  int64_t inner = 1;
  for (int later = axis + 1; later < x.shape().rank(); ++later) inner *= x.shape()[later];
  const int64_t line = inner * x.shape()[axis];
  for (int64_t first = 0; first < x.count(); first += line) {
    const T* in = reinterpret_cast<const T*>(x.data()) + first;
    T* out = reinterpret_cast<T*>(result.data()) + first;
    if (inner == 1) {
      std::partial_sum(in, in + line, out, combine);
      continue;
    }
    std::copy_n(in, inner, out);
    for (int64_t place = inner; place < line; ++place) out[place] = combine(out[place - inner], in[place]);
  }
}

}  // namespace

Tensor Sort::run(Inputs inputs, const Invocation& call) const {
  const Tensor& x = *inputs[0];
  Tensor result = call.allocate(gives_positions ? DType::Int64 : x.dtype(), row_type(x).shape);
  const int64_t length = x.shape()[x.shape().rank() - 1];
  if (length > UINT32_MAX) fail("cannot sort more than {} values.", UINT32_MAX);
  visit_dtype(x.dtype(), [&]<typename T>(std::type_identity<T>) {
    using Item = Keyed<decltype(key_of(T()))>;
    const Buffer room(2 * length * sizeof(Item));
    const std::span items(reinterpret_cast<Item*>(room.data()), 2 * length);
    for (int64_t first = 0, count = x.count(); first < result.count(); first += length) {
      const T* values = x.values<T>().data() + first % count;
      for (uint32_t place = 0; place < length; ++place) items[place] = {key_of(values[place]), place};
      const std::span<Item> order = sorted(items.first(length), items.last(length));
      if (gives_positions) {
        std::ranges::transform(order, result.values<int64_t>().data() + first, &Item::position);
      } else {
        std::ranges::transform(order, result.values<T>().data() + first,
                               [&](const Item& item) { return values[item.position]; });
      }
    }
  });
  return result;
}

Tensor SearchSorted::run(Inputs inputs, const Invocation& call) const {
  Tensor result = call.allocate(DType::Int64, row_type(*inputs[1]).shape);
  const int64_t length = inputs[0]->shape()[1];
  const int64_t each = result.count() / call.rows;
  visit_dtype(inputs[0]->dtype(), [&]<typename T>(std::type_identity<T>) {
    int64_t* out = result.values<int64_t>().data();
    for (int64_t row = 0; row < call.rows; ++row) {
      const T* table = inputs[0]->values<T>().data() + row * row_step(*inputs[0]);
      for (const T& value : inputs[1]->values<T>().subspan(row * row_step(*inputs[1]), each)) {
        // With no branch on the values, so that searches overlap.
        const auto key = key_of(value);
        const auto precedes = [&](int64_t place) {
          return after ? key_of(table[place]) <= key : key_of(table[place]) < key;
        };
        int64_t first = 0;
        for (int64_t left = length; left > 1; left -= left / 2)
          first += precedes(first + left / 2) ? left / 2 : 0;
        *out++ = first + (length > 0 && precedes(first) ? 1 : 0);
      }
    }
  });
  return result;
}

Tensor Accumulate::run(Inputs inputs, const Invocation& call) const {
  const Tensor& x = *inputs[0];
  Tensor result = call.allocate(x.dtype(), row_type(x).shape);
  const auto run_as = [&]<typename T>(T /*type*/) {
    multiplies ? accumulate<T>(x, axis + 1, result, std::multiplies<T>())
               : accumulate<T>(x, axis + 1, result, std::plus<T>());
  };
  // Unsigned integers wrap as signed ones should.
  x.dtype() == DType::Int64     ? run_as(uint64_t{})
  : x.dtype() == DType::Float32 ? run_as(float{})
                                : run_as(double{});
  return result;
}

Tensor Bincount::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const std::span<const int64_t> values = inputs[0].values<int64_t>();
  int64_t bins = std::max<int64_t>(inputs[1].values<int64_t>()[0], 0);
  if (!values.empty()) {
    if (const int64_t least = numeric::least_of(values); least < 0)
      fail("bincount cannot count {}, which is negative.", least);
    bins = std::max(bins, std::min(numeric::largest_of(values), kMaxTensorBytes) + 1);
  }
  const bool is_weighted = inputs.size() > 2;
  if (is_weighted && inputs[2].count() != std::ssize(values))
    fail("bincount has {} weights for {} values.", inputs[2].count(), values.size());
  Tensor result = call.allocate(is_weighted ? DType::Float64 : DType::Int64, {bins});
  std::memset(result.data(), 0, result.byte_size());
  if (is_weighted) {
    double* totals = result.values<double>().data();
    for (const double* weight = inputs[2].values<double>().data(); const int64_t value : values)
      totals[value] += *weight++;
  } else {
    for (int64_t* counts = result.values<int64_t>().data(); const int64_t value : values) ++counts[value];
  }
  return result;
}

}  // namespace headrace::fn
