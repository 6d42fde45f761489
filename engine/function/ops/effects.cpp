#include "function/ops/effects.h"

#include "core/work.h"
#include "function/graph/options.h"

namespace headrace::fn {

Tensor Print::run(Inputs inputs, const Invocation& call) const {
  if (call.effects != nullptr) call.effects->print(inputs[0]->values<BytesView>()[0].view());
  return {};
}

Tensor Fail::run(Inputs inputs, const Invocation& /*call*/) const {
  throw Error(std::string(inputs[0]->values<BytesView>()[0].view()));
}

Tensor Count::run(Inputs inputs, const Invocation& call) const {
  if (call.effects == nullptr) return {};
  const std::span<const BytesView> names = inputs[0]->values<BytesView>();
  const std::span<const int64_t> amounts = inputs[1]->values<int64_t>();
  uint64_t total = 0;
  for (int64_t row = 0; row < call.rows; ++row) {
    total += amounts[amounts.size() == 1 ? 0 : row];
    if (names.size() > 1)
      call.effects->count(names[row].view(), static_cast<int64_t>(std::exchange(total, 0)));
  }
  if (names.size() == 1) call.effects->count(names[0].view(), static_cast<int64_t>(total));
  return {};
}

Tensor Sleep::run(Inputs inputs, const Invocation& /*call*/) const {
  wait_for_milliseconds(inputs[0]->values<double>()[0]);
  return {};
}

// It counts this thread's CPU time, so that it slows down on a busy machine as real work would.
Tensor Spin::run(Inputs inputs, const Invocation& /*call*/) const {
  const double end = thread_cpu_seconds() + inputs[0]->values<double>()[0] / 1e3;
  while (thread_cpu_seconds() < end) throw_if_cancelled();
  return {};
}

}  // namespace headrace::fn
