#include "profile/node_record.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/data/origins.h"
#include "core/text.h"
#include "profile/profile.h"
#include "profile/thread_log.h"

namespace headrace {
namespace {

constexpr double kSliverSeconds = 50e-6;
constexpr size_t kMaxVisits = 1 << 16;

// The length of `count` spans. For merged spans it is their mean.
struct Length {
  float seconds = 0;
  uint32_t count = 1;
};

// The nearest rank among `total` spans.
double quantile(std::span<Length> lengths, int64_t total, double share) {
  auto rank = static_cast<int64_t>(std::ceil(share * static_cast<double>(total)));
  while (lengths.size() > 1) {
    const std::span<Length> lower = lengths.first(lengths.size() / 2);
    std::ranges::nth_element(lengths, lengths.begin() + std::ssize(lower), {}, &Length::seconds);
    int64_t below = 0;
    for (const Length& length : lower) below += length.count;
    lengths = rank <= below ? lower : lengths.subspan(lower.size());
    if (rank > below) rank -= below;
  }
  return lengths.front().seconds;
}

}  // namespace

NodeRecord::NodeRecord(const Profile& profile, size_t max_spans, ThreadLog* threads, int index)
    : profile_(profile),
      max_spans_(max_spans),
      threads_(threads),
      index_(index),
      visits_(std::min(max_spans, kMaxVisits)) {}

double NodeRecord::now() const { return profile_.seconds(); }

int NodeRecord::begin(SpanKind kind, double at, int64_t number) {
  const std::lock_guard lock(mutex_);
  auto row =
      std::find_if(rows_.begin(), rows_.end(), [](const Row& candidate) { return !candidate.under_way; });
  if (row == rows_.end()) row = rows_.emplace(rows_.end());
  row->under_way = Span{.begin = std::max(at, row->free_since), .number = number, .kind = kind};
  peak_calls_ = std::max(peak_calls_, ++calls_);
  return static_cast<int>(row - rows_.begin());
}

void NodeRecord::end(int row, double at) {
  const std::lock_guard lock(mutex_);
  const Span span = *std::exchange(rows_[row].under_way, std::nullopt);
  --calls_;
  if (span.kind != SpanKind::Wait) self_seconds_ += std::max(0.0, at - span.begin);
  store(rows_[row], span, at);
}

void NodeRecord::add_work(double from, double to) {
  const std::lock_guard lock(mutex_);
  self_seconds_ += to - from;
  const bool sliver = to - from < kSliverSeconds;
  // Very short spans between a parallel node's calls would only clutter the timeline.
  if (sliver && allowed_calls_ > 0) return;
  auto row = std::find_if(rows_.begin(), rows_.end(), [&](const Row& candidate) {
    return !candidate.under_way && candidate.free_since <= from;
  });
  if (row == rows_.end()) {
    if (allowed_calls_ > 0 || (sliver && !rows_.empty())) return;
    row = rows_.emplace(rows_.end());
  }
  store(*row, {.begin = from}, to);
}

void NodeRecord::add_gpu_work(std::string_view stream, SpanKind kind, double from, double to) {
  const std::lock_guard lock(mutex_);
  GpuStream& row = gpu_streams_[std::string(stream)];
  row.seconds += std::max(0.0, to - from);
  // The GPU's clock is matched to ours only to within microseconds.
  from = std::max(from, row.free_since);
  row.free_since = to = std::max(to, from);
  if (max_spans_ == 0) return;
  row.spans.append({.begin = from, .end = to, .busy = to - from, .kind = kind});
  if (row.spans.size() >= max_spans_) row.spans.fold();
}

void NodeRecord::store(Row& row, Span span, double at) {
  span.end = row.free_since = std::max(at, span.begin);
  span.busy = span.end - span.begin;
  if (max_spans_ == 0) return;
  keep(row, span);
  span.node = static_cast<uint16_t>(index_);
  if (threads_ != nullptr && span.kind != SpanKind::Wait) threads_->add(span);
}

void NodeRecord::keep(Row& row, const Span& span) {
  row.spans.append(span);
  if (++stored_spans_ < std::max(max_spans_, fold_at_)) return;
  stored_spans_ = 0;
  for (Row& each : rows_) {
    each.spans.fold();
    stored_spans_ += each.spans.size();
  }
  fold_at_ = stored_spans_ * 3 / 2;  // with very many rows, a few spans each can exceed the limit
}

void NodeRecord::allow_parallel_calls(int calls) {
  const std::lock_guard lock(mutex_);
  if (allowed_calls_ > 0) {
    const double at = now();
    earlier_call_seconds_ += allowed_calls_ * (at - std::exchange(allowed_since_, at));
  }
  allowed_calls_ = calls;
  most_allowed_calls_ = std::max(most_allowed_calls_, calls);
}

void NodeRecord::set_traces(int traces, double seconds) {
  const std::lock_guard lock(mutex_);
  traces_ = traces;
  trace_seconds_ = seconds;
}

void NodeRecord::change_buffer(BufferFill before, BufferFill after) {
  if (!keeps_flow()) return;
  buffered_.fetch_add(after.elements - before.elements, std::memory_order_relaxed);
  buffer_capacity_.fetch_add(after.capacity - before.capacity, std::memory_order_relaxed);
}

double NodeRecord::begin_visit(Visit::Kind kind) {
  const double at = now();
  if (kind == Visit::Kind::Call) return at;
  const std::lock_guard lock(mutex_);
  ++askers_;
  asked_seconds_ -= at;
  return at;
}

void NodeRecord::note_if_slow(double began, double ended, const Origins& origins) {
  constexpr size_t kMostKept = 24;
  constexpr double kLeastSeconds = 1e-3;
  constexpr int64_t kMostNamed = 3;
  const auto seconds_of = [](const SlowCall& call) { return call.end - call.begin; };
  if (ended - began <= (slowest_.size() < kMostKept ? kLeastSeconds : seconds_of(slowest_.back()))) return;
  int64_t elements = 0;
  for (size_t index = 0; index < origins.stretch_count(); ++index) elements += origins.stretch(index).count;
  std::vector<std::string> names(std::min(elements, kMostNamed));
  for (int64_t element = 0; element < std::ssize(names); ++element) names[element] = origins.name(element);
  if (names.empty() || names.front().empty()) return;
  const std::string more =
      elements > kMostNamed ? fmt::format(" and {} more", format_count(elements - kMostNamed)) : "";
  slowest_.insert(std::ranges::upper_bound(slowest_, ended - began, std::greater(), seconds_of),
                  {began, ended, join(names, ", ") + more});
  if (slowest_.size() > kMostKept) slowest_.pop_back();
}

void NodeRecord::end_visit(Visit::Kind kind, double began, const Origins* origins) {
  const double at = now();
  const std::lock_guard lock(mutex_);
  if (origins != nullptr) visits_.append(kind, began, at, *origins);
  // Any other node's delivery is mostly its input's time.
  if (origins != nullptr && (kind == Visit::Kind::Call || profile_.nodes()[index_].inputs.empty()))
    note_if_slow(began, at, *origins);
  if (kind == Visit::Kind::Call) return;
  --askers_;
  asked_seconds_ += at;
}

double NodeRecord::asked_seconds(double at) const {
  const std::lock_guard lock(mutex_);
  return std::max(0.0, asked_seconds_ + askers_ * at);
}

std::vector<Visit> NodeRecord::visits_after(double seconds) const {
  const std::lock_guard lock(mutex_);
  return visits_.after(seconds);
}

std::vector<SpanStatistics> NodeRecord::statistics(double from, double to) const {
  std::array<SpanStatistics, kSpanKinds> by_kind;
  std::array<std::vector<Length>, kSpanKinds> lengths;
  const auto add = [&](const Span& span) {
    const double length = span.end - span.begin;
    const double inside = std::min(span.end, to) - std::max(span.begin, from);
    if (inside <= 0 && length > 0 && to > from) return;  // it only touches the interval's edge
    const double share = length > 0 ? inside / length : 1;
    const auto add_kind = [&](SpanKind kind, double busy, uint32_t spans) {
      const auto count = static_cast<uint32_t>(std::max(1.0, std::round(spans * share)));
      SpanStatistics& statistics = by_kind[static_cast<size_t>(kind)];
      statistics.count += count;
      statistics.total += busy * share;
      statistics.approximate |= span.merged > 1;
      lengths[static_cast<size_t>(kind)].push_back({static_cast<float>(busy / spans), count});
    };
    // The consumer's steps and waits alternate.
    if (span.merged == 1 || (span.kind != SpanKind::Train && span.kind != SpanKind::Wait))
      return add_kind(span.kind, span.busy, span.merged);
    add_kind(span.kind, span.busy, span.merged - span.merged / 2);
    add_kind(span.kind == SpanKind::Wait ? SpanKind::Train : SpanKind::Wait,
             std::max(0.0, length - span.busy), span.merged / 2);
  };
  {
    const std::lock_guard lock(mutex_);
    for (const Row& row : rows_) row.spans.for_each(from, to, add);
    for (const auto& [name, stream] : gpu_streams_) stream.spans.for_each(from, to, add);
  }
  std::vector<SpanStatistics> found;
  for (size_t kind = 0; kind < kSpanKinds; ++kind) {
    if (lengths[kind].empty()) continue;
    SpanStatistics& statistics = found.emplace_back(by_kind[kind]);
    statistics.node = index_;
    statistics.kind = static_cast<SpanKind>(kind);
    statistics.median = quantile(lengths[kind], statistics.count, 0.5);
    statistics.p99 = quantile(lengths[kind], statistics.count, 0.99);
  }
  return found;
}

void NodeRecord::absorb(const Lane& lane) {
  const std::lock_guard lock(mutex_);
  if (lane.gpu.empty()) rows_.resize(std::max(rows_.size(), lane.rows.size()));
  for (size_t index = 0; index < lane.rows.size(); ++index) {
    SpanRow& spans = lane.gpu.empty() ? rows_[index].spans : gpu_streams_[lane.gpu].spans;
    const double known = spans.latest();
    for (Span span : lane.rows[index]) {
      if (span.end <= known) continue;
      span.begin = std::max(span.begin, spans.latest());
      span.end = std::max(span.end, span.begin);
      lane.gpu.empty() ? keep(rows_[index], span) : spans.append(span);
    }
    if (!lane.gpu.empty() && spans.size() >= max_spans_) spans.fold();
  }
}

void NodeRecord::absorb(const std::vector<Visit>& visits) {
  const std::lock_guard lock(mutex_);
  const double known = visits_.latest();
  for (const Visit& visit : visits) {
    if (visit.ended > known) visits_.append(visit);
  }
}

void NodeRecord::fill(NodeReport& report, double at) const {
  report.elements = elements_;
  report.skipped = skipped_;
  report.buffer = flow().buffer;
  const std::lock_guard lock(mutex_);
  report.slowest = slowest_;
  report.self_seconds = self_seconds_;
  for (const Row& row : rows_) {
    if (row.under_way && row.under_way->kind != SpanKind::Wait) {
      report.self_seconds += std::max(0.0, at - row.under_way->begin);
    }
  }
  // A tuned node's busy share is relative to the calls that it was allowed at each moment. Several passes at
  // once can exceed that number.
  const bool within_allowance = allowed_calls_ > 0 && peak_calls_ <= most_allowed_calls_;
  report.parallelism = within_allowance ? allowed_calls_ : std::max(1, peak_calls_);
  const double call_seconds = within_allowance
                                  ? earlier_call_seconds_ + allowed_calls_ * (at - allowed_since_)
                                  : at * report.parallelism;
  report.busy_share = call_seconds > 0 ? std::min(1.0, report.self_seconds / call_seconds) : 0;
  for (const auto& [name, stream] : gpu_streams_)
    report.gpu_seconds = std::max(report.gpu_seconds, stream.seconds);
  if (at > 0) report.busy_share = std::clamp(report.gpu_seconds / at, report.busy_share, 1.0);
  if (at > 0) report.busy_share = std::clamp(reader_waits_ / at, report.busy_share, 1.0);
  report.traces = traces_;
  report.trace_seconds = trace_seconds_;
}

Lane NodeRecord::lane(double from, double to, double resolution, std::optional<double> at) const {
  const std::lock_guard lock(mutex_);
  Lane lane;
  for (const Row& row : rows_) {
    auto& spans = lane.rows.emplace_back(row.spans.slice(from, to, resolution));
    if (max_spans_ > 0 && row.under_way && at && row.under_way->begin <= to && *at >= from) {
      Span& span = spans.emplace_back(*row.under_way);
      span.end = std::max(*at, span.begin);
      span.busy = span.end - span.begin;
    }
  }
  return lane;
}

std::vector<Lane> NodeRecord::gpu_lanes(double from, double to, double resolution) const {
  const std::lock_guard lock(mutex_);
  std::vector<Lane> lanes;
  lanes.reserve(gpu_streams_.size());
  for (const auto& [name, stream] : gpu_streams_)
    lanes.push_back({.rows = {stream.spans.slice(from, to, resolution)}, .gpu = name});
  return lanes;
}

}  // namespace headrace
