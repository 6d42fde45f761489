#include "profile/span_row.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace headrace {
namespace {

constexpr size_t kKinds = static_cast<size_t>(SpanKind::Epoch) + 1;

Span merge(std::span<const Span> parts) {
  if (parts.size() == 1) return parts.front();
  std::array<double, kKinds> busy{};
  Span whole{.begin = parts.front().begin, .end = parts.back().end, .merged = 0};
  for (const Span& part : parts) {
    busy[static_cast<size_t>(part.kind)] += part.busy;
    if (__builtin_add_overflow(whole.merged, part.merged, &whole.merged)) whole.merged = UINT32_MAX;
  }
  const auto* busiest = std::max_element(busy.begin(), busy.end());
  whole.kind = static_cast<SpanKind>(busiest - busy.begin());
  whole.busy = *busiest;
  return whole;
}

// Groups follow a fixed grid, so that a live view does not shimmer as it scrolls.
std::vector<Span> coarsen(std::span<const Span> spans, double resolution) {
  if (resolution <= 0) return {spans.begin(), spans.end()};
  const auto narrow = [&](const Span& span) { return span.end - span.begin < resolution; };
  std::vector<Span> coarse;
  for (size_t first = 0; first < spans.size();) {
    size_t end = first + 1;
    if (narrow(spans[first])) {
      const double cell_end = (std::floor(spans[first].begin / resolution) + 1) * resolution;
      while (end < spans.size() && spans[end].begin < cell_end && narrow(spans[end])) ++end;
    }
    coarse.push_back(merge(spans.subspan(first, end - first)));
    first = end;
  }
  return coarse;
}

}  // namespace

std::string_view name_of(SpanKind kind) {
  static constexpr std::array<std::string_view, kKinds> kNames{"work", "open", "read",   "map",    "train",
                                                               "wait", "copy", "kernel", "decode", "epoch"};
  return kNames[static_cast<size_t>(kind)];
}

void SpanRow::fold() {
  const auto older = std::span(spans_).first(spans_.size() * 3 / 4);
  if (older.size() < 2) return;
  // A cell of the grid gives two spans at most.
  const double resolution =
      (older.back().end - older.front().begin) / (static_cast<double>(older.size()) / 6);
  std::vector<Span> folded = coarsen(older, std::max(resolution, 1e-9));
  folded.insert(folded.end(), spans_.begin() + static_cast<ptrdiff_t>(older.size()), spans_.end());
  spans_ = std::move(folded);
}

std::vector<Span> SpanRow::slice(double from, double to, double resolution) const {
  const auto first =
      std::partition_point(spans_.begin(), spans_.end(), [&](const Span& span) { return span.end < from; });
  const auto last =
      std::partition_point(first, spans_.end(), [&](const Span& span) { return span.begin <= to; });
  return coarsen({first, last}, resolution);
}

}  // namespace headrace
