#include "ui/charts/memory_chart.h"

#include <QHelpEvent>
#include <QToolTip>
#include <algorithm>
#include <bit>
#include <numeric>

#include "core/text.h"
#include "profile/profile.h"
#include "ui/document/design.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/time_axis.h"

namespace headrace::ui {
namespace {

constexpr double kPixelsPerSample = 4;
constexpr size_t kMaxBands = 12;

int64_t total_of(const MemorySample& sample) {
  return std::accumulate(sample.bytes.begin(), sample.bytes.end(), int64_t{0});
}

// Rank 0 is the fullest node's.
int64_t peak_of_rank(std::vector<NodeReport> nodes, size_t rank) {
  if (rank >= nodes.size()) return 0;
  std::ranges::nth_element(nodes, nodes.begin() + rank, std::greater(), &NodeReport::peak_bytes);
  return nodes[rank].peak_bytes;
}

// The next of 4, 5, 6, 7, 8, 10, 12, ..., so that the scale is round and seldom moves.
int64_t round_up(int64_t bytes) {
  const auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(bytes, 4)) / 4);
  return (bytes / step + 1) * step;
}

}  // namespace

MemoryChart::MemoryChart(const Design& design, const Runner& runner, TimeAxis& axis)
    : StackedChart(axis), design_(design), runner_(runner), axis_(axis) {
  setAccessibleName("Memory by node");
  connect(&axis, &TimeAxis::changed, this, &MemoryChart::refresh);
}

void MemoryChart::refresh() {
  samples_.clear();
  const Profile* profile = runner_.profile();
  if (!profile || !isVisible()) return show_bands({}, {}, 1, {}, {});
  const double pixels = std::max(100.0, TimeAxis::plot_area(rect()).width());
  samples_ = profile->memory(axis_.from(), axis_.to(), pixels / kPixelsPerSample);

  // A sample holds until the next, so where they are far apart the chart shows a step and not a ramp.
  const bool few = samples_.size() < pixels / kPixelsPerSample / 2;
  const double far_apart = few ? 0 : (axis_.to() - axis_.from()) / pixels * kPixelsPerSample * 2;
  std::vector<double> times;
  std::vector<const MemorySample*> points;
  const auto add = [&](double seconds, const MemorySample* sample) {
    times.push_back(std::clamp(seconds, axis_.from(), axis_.to()));
    points.push_back(sample);
  };
  int64_t peak = runner_.report().peak_bytes;
  for (const MemorySample& sample : samples_) {
    if (!points.empty() && sample.seconds - points.back()->seconds > far_apart)
      add(sample.seconds, points.back());
    add(sample.seconds, &sample);
    peak = std::max(peak, total_of(sample));
  }
  if (!points.empty()) add(std::max(times.back(), runner_.report().seconds), points.back());

  // Each band is costly to draw, so only the fullest nodes get one, and the rest share a grey one.
  const std::vector<NodeReport>& nodes = runner_.report().nodes;
  const int64_t least = std::max(peak / 500, peak_of_rank(nodes, kMaxBands));
  std::vector<Band> bands;
  Band rest{theme().wire, std::vector<double>(points.size())};
  for (size_t node = 0; node < nodes.size(); ++node) {
    const QColor colour = mix(theme().panel, design_.colour_of(nodes[node].info.id), 0.85);
    Band& band = nodes[node].peak_bytes > least
                     ? bands.emplace_back(Band{colour, std::vector<double>(points.size())})
                     : rest;
    for (size_t i = 0; i < points.size(); ++i) band.values[i] += points[i]->bytes[node];
  }
  if (std::ranges::any_of(rest.values, [peak](double bytes) { return bytes * 100 > peak; }))
    bands.push_back(rest);
  Caption caption{"Memory", {"peak " + qstring(format_bytes(runner_.report().peak_bytes))}};
  if (runner_.busy()) caption.lines << "now " + qstring(format_bytes(runner_.report().bytes));
  if (const Report& report = runner_.report(); !report.gpu.empty()) {
    caption.lines << "GPU " + qstring(format_bytes(report.peak_device_bytes))
                  << "pinned " + qstring(format_bytes(report.peak_pinned_bytes));
  }
  show_bands(times, bands, round_up(peak), qstring(format_bytes(round_up(peak))), caption);
}

QString MemoryChart::tooltip_at(double x) const {
  const double seconds = axis_.seconds_at(x, TimeAxis::plot_area(rect()));
  const auto next = std::ranges::upper_bound(samples_, seconds, {}, &MemorySample::seconds);
  if (next == samples_.begin() || seconds < axis_.from()) return {};
  const MemorySample& sample = *std::prev(next);
  QString text = qstring(format_bytes(total_of(sample)) + " at " + format_seconds(sample.seconds));
  for (size_t node = sample.bytes.size(); node-- > 0;) {
    if (sample.bytes[node] <= 0) continue;
    text +=
        "\n" + name_of(runner_.profile()->nodes()[node]) + ": " + qstring(format_bytes(sample.bytes[node]));
  }
  if (sample.gpu.device + sample.gpu.pinned > 0) {
    text += qstring("\nPooled for the GPU: " + format_bytes(sample.gpu.device) + " on it, " +
                    format_bytes(sample.gpu.pinned) + " pinned");
  }
  return text;
}

bool MemoryChart::event(QEvent* event) {
  if (event->type() == QEvent::Show) refresh();
  if (event->type() != QEvent::ToolTip) return StackedChart::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), plain_tooltip(tooltip_at(help->x())), this);
  return true;
}

}  // namespace headrace::ui
