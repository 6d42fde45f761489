#include "ui/charts/flow_charts.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

constexpr double kPixelsPerPoint = 4;
constexpr double kLeastRowHeight = 14;
constexpr double kSteadyWindowSeconds =
    0.2;  // samples are up to 10 ms apart, so less would show their jitter
constexpr const char* kNotRecorded = "This run did not record it.";

bool has_flow(const std::vector<MemorySample>& samples) {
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

// As if each element came bit by bit since the one before, so that steady steps give a level rate.
double count_at(const std::vector<QPointF>& rises, double seconds) {
  const auto next = std::ranges::upper_bound(rises, seconds, {}, &QPointF::x);
  if (next == rises.begin() || next == rises.end())
    return next == rises.begin() ? next->y() : rises.back().y();
  const QPointF& last = *std::prev(next);
  return std::lerp(last.y(), next->y(), (seconds - last.x()) / (next->x() - last.x()));
}

// The next of 1, 1.5, 2, 3, 4, 6, 8, 10, ...
double round_up(double rate) {
  const double decade = std::pow(10, std::floor(std::log10(std::max(rate, 0.01))));
  for (const double step : {1.5, 2.0, 3.0, 4.0, 6.0, 8.0}) {
    if (rate < decade * step) return decade * step;
  }
  return decade * 10;
}

QString rate_text(double rate) { return format_rate(rate) + "/s"; }

QString fill_text(const BufferFill& buffer) {
  return qstring(format_count(buffer.elements) + " of " + format_count(buffer.capacity));
}

}  // namespace

ThroughputChart::ThroughputChart(const TrackContext& context) : Chart(context, "Throughput") {
  connect(&design_, &Design::selection_changed, this, &ThroughputChart::invalidate);
}

void ThroughputChart::fetch() {
  counts_.clear();
  if (!run_.profile()) return;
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
}

double ThroughputChart::rate_at(double seconds) const {
  if (counts_.size() < 2 || seconds < counts_.front().x()) return 0;
  const double to = std::min(seconds + window_ / 2, counts_.back().x());
  const double from = std::max(to - window_, counts_.front().x());
  return (count_at(counts_, to) - count_at(counts_, from)) / (to - from);
}

void ThroughputChart::plot_data(QPainter& painter) {
  if (counts_.empty()) return paint_remark(painter, run_.live() ? "" : kNotRecorded);
  const QRectF box = plot().adjusted(0, 4, 0, -3);
  const double end = x_of(run_.report().seconds);
  if (end <= box.left()) return;
  QPolygonF curve;
  const int points = static_cast<int>(std::ceil((end - box.left()) / kPixelsPerPoint));
  for (int point = 0; point <= points; ++point) {
    const double x = std::min(end, box.left() + point * kPixelsPerPoint);
    curve << QPointF(x, rate_at(seconds_at(x)));
  }
  const double top = round_up(std::ranges::max(curve, {}, &QPointF::y).y());
  for (QPointF& point : curve) point.setY(box.bottom() - point.y() / top * box.height());

  painter.setPen(Qt::NoPen);
  painter.setBrush(mix(theme().panel, run_.colour(node_), 0.3));
  painter.drawPolygon(QPolygonF(curve) << QPointF(end, box.bottom()) << box.bottomLeft());
  painter.setBrush(Qt::NoBrush);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(run_.colour(node_), 0));  // a hairline, which is many times quicker to draw
  painter.drawPolyline(curve);
  painter.setRenderHint(QPainter::Antialiasing, false);
  paint_tag(painter, {box.left() + 1, 2}, rate_text(top), theme().muted);
}

QStringList ThroughputChart::figures_at(double seconds) const {
  if (counts_.empty()) return {};
  return {run_.name(node_) + " " + rate_text(rate_at(seconds))};
}

QStringList ThroughputChart::figures_over(TimeRange range) const {
  range.to = std::min(range.to, run_.report().seconds);
  const double margin = window_ + range.length();
  const std::vector<QPointF> rises =
      rises_of(read_samples({range.from - margin, range.to + margin}, 600), node_);
  if (rises.empty() || range.length() <= 0) return {};
  return {run_.name(node_) + " " +
          rate_text((count_at(rises, range.to) - count_at(rises, range.from)) / range.length())};
}

QStringList ThroughputChart::figures() const {
  const Report& report = run_.report();
  if (counts_.empty() || report.seconds <= 0) return {};
  return {run_.name(node_) + " " + rate_text(report.nodes[node_].elements / report.seconds), "on average"};
}

QString ThroughputChart::tooltip_at(QPointF point) {
  freshen();
  if (point.x() < plot().left()) return "Select a node to see its throughput.";
  const double seconds = seconds_at(point.x());
  if (counts_.empty() || seconds > run_.report().seconds) return {};
  return run_.name(node_) + ": " + format_rate(rate_at(seconds)) + " elements a second\nover " +
         qstring(format_seconds(window_));
}

QueueChart::QueueChart(const TrackContext& context) : Chart(context, "Queues") {
  connect(&design_, &Design::selection_changed, this, &QueueChart::invalidate);
}

void QueueChart::fetch() {
  // More than there are columns: the profile picks the fullest of each cell, which would overstate a queue.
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
}

size_t QueueChart::row_count() const {
  return std::min(nodes_.size(), static_cast<size_t>(std::max(1.0, (area().height() - 3) / kLeastRowHeight)));
}

void QueueChart::paint_row(QPainter& painter, int node, const QRectF& row) const {
  double most = 1;
  for (const MemorySample& sample : samples_) {
    const BufferFill& buffer = sample.flow[node].buffer;
    most = std::max<double>(most, std::max(buffer.capacity, buffer.elements));
  }
  const QColor colour = mix(theme().panel, run_.colour(node), 0.8);
  const std::vector<Step> columns = steps();
  std::vector<Step> capacities;
  for (size_t first = 0, end = 0; first < columns.size(); first = end) {
    double elements = 0;
    int64_t capacity = 0;
    do {
      elements += samples_[end].flow[node].buffer.elements;
      capacity = std::max(capacity, samples_[end].flow[node].buffer.capacity);
      ++end;
    } while (end < columns.size() && columns[end].left - columns[first].left < kPixelsPerPoint - 1);
    const Step cell{columns[first].left, columns[end - 1].right, capacity / most * row.height()};
    const double height = std::round(elements / (end - first) / most * row.height());
    if (height > 0 && cell.right > cell.left)
      painter.fillRect(QRectF(cell.left, row.bottom() - height, cell.right - cell.left, height), colour);
    capacities.push_back(cell);
  }
  paint_steps(painter, capacities, row.bottom(), theme().wire);
  paint_tag(painter, row.topLeft() + QPointF(1, 1), run_.name(node), theme().text);
}

void QueueChart::plot_data(QPainter& painter) {
  if (!has_flow(samples_)) return paint_remark(painter, run_.live() ? "" : kNotRecorded);
  if (nodes_.empty()) return paint_remark(painter, "No node works ahead of its reader.");
  std::vector<int> shown(nodes_.begin(), nodes_.begin() + row_count());
  std::ranges::sort(shown);
  const double pitch = std::floor((area().height() - 3) / shown.size());
  for (size_t row = 0; row < shown.size(); ++row)
    paint_row(painter, shown[row], {plot().left(), 3 + row * pitch, plot().width(), pitch - 3});
  if (shown.size() == nodes_.size()) return;
  painter.setPen(theme().muted);
  painter.drawText(QRectF(0, 4, plot().left() - 6, 13), Qt::AlignRight,
                   QString("%1 of %2").arg(shown.size()).arg(nodes_.size()));
}

template <typename Figure>
QStringList QueueChart::for_each_queue(Figure figure) const {
  QStringList lines;
  if (!has_flow(samples_)) return lines;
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
      filled += held * std::min(1.0, static_cast<double>(buffer.elements) / buffer.capacity);
    }
    return percent(seconds > 0 ? filled / seconds : 0) + " full";
  });
}

QStringList QueueChart::figures() const {
  return for_each_queue([this](int node) { return percent(run_.report().nodes[node].mean_fill) + " full"; });
}

QString QueueChart::tooltip_at(QPointF point) {
  freshen();
  return (point.x() < plot().left() ? figures() : figures_at(seconds_at(point.x()))).mid(0, 20).join('\n');
}

}  // namespace headrace::ui
