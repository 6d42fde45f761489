#include "ui/charts/memory_chart.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

constexpr size_t kMaxBands = 6;
constexpr int64_t kThinnest = 200;  // a band under this part of the peak could not be seen

struct Level {
  QString name;
  int64_t bytes = 0;
  QColor colour;
  Curve::Style style = Curve::Style::Line;
};

std::vector<Level> levels_of(const Report& report) {
  std::vector<Level> levels{{"peak", report.peak_bytes, theme().muted, Curve::Style::Dotted},
                            {"resident", report.peak_resident_bytes, theme().text, Curve::Style::Line},
                            {"budget", report.memory_budget, theme().warning, Curve::Style::Dashed}};
  std::erase_if(levels, [](const Level& level) { return level.bytes <= 0; });
  return levels;
}

int64_t total_of(const MemorySample& sample) {
  return std::accumulate(sample.bytes.begin(), sample.bytes.end(), int64_t{0});
}

int64_t bytes_of(const MemoryBand& band, const MemorySample& sample) {
  int64_t bytes = 0;
  for (const int node : band.nodes) bytes += sample.bytes[node];
  return bytes;
}

}  // namespace

std::vector<MemoryBand> memory_bands(const ShownRun& run) {
  const Report& report = run.report();
  const auto peak_of = [&report](int node) { return report.nodes[node].peak_bytes; };
  std::vector<int> nodes(report.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::erase_if(nodes, [&](int node) { return peak_of(node) <= 0; });
  std::ranges::stable_sort(nodes, std::greater(), peak_of);
  size_t named = std::min<size_t>(kMaxBands, std::ranges::count_if(nodes, [&](int node) {
                                    return peak_of(node) >= report.peak_bytes / kThinnest;
                                  }));
  if (named < kMaxBands && named + 1 == nodes.size()) ++named;
  std::sort(nodes.begin(), nodes.begin() + named);

  std::vector<QColor> colours(named);
  std::transform(nodes.begin(), nodes.begin() + named, colours.begin(),
                 [&run](int node) { return run.colour(node); });
  colours = distinct_colours(std::move(colours));
  std::vector<MemoryBand> bands;
  bands.reserve(named + 1);
  for (size_t place = 0; place < named; ++place)
    bands.push_back(
        {"node " + run.name(nodes[place]), run.name(nodes[place]), colours[place], {nodes[place]}});
  if (named < nodes.size()) {
    bands.push_back({"others",
                     qstring(count_of(std::ssize(nodes) - named, "other")),
                     theme().wire,
                     {nodes.begin() + named, nodes.end()}});
  }
  return bands;
}

MemoryChart::MemoryChart(const TrackContext& context, const ShownRun* other)
    : Chart(context, "Memory"), other_(other) {}

std::vector<Legend::Entry> MemoryChart::read() {
  samples_ = read_samples({axis_.from(), axis_.to()}, plot().width() / kPixelsPerPoint);
  bands_ = memory_bands(run_);
  std::vector<Legend::Entry> entries;
  entries.reserve(bands_.size() + 3);
  for (const MemoryBand& band : bands_) entries.push_back({band.key, band.name, band.colour});
  for (const Level& level : levels_of(run_.report()))
    entries.push_back({level.name, level.name + " " + bytes_text(level.bytes), level.colour, level.style});
  return entries;
}

Scale MemoryChart::choose_scale(double height) const {
  int64_t of_bands = 0;
  for (const MemoryBand& band : bands_) {
    for (const int node : band.nodes)
      of_bands += legend_.shows(band.key) ? run_.report().nodes[node].peak_bytes : 0;
  }
  of_bands = std::min(of_bands, run_.report().peak_bytes);
  if (other_) of_bands = std::max(of_bands, other_->report().peak_bytes);
  // The scale stretches to include a reference line only if the bands stay readable.
  int64_t highest = of_bands;
  for (const ShownRun* run : {&run_, other_}) {
    for (const Level& level : run ? levels_of(run->report()) : std::vector<Level>()) {
      if (legend_.shows(level.name) && (of_bands == 0 || level.bytes / 2 <= of_bands))
        highest = std::max(highest, level.bytes);
    }
  }
  return Scale::of_bytes(highest, height);
}

// Each area reaches down to 0 and the lower ones are drawn over it, which costs half as much as two edges.
std::vector<Curve> MemoryChart::curves() const {
  std::vector<Curve> curves;
  std::vector<double> values(samples_.size());
  for (const MemoryBand& band : bands_) {
    if (!legend_.shows(band.key)) continue;
    for (size_t index = 0; index < values.size(); ++index) values[index] += bytes_of(band, samples_[index]);
    curves.push_back({Curve::Style::Area, legend_.shade(band.key, band.colour), steps_through(values)});
  }
  std::ranges::reverse(curves);
  for (const Level& level : levels_of(run_.report())) {
    if (!legend_.shows(level.name) || level.bytes > scale_.top) continue;
    Curve& curve = curves.emplace_back(Curve{level.style, legend_.shade(level.name, level.colour)});
    curve.points = {QPointF(0, level.bytes), QPointF(1, level.bytes)};
    if (level.style != Curve::Style::Line) continue;
    std::ranges::transform(samples_, values.begin(), &MemorySample::resident);
    curve.points = steps_through(values);
  }
  return curves;
}

std::vector<Chart::Reading> MemoryChart::readings_at(double seconds) const {
  const MemorySample* sample = sample_at(seconds);
  if (!sample) return {};
  std::vector<Reading> readings;
  for (auto band = bands_.rbegin(); band != bands_.rend(); ++band)
    readings.push_back({band->colour, band->name, bytes_text(bytes_of(*band, *sample))});
  readings.push_back({{}, "Total", bytes_text(total_of(*sample))});
  if (sample->resident > 0) readings.push_back({{}, "Resident", bytes_text(sample->resident)});
  if (sample->gpu.device + sample->gpu.pinned > 0) {
    readings.push_back({{}, "Pooled on the GPU", bytes_text(sample->gpu.device)});
    readings.push_back({{}, "Pinned for it", bytes_text(sample->gpu.pinned)});
  }
  return readings;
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

}  // namespace headrace::ui
