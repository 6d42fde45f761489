#pragma once

#include <QString>
#include <optional>

#include "profile/report.h"

namespace headrace {
class Profile;
}

namespace headrace::ui {

enum class Grouping { ByNode, ByThread };

// A row of a lane.
struct Place {
  int lane = 0;
  int row = 0;
};

// Reads a profile as lanes of rows: a lane for each node, or one for each thread.
class LaneReader {
 public:
  // A run that did not record its threads is read by node.
  LaneReader(const Profile& profile, Grouping grouping);

  bool by_thread() const { return by_thread_; }
  // Every span names its node. A thread's lane belongs to node -1.
  Timeline read(double from, double to, double resolution) const;
  // The lanes and their rows, without spans.
  std::vector<Lane> outline() const;
  std::vector<QString> names() const;

  // These search inside merged spans, and return a merged one only if the profile has no more detail.
  // Forwards, seek() finds the first that ends after that time; backwards, the last that begins before it.
  std::optional<Span> seek(Place place, double seconds, bool forwards) const;
  std::optional<Span> nearest(Place place, double seconds) const;
  // The row with the span of that node that best matches those times.
  std::optional<Place> place_of(const JourneyStop& stop) const;

 private:
  const Profile& profile_;
  bool by_thread_;
};

// The part of a span that was not waiting.
double working_seconds(const Span& span);

// Adds the lane's working seconds to cells of that length, of which the first begins at `from`.
void add_work(const Lane& lane, double from, double cell_seconds, std::vector<double>& cells);

// "map", "step 12", "waiting"
QString kind_label(SpanKind kind);
QString label_of(const Span& span);
// To the microsecond: "12.345678 s", "5.678 ms"
QString moment_text(double seconds);
// "num_parallel_calls set to 4"
QString label_of(const Tuning& tuning);
// "4 calls"
QString brief_label_of(const Tuning& tuning);

}  // namespace headrace::ui
