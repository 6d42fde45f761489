#include "ui/timeline/lanes.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "profile/profile.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr double kBeforeAnyRun = -1;
constexpr double kCellsPerLook = 16;
constexpr double kFinestLook = 1e-9;
// An element is handed on just after the span that made it.
constexpr double kHandOverSeconds = 100e-6;

std::vector<ThreadLane> threads_of(const Profile& profile) {
  return profile.threads(kBeforeAnyRun, kBeforeAnyRun, 1);
}

}  // namespace

LaneReader::LaneReader(const Profile& profile, Grouping grouping)
    : profile_(profile), by_thread_(grouping == Grouping::ByThread && !threads_of(profile).empty()) {}

Timeline LaneReader::read(double from, double to, double resolution) const {
  if (!by_thread_) {
    Timeline timeline = profile_.timeline(from, to, resolution);
    for (Lane& lane : timeline.lanes) {
      for (auto& row : lane.rows) {
        for (Span& span : row) span.node = static_cast<uint16_t>(lane.node);
      }
    }
    return timeline;
  }
  Timeline timeline;
  for (ThreadLane& thread : profile_.threads(from, to, resolution))
    timeline.lanes.emplace_back(Lane{.node = -1}).rows.push_back(std::move(thread.spans));
  // The epochs come only with the nodes' lanes, which are cheap when they are coarse.
  timeline.epochs = profile_.timeline(from, to, resolution * 8).epochs;
  return timeline;
}

std::vector<Lane> LaneReader::outline() const { return read(kBeforeAnyRun, kBeforeAnyRun, 1).lanes; }

std::vector<QString> LaneReader::names() const {
  std::vector<QString> names;
  if (by_thread_) {
    for (const ThreadLane& thread : threads_of(profile_)) names.push_back(qstring(thread.name));
  } else {
    for (const Lane& lane : outline())
      names.push_back(lane.gpu.empty() ? name_of(profile_.nodes()[lane.node]) : qstring(lane.gpu));
  }
  return names;
}

// Each read narrows the search to one merged span of the previous read, so it never reads many spans.
std::optional<Span> LaneReader::seek(Place place, double seconds, bool forwards) const {
  double from = forwards ? seconds : 0;
  double to = forwards ? std::max(seconds, profile_.seconds()) : seconds;
  std::optional<Span> found;
  double resolution = (to - from) / kCellsPerLook;
  do {
    const Timeline look = read(from, to, resolution);
    if (place.lane >= std::ssize(look.lanes) || place.row >= std::ssize(look.lanes[place.lane].rows)) break;
    const std::vector<Span>& row = look.lanes[place.lane].rows[place.row];
    const auto next = forwards ? std::ranges::upper_bound(row, seconds, {}, &Span::end)
                               : std::ranges::lower_bound(row, seconds, {}, &Span::begin);
    if (next == (forwards ? row.end() : row.begin())) break;
    found = forwards ? *next : *std::prev(next);
    from = std::max(from, found->begin);
    to = std::min(to, found->end);
    resolution = std::min(resolution, to - from) / kCellsPerLook;
  } while (found->merged > 1 && resolution > kFinestLook);
  return found;
}

std::optional<Span> LaneReader::nearest(Place place, double seconds) const {
  const std::optional<Span> after = seek(place, seconds, true);
  const std::optional<Span> before = seek(place, seconds, false);
  if (!after || !before) return after ? after : before;
  return after->begin - seconds <= std::max(0.0, seconds - before->end) ? after : before;
}

std::optional<Place> LaneReader::place_of(const JourneyStop& stop) const {
  const double length = stop.end - stop.begin;
  const Timeline look = read(stop.begin - kHandOverSeconds, stop.end, length / kCellsPerLook);
  std::optional<Place> best;
  double least_error = 0;
  for (int lane = 0; lane < std::ssize(look.lanes); ++lane) {
    for (int row = 0; row < std::ssize(look.lanes[lane].rows); ++row) {
      for (const Span& span : look.lanes[lane].rows[row]) {
        const double error =
            std::abs(span.end - stop.end) + (length > 0 ? std::abs(span.begin - stop.begin) : 0);
        if (span.node != stop.node || (best && error >= least_error)) continue;
        best = Place{lane, row};
        least_error = error;
      }
    }
  }
  return best;
}

// The consumer either waits or takes a step, so the rest of merged waits is steps.
double working_seconds(const Span& span) {
  return span.kind == SpanKind::Wait ? std::max(0.0, span.end - span.begin - span.busy) : span.busy;
}

void add_work(const Lane& lane, double from, double cell_seconds, std::vector<double>& cells) {
  const auto cell_of = [&](double time) {
    return static_cast<size_t>(std::clamp((time - from) / cell_seconds, 0.0, cells.size() - 1.0));
  };
  for (const auto& row : lane.rows) {
    for (const Span& span : row) {
      for (size_t cell = cell_of(span.begin); span.end > span.begin && cell <= cell_of(span.end); ++cell) {
        const double begin = from + cell * cell_seconds;
        const double inside = std::min(span.end, begin + cell_seconds) - std::max(span.begin, begin);
        cells[cell] += working_seconds(span) * std::max(0.0, inside) / (span.end - span.begin);
      }
    }
  }
}

QString kind_label(SpanKind kind) {
  return kind == SpanKind::Wait ? "waiting" : kind == SpanKind::Train ? "step" : qstring(name_of(kind));
}

QString label_of(const Span& span) {
  const QString kind = kind_label(span.kind);
  return span.number > 0 && span.merged == 1 ? kind + " " + QString::number(span.number) : kind;
}

QString moment_text(double seconds) {
  return seconds < 1 ? QString::number(seconds * 1000, 'f', 3) + " ms"
                     : QString::number(seconds, 'f', 6) + " s";
}

QString brief_label_of(const Tuning& tuning) {
  if (tuning.setting == "num_parallel_calls") return qstring(count_of(tuning.value, "call"));
  return qstring(tuning.setting).remove("_size").replace('_', ' ') + " " +
         qstring(format_count(tuning.value));
}

QString label_of(const Tuning& tuning) {
  return qstring(tuning.setting) + " set to " + QString::number(tuning.value);
}

}  // namespace headrace::ui
