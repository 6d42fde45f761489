#include "ui/charts/flow_charts.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

constexpr size_t kMaxQueuesDrawn = 6;
// Samples are up to 10 ms apart, so a shorter window would show their jitter.
constexpr double kSteadyWindowSeconds = 0.2;
constexpr const char* kNotRecorded = "This run did not record it.";

bool records_flow(const std::vector<MemorySample>& samples) {
  return !samples.empty() && !samples.back().flow.empty();
}

std::vector<QPointF> rises_of(const std::vector<MemorySample>& samples, int node) {
  std::vector<QPointF> rises;
  for (const MemorySample& sample : samples) {
    if (sample.flow.empty()) continue;
    const auto count = static_cast<double>(sample.flow[node].elements);
    if (rises.empty() || count > rises.back().y()) rises.emplace_back(sample.seconds, count);
  }
  return rises;
}

// Interpolates between arrivals, so that evenly spaced elements give a level rate.
double count_at(const std::vector<QPointF>& rises, double seconds) {
  const auto next = std::ranges::upper_bound(rises, seconds, {}, &QPointF::x);
  if (next == rises.begin() || next == rises.end())
    return next == rises.begin() ? next->y() : rises.back().y();
  const QPointF& last = *std::prev(next);
  return std::lerp(last.y(), next->y(), (seconds - last.x()) / (next->x() - last.x()));
}

double fill_of(const BufferFill& buffer) {
  return buffer.capacity > 0 ? std::min(1.0, static_cast<double>(buffer.elements) / buffer.capacity) : 0;
}

QString fill_text(const BufferFill& buffer) {
  if (buffer.capacity <= 0) return "not in use";
  return qstring(format_count(buffer.elements) + " of " +
                 format_count(std::max(buffer.capacity, buffer.elements)));
}

}  // namespace

ThroughputChart::ThroughputChart(const TrackContext& context) : Chart(context, "Throughput") {
  connect(&design_, &Design::selection_changed, this, &ThroughputChart::invalidate);
}

std::vector<Legend::Entry> ThroughputChart::read() {
  const Report& report = run_.report();
  node_ = run_.node_named(design_.selected_node());
  if (node_ < 0) node_ = static_cast<int>(report.nodes.size()) - 1;
  const double gap = report.seconds / std::max<int64_t>(1, report.nodes[node_].elements);
  window_ = std::max({axis_.span() / 60, std::min(kSteadyWindowSeconds, report.seconds / 10), 1e-3});
  const double margin = window_ + 4 * gap;
  samples_ = read_samples({axis_.from() - margin, axis_.to() + margin}, plot().width());
  counts_ = rises_of(samples_, node_);
  // A long silence at the end is a stall. A short one is only the next element, still on its way.
  if (!counts_.empty() && samples_.back().seconds - counts_.back().x() > margin)
    counts_.emplace_back(samples_.back().seconds, counts_.back().y());

  curve_.clear();
  const double end = counts_.empty() ? 0 : share_of(report.seconds);
  const double size = samples_per_element(report, node_);
  const int points = static_cast<int>(std::ceil(end * plot().width() / kPixelsPerPoint / 2));
  for (int point = 0; points > 0 && point <= points; ++point) {
    const double share = end * point / points;
    curve_ << QPointF(share, size * rate_at(axis_.from() + share * axis_.span()));
  }
  return {};
}

double ThroughputChart::rate_at(double seconds) const {
  if (counts_.size() < 2 || seconds < counts_.front().x()) return 0;
  const double to = std::min(seconds + window_ / 2, counts_.back().x());
  const double from = std::max(to - window_, counts_.front().x());
  return (count_at(counts_, to) - count_at(counts_, from)) / (to - from);
}

Scale ThroughputChart::choose_scale(double height) const {
  const double highest = curve_.empty() ? 0 : std::ranges::max(curve_, {}, &QPointF::y).y();
  return Scale::of_counts(highest > 0 ? highest * 1.02 : 1, height, "/s");
}

std::vector<Curve> ThroughputChart::curves() const {
  const QColor colour = run_.colour(node_);
  return {{Curve::Style::Area, mix(theme().panel, colour, 0.3), curve_},
          {Curve::Style::Line, colour, curve_}};
}

QString ThroughputChart::remark() const { return counts_.empty() && !run_.live() ? kNotRecorded : ""; }

// The rate of samples comes first, since that is what the axis counts.
QStringList ThroughputChart::texts_of(double rate) const {
  QStringList texts = rate_texts(run_.report(), node_, rate);
  std::ranges::reverse(texts);
  return texts << "at " + run_.name(node_);
}

std::vector<Chart::Reading> ThroughputChart::readings_at(double seconds) const {
  if (counts_.empty()) return {};
  return {
      {run_.colour(node_), run_.name(node_), rate_texts(run_.report(), node_, rate_at(seconds)).join(", ")},
      {{}, "Averaged over", seconds_text(window_)}};
}

QStringList ThroughputChart::figures_at(double seconds) const {
  return counts_.empty() ? QStringList() : texts_of(rate_at(seconds));
}

QStringList ThroughputChart::figures_over(TimeRange range) const {
  range.to = std::min(range.to, run_.report().seconds);
  const double margin = window_ + range.length();
  const std::vector<QPointF> rises =
      rises_of(read_samples({range.from - margin, range.to + margin}, 600), node_);
  if (rises.empty() || range.length() <= 0) return {};
  return texts_of((count_at(rises, range.to) - count_at(rises, range.from)) / range.length());
}

QStringList ThroughputChart::figures() const {
  const Report& report = run_.report();
  if (counts_.empty() || report.seconds <= 0) return {};
  return texts_of(report.nodes[node_].elements / report.seconds);
}

QueueChart::QueueChart(const TrackContext& context) : Chart(context, "Queues") {
  connect(&design_, &Design::selection_changed, this, &QueueChart::invalidate);
}

std::vector<Legend::Entry> QueueChart::read() {
  // Reads more points than there are columns, because the profile keeps the fullest sample of each cell,
  // which would overstate a queue.
  samples_ = read_samples({axis_.from(), axis_.to()}, plot().width() * 2);
  std::erase_if(samples_, [](const MemorySample& sample) { return sample.flow.empty(); });
  nodes_.clear();
  const std::vector<NodeReport>& nodes = run_.report().nodes;
  for (int node = static_cast<int>(nodes.size()); node-- > 0;) {
    const auto has_room = [node](const MemorySample& sample) {
      return sample.flow[node].buffer.capacity > 0;
    };
    if (nodes[node].mean_fill > 0 || std::ranges::any_of(samples_, has_room)) nodes_.push_back(node);
  }
  const auto selected = std::ranges::find(nodes_, run_.node_named(design_.selected_node()));
  if (selected != nodes_.end()) std::rotate(nodes_.begin(), selected, selected + 1);

  colours_.resize(std::min(nodes_.size(), kMaxQueuesDrawn));
  for (size_t place = 0; place < colours_.size(); ++place) colours_[place] = run_.colour(nodes_[place]);
  colours_ = distinct_colours(colours_);
  std::vector<Legend::Entry> entries;
  entries.reserve(colours_.size() + 1);
  for (size_t place = 0; place < colours_.size(); ++place)
    entries.push_back(
        {run_.name(nodes_[place]), run_.name(nodes_[place]), colours_[place], Curve::Style::Line});
  if (const size_t more = nodes_.size() - colours_.size(); more > 0)
    entries.push_back({{}, QString("%1 more: select one to see it").arg(more), theme().panel});
  return entries;
}

Scale QueueChart::choose_scale(double height) const { return Scale::of_shares(height); }

// Averaged over a few pixels, since a queue empties and fills faster than a line could show.
std::vector<Curve> QueueChart::curves() const {
  const double cell = 2 * kPixelsPerPoint * pixel_seconds();
  std::vector<Curve> curves;
  for (size_t place = 0; place < colours_.size(); ++place) {
    const QString name = run_.name(nodes_[place]);
    if (!legend_.shows(name)) continue;
    Curve& curve = curves.emplace_back(Curve{Curve::Style::Line, legend_.shade(name, colours_[place])});
    for (size_t first = 0, end = 0; first < samples_.size(); first = end) {
      double sum = 0;
      const double cell_end = (std::floor(samples_[first].seconds / cell) + 1) * cell;
      do {
        sum += fill_of(samples_[end++].flow[nodes_[place]].buffer);
      } while (end < samples_.size() && samples_[end].seconds < cell_end);
      curve.points << QPointF(share_of(samples_[first].seconds), sum / (end - first));
      const double until = end < samples_.size() ? samples_[end].seconds : run_.report().seconds;
      if (until > cell_end + cell || end == samples_.size())
        curve.points << QPointF(share_of(until), sum / (end - first));
    }
  }
  return curves;
}

QString QueueChart::remark() const {
  if (!records_flow(samples_)) return run_.live() ? "" : kNotRecorded;
  return nodes_.empty() ? "No node works ahead of its reader." : "";
}

std::vector<Chart::Reading> QueueChart::readings_at(double seconds) const {
  constexpr size_t kMaxLines = 20;
  const MemorySample* sample = sample_at(seconds);
  std::vector<Reading> readings;
  for (size_t place = 0; sample && place < std::min(nodes_.size(), kMaxLines); ++place) {
    readings.push_back({place < colours_.size() ? colours_[place] : QColor(), run_.name(nodes_[place]),
                        fill_text(sample->flow[nodes_[place]].buffer)});
  }
  return readings;
}

template <typename Figure>
QStringList QueueChart::for_each_queue(Figure figure) const {
  QStringList lines;
  if (!records_flow(samples_)) return lines;
  for (const int node : nodes_) lines << run_.name(node) + " " + figure(node);
  return lines;
}

QStringList QueueChart::figures_at(double seconds) const {
  const MemorySample* sample = sample_at(seconds);
  return sample ? for_each_queue([sample](int node) { return fill_text(sample->flow[node].buffer); })
                : QStringList();
}

QStringList QueueChart::figures_over(TimeRange range) const {
  const std::vector<MemorySample> samples = read_samples(range, 1000);
  return for_each_queue([&](int node) {
    double seconds = 0;
    double filled = 0;
    for (size_t index = 0; index + 1 < samples.size(); ++index) {
      if (samples[index].flow.empty()) continue;
      const BufferFill& buffer = samples[index].flow[node].buffer;
      const double held =
          std::min(range.to, samples[index + 1].seconds) - std::max(range.from, samples[index].seconds);
      if (buffer.capacity <= 0 || held <= 0) continue;
      seconds += held;
      filled += held * fill_of(buffer);
    }
    return percent(seconds > 0 ? filled / seconds : 0) + " full";
  });
}

QStringList QueueChart::figures() const {
  return for_each_queue([this](int node) { return percent(run_.report().nodes[node].mean_fill) + " full"; });
}

}  // namespace headrace::ui
