#include "ui/samples/histogram.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/text.h"
#include "ui/samples/tensor_text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int64_t kMaxValues = 100'000;
constexpr size_t kMaxKinds = 10;
constexpr int64_t kMaxBins = 32;
constexpr int kLongestKind = 40;

int64_t values_in(const std::vector<Tensor>& tensors) {
  int64_t total = 0;
  for (const Tensor& tensor : tensors) total += tensor.count();
  return total;
}

// Takes evenly spaced values if there are too many, with a step that meets each of 2, 3 or 4 channels.
template <typename Visit>
void for_some_values(const std::vector<Tensor>& tensors, Visit visit) {
  const int64_t total = values_in(tensors);
  const int64_t step = total <= kMaxValues ? 1 : (total / kMaxValues / 6 + 1) * 6 + 1;
  int64_t index = 0;
  for (const Tensor& tensor : tensors) {
    const int64_t count = tensor.count();
    for (; index < count; index += step) visit(tensor, index);
    index -= count;
  }
}

Histogram of_kinds(const std::map<QString, int64_t>& counts) {
  Histogram histogram{.summary = qstring(count_of(std::ssize(counts), "kind"))};
  for (const auto& [label, count] : counts) histogram.bars.push_back({label, count});
  std::ranges::stable_sort(histogram.bars, std::greater(), &Histogram::Bar::count);
  if (counts.size() <= kMaxKinds) return histogram;
  Histogram::Bar rest{qstring(count_of(std::ssize(counts) - kMaxKinds + 1, "other"))};
  for (size_t bar = kMaxKinds - 1; bar < counts.size(); ++bar) rest.count += histogram.bars[bar].count;
  histogram.bars.resize(kMaxKinds);
  histogram.bars.back() = rest;
  return histogram;
}

Histogram of_numbers(std::vector<double> values) {
  const auto left_out = std::erase_if(values, [](double value) { return !(std::abs(value) < 1e300); });
  const QString unusual = qstring(format_count(static_cast<int64_t>(left_out))) + " NaN or infinite";
  if (values.empty()) return {.summary = left_out > 0 ? unusual : "no values"};
  const auto [low, high] = std::ranges::minmax(values);
  const bool whole = std::ranges::all_of(values, [](double value) { return value == std::trunc(value); });
  const double width = whole ? std::ceil((high - low + 1) / kMaxBins) : (high - low) / kMaxBins;
  const auto bin_of = [&, low = low](double value) {
    return width > 0 ? std::min(static_cast<int64_t>((value - low) / width), kMaxBins - 1) : 0;
  };

  Histogram histogram{.range = {{low, low + (bin_of(high) + 1) * width}}};
  for (int64_t bin = 0; bin <= bin_of(high); ++bin) {
    const QString from = number_text(low + bin * width);
    const QString to = number_text(low + (bin + 1) * width - (whole ? 1 : 0));
    histogram.bars.push_back({from == to ? from : from + " to " + to});
  }
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / std::ssize(values);
  double squares = 0;
  for (const double value : values) {
    ++histogram.bars[bin_of(value)].count;
    squares += (value - mean) * (value - mean);
  }
  if ((whole && high - low < kMaxKinds) || high == low) histogram.range.reset();
  histogram.summary =
      "mean " + number_text(mean) + ", std " + number_text(std::sqrt(squares / std::ssize(values)));
  if (left_out > 0) histogram.summary += ", " + unusual;
  return histogram;
}

std::optional<Histogram> of_values(const std::vector<Tensor>& tensors,
                                   const std::vector<std::string>& names) {
  const DType dtype = tensors.front().dtype();
  if (dtype != DType::Bytes && dtype != DType::Bool && (names.empty() || !is_integer(dtype))) {
    std::vector<double> values;
    for_some_values(tensors,
                    [&](const Tensor& tensor, int64_t index) { values.push_back(number_at(tensor, index)); });
    return of_numbers(std::move(values));
  }
  std::map<QString, int64_t> counts;
  bool all_short = true;
  for_some_values(tensors, [&](const Tensor& tensor, int64_t index) {
    const double number = number_at(tensor, index);
    const bool named = is_integer(tensor.dtype()) && number >= 0 && number < std::ssize(names);
    if (tensor.dtype() == DType::Bytes && tensor.values<BytesView>()[index].view().size() > kLongestKind)
      all_short = false;
    if (all_short) ++counts[named ? qstring(names[static_cast<size_t>(number)]) : value_text(tensor, index)];
  });
  return all_short ? std::optional(of_kinds(counts)) : std::nullopt;
}

}  // namespace

std::vector<Histogram> histograms_of(const QString& field, const std::vector<Tensor>& tensors, int batch_axes,
                                     const std::vector<std::string>& names) {
  std::vector<Histogram> histograms;
  const auto add = [&histograms](Histogram histogram, const QString& title, int64_t total, const char* noun) {
    histogram.title = title;
    histogram.summary.prepend((total > kMaxValues ? "A sample of " : "") + qstring(count_of(total, noun)) +
                              "; ");
    histograms.push_back(std::move(histogram));
  };
  if (std::optional<Histogram> values = of_values(tensors, names))
    add(std::move(*values), field, values_in(tensors), "value");
  std::vector<double> lengths;
  int64_t rows = 0;
  for (const Tensor& tensor : tensors) {
    const Shape& shape = tensor.shape();
    const bool has_length = shape.rank() > batch_axes;
    if (!has_length && tensor.dtype() != DType::Bytes) continue;
    int64_t own_rows = 1;
    for (int axis = 0; axis < std::min(batch_axes, shape.rank()); ++axis) own_rows *= shape[axis];
    rows += own_rows;
    for (int64_t row = 0; row < own_rows && std::ssize(lengths) < kMaxValues; ++row)
      lengths.push_back(has_length ? shape[batch_axes] : std::ssize(tensor.values<BytesView>()[row].view()));
  }
  if (histograms.empty() || std::ranges::adjacent_find(lengths, std::not_equal_to()) != lengths.end())
    add(of_numbers(lengths), "len(" + field + ")", rows, "row");
  return histograms;
}

}  // namespace headrace::ui
