#include "profile/profile.h"

#include <algorithm>

#include "core/memory.h"
#include "profile/memory_history.h"
#include "profile/node_record.h"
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

Profile::Profile(std::vector<NodeInfo> nodes, bool keep_spans)
    : nodes_(std::move(nodes)),
      epochs_(std::make_unique<SpanRow>()),
      memory_(std::make_unique<MemoryHistory>(share_of(1 << 20, nodes_.size(), 1 << 14))) {
  for (const NodeInfo& info : nodes_) {
    const size_t max_spans = keep_spans ? share_of(1 << 20, nodes_.size(), 1 << 14) : 0;
    records_.push_back(std::make_unique<NodeRecord>(*this, max_spans));
    totals_.nodes.push_back({.info = info});
  }
}

Profile::~Profile() = default;

double Profile::seconds() const {
  const Phase phase = phase_;
  if (phase == Phase::Running) return std::chrono::duration<double>(Clock::now() - began_).count();
  return phase == Phase::Finished ? total_seconds_ : 0;
}

Report Profile::report() const {
  std::unique_lock lock(mutex_);
  Report report = totals_;
  report.seconds = seconds();
  if (epoch_began_) report.epochs.back().seconds = report.seconds - *epoch_began_;
  const double first_waits = first_waits_;
  const int threads = threads_;
  lock.unlock();

  for (size_t index = 0; index < records_.size(); ++index)
    records_[index]->fill(report.nodes[index], report.seconds);
  judge(report, first_waits, threads);
  return report;
}

Timeline Profile::timeline(double from, double to, double resolution) const {
  const double now = seconds();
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
  if (epoch_began_ && *epoch_began_ <= to && now >= from) timeline.epochs.push_back(epoch_span(now));
  return timeline;
}

std::vector<MemorySample> Profile::memory(double from, double to, int points) const {
  const std::lock_guard lock(mutex_);
  return memory_->slice(from, to, points);
}

void Profile::start(int64_t planned_epochs, std::optional<int64_t> planned_elements, int threads,
                    double seconds_so_far) {
  const std::lock_guard lock(mutex_);
  totals_.planned_epochs = planned_epochs;
  totals_.planned_elements = planned_elements;
  threads_ = threads;
  began_ = Clock::now() - std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds_so_far));
  phase_ = Phase::Running;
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
    sample.bytes.push_back(node.bytes);
  }
  totals_.bytes = usage.bytes;
  totals_.peak_bytes = std::max(totals_.peak_bytes, usage.peak_bytes);
  totals_.counted_peak_bytes = usage.counted_peak_bytes;
  totals_.peak_pinned_bytes = std::max(totals_.peak_pinned_bytes, sample.gpu.pinned);
  totals_.peak_device_bytes = std::max(totals_.peak_device_bytes, sample.gpu.device);
  memory_->append(std::move(sample));
}

void Profile::count(std::string_view counter, int64_t amount) {
  const std::lock_guard lock(mutex_);
  int64_t& total = totals_.counters[std::string(counter)];
  total = static_cast<int64_t>(static_cast<uint64_t>(total) + amount);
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
