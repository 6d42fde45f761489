#include "ui/charts/memory_chart.h"

#include <QPainter>
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/text.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/lanes.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

constexpr double kPixelsPerSample = 3;
constexpr double kLegendHeight = 15;
constexpr size_t kMostNodesInTooltip = 12;

QString bytes_text(int64_t bytes) { return qstring(format_bytes(bytes)); }

int64_t total_of(const MemorySample& sample) {
  return std::accumulate(sample.bytes.begin(), sample.bytes.end(), int64_t{0});
}

// The resident size and the budget join the scale only where they leave the nodes' bands readable.
int64_t highest_level(const Report& report) {
  int64_t highest = report.peak_bytes;
  for (const int64_t level : {report.peak_resident_bytes, report.memory_budget}) {
    if (level / 3 <= report.peak_bytes) highest = std::max(highest, level);
  }
  return highest;
}

// To the next of 8, 9, ... 16, 18, ..., so that the scale seldom moves.
double round_up(int64_t bytes) {
  const auto step = static_cast<double>(std::bit_floor<uint64_t>(std::max<int64_t>(bytes, 8)) >> 3);
  return (std::floor(bytes / step) + 1) * step;
}

}  // namespace

MemoryChart::MemoryChart(const TrackContext& context, QString title, const ShownRun* other)
    : Chart(context, std::move(title)), other_(other) {}

void MemoryChart::fetch() {
  samples_ = read_samples({axis_.from(), axis_.to()}, plot().width() / kPixelsPerSample);
  int64_t highest = std::max(highest_level(run_.report()), other_ ? highest_level(other_->report()) : 0);
  for (const MemorySample& sample : samples_) highest = std::max(highest, total_of(sample));
  top_ = round_up(highest);
}

QRectF MemoryChart::bands() const { return plot().adjusted(0, kLegendHeight, 0, -3); }

QPointF MemoryChart::position_of(double seconds, double bytes) const {
  return {x_of(seconds), bands().bottom() - std::round(bytes / top_ * bands().height())};
}

std::vector<MemoryChart::Level> MemoryChart::levels() const {
  const Report& report = run_.report();
  std::vector<Level> levels{{"peak", report.peak_bytes, theme().muted, Qt::DotLine},
                            {"resident, up to", report.peak_resident_bytes, theme().text, Qt::SolidLine},
                            {"budget", report.memory_budget, theme().warning, Qt::DashLine}};
  std::erase_if(levels, [](const Level& level) { return level.bytes <= 0; });
  return levels;
}

QStringList MemoryChart::legend() const {
  QStringList entries;
  for (const Level& level : levels())
    entries << level.name + " " + bytes_text(level.bytes) + (level.bytes > top_ ? " ↑" : "");
  return entries;
}

void MemoryChart::paint_bands(QPainter& painter) const {
  const QRectF box = bands();
  const std::vector<Step> columns = steps();
  std::vector<double> heights(columns.size());
  for (int node = 0; node < std::ssize(run_.report().nodes); ++node) {
    const QColor colour = run_.colour(node);
    for (size_t index = 0; index < columns.size(); ++index) {
      const double below = std::round(heights[index]);
      const double above = std::round(heights[index] += samples_[index].bytes[node] / top_ * box.height());
      const Step& column = columns[index];
      if (above > below && column.right > column.left)
        painter.fillRect(QRectF(column.left, box.bottom() - above, column.right - column.left, above - below),
                         colour);
    }
  }
}

double MemoryChart::paint_levels(QPainter& painter) const {
  const QRectF box = bands();
  const QStringList entries = legend();
  double x = box.left() + 4;
  int entry = 0;
  for (const Level& level : levels()) {
    const QString& text = entries[entry++];
    painter.setPen(QPen(level.colour, 1, level.style));
    if (level.bytes <= top_ && level.style == Qt::SolidLine) {
      std::vector<Step> line = steps();
      for (size_t index = 0; index < line.size(); ++index)
        line[index].value = std::clamp(samples_[index].resident / top_, 0.0, 1.0) * box.height();
      paint_steps(painter, line, box.bottom(), level.colour);
    } else if (level.bytes <= top_) {
      const double y = position_of(0, level.bytes).y();
      painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y));
    }
    if (x + 24 + painter.fontMetrics().horizontalAdvance(text) > area().right()) continue;
    painter.drawLine(QPointF(x, 8), QPointF(x + 15, 8));
    x = paint_tag(painter, {x + 17, 2}, text, level.colour) + 12;
  }
  return x;
}

// The bands that are thick enough to see, from the bottom up, so that colour is not all that tells them
// apart.
void MemoryChart::paint_names(QPainter& painter, double x) const {
  const std::vector<NodeReport>& nodes = run_.report().nodes;
  for (int node = 0; node < std::ssize(nodes); ++node) {
    if (nodes[node].peak_bytes / top_ * bands().height() < 1) continue;
    if (x + 16 + painter.fontMetrics().horizontalAdvance(run_.name(node)) > area().right()) return;
    painter.fillRect(QRectF(x, 4, 8, 8), run_.colour(node));
    x = paint_tag(painter, {x + 9, 2}, run_.name(node), theme().muted) + 6;
  }
}

void MemoryChart::plot_data(QPainter& painter) {
  paint_bands(painter);
  paint_names(painter, paint_levels(painter));
}

QStringList MemoryChart::figures_at(double seconds) const {
  const MemorySample* sample = sample_at(seconds);
  if (!sample) return {};
  QStringList lines{bytes_text(total_of(*sample))};
  if (sample->resident > 0) lines << "resident " + bytes_text(sample->resident);
  return lines;
}

QStringList MemoryChart::figures_over(TimeRange range) const {
  // The sample before the range still holds at its start.
  int64_t most = 0;
  for (const MemorySample& sample : read_samples(range, 1)) {
    if (sample.seconds <= range.to) most = std::max(most, total_of(sample));
  }
  return {"up to " + bytes_text(most)};
}

QStringList MemoryChart::figures() const {
  const Report& report = run_.report();
  QStringList lines{run_.live() ? "now " + bytes_text(report.bytes)
                                : "peak " + bytes_text(report.peak_bytes)};
  if (!report.gpu.empty())
    lines << "GPU " + bytes_text(report.peak_device_bytes)
          << "pinned " + bytes_text(report.peak_pinned_bytes);
  return lines;
}

QString MemoryChart::tooltip_at(QPointF point) {
  freshen();
  const MemorySample* sample = point.x() >= plot().left() ? sample_at(seconds_at(point.x())) : nullptr;
  if (!sample) return {};
  std::vector<int> nodes(sample->bytes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::stable_sort(nodes, std::greater(), [sample](int node) { return sample->bytes[node]; });
  QStringList lines{bytes_text(total_of(*sample)) + " at " + moment_text(sample->seconds)};
  for (const int node : std::span(nodes).first(std::min(nodes.size(), kMostNodesInTooltip))) {
    if (sample->bytes[node] > 0) lines << run_.name(node) + ": " + bytes_text(sample->bytes[node]);
  }
  if (sample->resident > 0) lines << "Resident: " + bytes_text(sample->resident);
  if (sample->gpu.device + sample->gpu.pinned > 0) {
    lines << "Pooled for the GPU: " + bytes_text(sample->gpu.device) + " on it, " +
                 bytes_text(sample->gpu.pinned) + " pinned";
  }
  return lines.join('\n');
}

}  // namespace headrace::ui
