#include "profile/profile.h"

#include <algorithm>
#include <limits>

#include "core/memory.h"
#include "core/process_memory.h"
#include "profile/memory_history.h"
#include "profile/node_record.h"
#include "profile/snapshot.h"
#include "profile/thread_log.h"
#include "profile/verdict.h"

namespace headrace {
namespace {

constexpr size_t kSkippedExamples = 20;
constexpr size_t kMaxEpochSpans = 4096;
constexpr size_t kMaxEpochReports = 100'000;
constexpr size_t kMaxTunings = 1000;

size_t share_of(size_t total, size_t nodes, size_t most) {
  return std::clamp<size_t>(total / nodes, 256, most);
}

}  // namespace

Profile::Profile(std::vector<NodeInfo> nodes, bool keep_spans, Detail detail)
    : nodes_(std::move(nodes)),
      buffered_seconds_(nodes_.size()),
      epochs_(std::make_unique<SpanRow>()),
      memory_(std::make_unique<MemoryHistory>(share_of(1 << 20, nodes_.size(), 1 << 14))) {
  const size_t max_spans = detail.spans > 0 ? share_of(detail.spans, nodes_.size(), SIZE_MAX)
                                            : share_of(1 << 20, nodes_.size(), 1 << 14);
  if (keep_spans && detail.flow) thread_log_ = std::make_unique<ThreadLog>(max_spans * nodes_.size());
  for (const NodeInfo& info : nodes_) {
    records_.push_back(std::make_unique<NodeRecord>(*this, keep_spans ? max_spans : 0, thread_log_.get(),
                                                    static_cast<int>(records_.size())));
    totals_.nodes.push_back({.info = info});
  }
}

Profile::~Profile() = default;

double Profile::seconds() const {
  const Phase phase = phase_;
  if (phase == Phase::Running) return std::chrono::duration<double>(Clock::now() - began_).count();
  return total_seconds_;
}

Report Profile::report() const {
  std::unique_lock lock(mutex_);
  Report report = totals_;
  if (is_copy_) return report;
  report.seconds = seconds();
  if (epoch_began_) report.epochs.back().seconds = report.seconds - *epoch_began_;
  const double first_waits = first_waits_;
  const int threads = threads_;
  lock.unlock();

  for (size_t index = 0; index < records_.size(); ++index)
    records_[index]->fill(report.nodes[index], report.seconds);
  if (thread_log_ && report.seconds > 0) share_idle_time(report);
  if (!report.epochs.empty()) judge(report, first_waits, threads);
  return report;
}

// An idle node counts as starved while it is waiting for its inputs, and as blocked otherwise.
void Profile::share_idle_time(Report& report) const {
  std::vector<double> asked;
  asked.reserve(nodes_.size());
  for (NodeReport& node : report.nodes) {
    double asking = 0;
    for (const int input : node.info.inputs) asking += asked[input];
    const double own = records_[asked.size()]->asked_seconds(report.seconds);
    asked.push_back(own > 0 ? own : asking);  // a map fused into the next gets no requests
    node.starved_share = std::min(1 - node.busy_share, asking / report.seconds);
    node.blocked_share = 1 - node.busy_share - node.starved_share;
  }
}

Timeline Profile::lanes(double from, double to, double resolution, std::optional<double> now) const {
  Timeline timeline;
  const auto add = [&](int node, Lane lane) {
    lane.node = node;
    timeline.lanes.push_back(std::move(lane));
  };
  for (int node = 0; node < std::ssize(records_); ++node)
    add(node, records_[node]->lane(from, to, resolution, now));
  for (int node = 0; node < std::ssize(records_); ++node) {
    for (Lane& lane : records_[node]->gpu_lanes(from, to, resolution)) add(node, std::move(lane));
  }
  const std::lock_guard lock(mutex_);
  timeline.epochs = epochs_->slice(from, to, resolution);
  if (now && epoch_began_ && *epoch_began_ <= to && *now >= from) timeline.epochs.push_back(epoch_span(*now));
  return timeline;
}

Timeline Profile::timeline(double from, double to, double resolution) const {
  return lanes(from, to, resolution, seconds());
}

std::vector<ThreadLane> Profile::threads(double from, double to, double resolution) const {
  return thread_log_ ? thread_log_->lanes(from, to, resolution) : std::vector<ThreadLane>();
}

std::vector<SpanStatistics> Profile::statistics(double from, double to) const {
  std::vector<SpanStatistics> all;
  for (const auto& record : records_)
    std::ranges::copy(record->statistics(from, to), std::back_inserter(all));
  return all;
}

std::vector<JourneyStop> Profile::journey(int node, const Span& span) const {
  std::vector<std::vector<Visit>> visits;
  visits.reserve(records_.size());
  for (const auto& record : records_) visits.push_back(record->visits_after(-1));
  return trace_journey(nodes_, visits, node, span);
}

ProfileSnapshot Profile::excerpt(double since) const {
  constexpr double kForEver = std::numeric_limits<double>::infinity();
  const bool was_finished = finished();
  ProfileSnapshot excerpt{report(), was_finished, lanes(since, kForEver, 0, std::nullopt),
                          threads(since, kForEver, 0)};
  for (const auto& record : records_) excerpt.visits.push_back(record->visits_after(since));
  const std::lock_guard lock(mutex_);
  excerpt.samples = memory_->after(since);
  return excerpt;
}

void Profile::absorb(const ProfileSnapshot& excerpt) {
  for (const Lane& lane : excerpt.timeline.lanes) records_[lane.node]->absorb(lane);
  for (size_t node = 0; node < excerpt.visits.size(); ++node) records_[node]->absorb(excerpt.visits[node]);
  if (thread_log_) thread_log_->absorb(excerpt.threads);

  const std::lock_guard lock(mutex_);
  is_copy_ = true;
  totals_ = excerpt.report;
  for (size_t node = 0; node < nodes_.size(); ++node) totals_.nodes[node].info = nodes_[node];
  for (const Span& epoch : excerpt.timeline.epochs) {
    if (epoch.end > epochs_->latest()) epochs_->append(epoch);
    if (epochs_->size() > kMaxEpochSpans) epochs_->fold();
  }
  for (const MemorySample& sample : excerpt.samples) {
    if (sample.seconds <= sampled_at_) continue;
    sampled_at_ = sample.seconds;
    memory_->append(sample);
  }
  epoch_began_.reset();
  if (!excerpt.finished && !totals_.epochs.empty())
    epoch_began_ = std::max(epochs_->latest(), totals_.seconds - totals_.epochs.back().seconds);
  total_seconds_ = totals_.seconds;
  phase_ = excerpt.finished ? Phase::Finished : Phase::Copying;
}

std::vector<MemorySample> Profile::memory(double from, double to, int points) const {
  const std::lock_guard lock(mutex_);
  return memory_->slice(from, to, points);
}

void Profile::start(int64_t planned_epochs, std::optional<int64_t> planned_elements, int threads,
                    double seconds_so_far, int64_t memory_budget) {
  const std::lock_guard lock(mutex_);
  totals_.memory_budget = memory_budget;
  if (thread_log_) resident_before_ = resident_bytes();
  totals_.planned_epochs = planned_epochs;
  totals_.planned_elements = planned_elements;
  threads_ = threads;
  began_ = Clock::now() - std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds_so_far));
  totals_.began_at =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count() -
      seconds_so_far;
  phase_ = Phase::Running;
}

void Profile::set_rank(int64_t rank, int64_t ranks) {
  const std::lock_guard lock(mutex_);
  totals_.rank = rank;
  totals_.ranks = ranks;
}

void Profile::begin_epoch() {
  const std::lock_guard lock(mutex_);
  epoch_began_ = seconds();
  ++totals_.epoch;
  auto& epochs = totals_.epochs;
  if (epochs.size() == kMaxEpochReports) epochs.erase(epochs.begin(), epochs.begin() + kMaxEpochReports / 2);
  epochs.emplace_back();
}

void Profile::delivered(int64_t elements, double waited_seconds) {
  const std::lock_guard lock(mutex_);
  if (totals_.elements == 0 && elements > 0) totals_.first_element_seconds = seconds();
  if (totals_.epochs.back().elements == 0) first_waits_ += waited_seconds;
  totals_.consumer_wait_seconds += waited_seconds;
  totals_.elements += elements;
  totals_.epochs.back().elements += elements;
}

Span Profile::epoch_span(double now) const {
  const double end = std::max(now, *epoch_began_);
  return {.begin = *epoch_began_,
          .end = end,
          .busy = end - *epoch_began_,
          .number = totals_.epoch,
          .kind = SpanKind::Epoch};
}

void Profile::end_epoch() {
  const std::lock_guard lock(mutex_);
  if (!epoch_began_) return;
  const Span span = epoch_span(seconds());
  totals_.epochs.back().seconds = span.busy;
  epochs_->append(span);
  if (epochs_->size() > kMaxEpochSpans) epochs_->fold();
  epoch_began_.reset();
}

void Profile::finish() {
  end_epoch();
  total_seconds_ = seconds();
  phase_ = Phase::Finished;
}

void Profile::sample_memory(const MemoryLedger& ledger) {
  const MemoryLedger::Usage usage = ledger.usage();
  const std::lock_guard lock(mutex_);
  MemorySample sample{.seconds = seconds(), .gpu = gpu_bytes_ ? gpu_bytes_() : GpuBytes()};
  for (int index = 0; index < static_cast<int>(nodes_.size()); ++index) {
    NodeReport& node = totals_.nodes[index];
    node.bytes = std::max<int64_t>(0, ledger.bytes(index));  // a transfer may be half done
    node.peak_bytes = ledger.peak_bytes(index);
    sample.bytes.push_back(node.bytes + ledger.idle_bytes(index));
  }
  totals_.bytes = usage.bytes;
  totals_.peak_bytes = std::max(totals_.peak_bytes, usage.peak_bytes);
  totals_.counted_peak_bytes = usage.counted_peak_bytes;
  totals_.peak_pinned_bytes = std::max(totals_.peak_pinned_bytes, sample.gpu.pinned);
  totals_.peak_device_bytes = std::max(totals_.peak_device_bytes, sample.gpu.device);
  if (thread_log_) sample_flow(sample);
  memory_->append(std::move(sample));
}

void Profile::sample_flow(MemorySample& sample) {
  const std::optional<ProcessMemory> watched = watched_process_memory();
  sample.resident = watched ? watched->bytes : std::max<int64_t>(0, resident_bytes() - resident_before_);
  totals_.peak_resident_bytes = std::max(totals_.peak_resident_bytes, sample.resident);
  const double passed = sampled_at_ < 0 ? 0 : sample.seconds - sampled_at_;
  sampled_at_ = sample.seconds;
  for (size_t node = 0; node < records_.size(); ++node) {
    const BufferFill buffer = sample.flow.emplace_back(records_[node]->flow()).buffer;
    if (buffer.capacity <= 0 || passed <= 0) continue;
    const double fill = std::clamp(static_cast<double>(buffer.elements) / buffer.capacity, 0.0, 1.0);
    buffered_seconds_[node] += passed;
    totals_.nodes[node].mean_fill +=
        (fill - totals_.nodes[node].mean_fill) * passed / buffered_seconds_[node];
  }
}

void Profile::count(std::string_view counter, int64_t amount) {
  const std::lock_guard lock(mutex_);
  int64_t& total = totals_.counters[std::string(counter)];
  total = static_cast<int64_t>(static_cast<uint64_t>(total) + amount);
}

void Profile::decoded(std::string_view decoder) {
  const std::lock_guard lock(mutex_);
  ++totals_.decoders[std::string(decoder)];
}

void Profile::skipped(int node, int64_t elements, const std::vector<Problem>& examples) {
  records_[node]->add_skipped(elements);
  const std::lock_guard lock(mutex_);
  for (const Problem& example : examples) {
    const bool known =
        std::any_of(totals_.skipped.begin(), totals_.skipped.end(),
                    [&](const Problem& earlier) { return earlier.message == example.message; });
    if (!known && totals_.skipped.size() < kSkippedExamples) totals_.skipped.push_back(example);
  }
}

void Profile::tuned(int node, std::string setting, int64_t value, std::string reason) {
  const std::lock_guard lock(mutex_);
  totals_.nodes[node].tuned[setting] = value;
  if (totals_.tuning.size() == kMaxTunings) totals_.tuning.erase(totals_.tuning.begin());
  totals_.tuning.push_back({seconds(), nodes_[node].id, std::move(setting), value, std::move(reason)});
}

void Profile::watch_gpu(std::string name, std::function<GpuBytes()> taken) {
  const std::lock_guard lock(mutex_);
  totals_.gpu = std::move(name);
  gpu_bytes_ = std::move(taken);
}

}  // namespace headrace
