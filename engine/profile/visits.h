#pragma once

#include <deque>
#include <vector>

#include "profile/report.h"

namespace headrace {

class Origins;

// Some evenly spaced records of one source, at one node.
struct Visit {
  enum class Kind : uint8_t { Delivery, Call };

  double began = 0;
  double ended = 0;
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = 1;
  uint32_t source = 0;
  Kind kind = Kind::Delivery;
};

// A node's latest visits, in the order of their ends.
class VisitLog {
 public:
  explicit VisitLog(size_t max_visits) : max_visits_(max_visits) {}

  void append(Visit visit);
  // For a shuffled chunk, only the first few elements are recorded.
  void append(Visit::Kind kind, double began, double ended, const Origins& origins);
  std::vector<Visit> after(double seconds) const;
  double latest() const { return visits_.empty() ? -1 : visits_.back().ended; }

 private:
  size_t max_visits_;
  std::deque<Visit> visits_;
};

// See Profile::journey(). `visits` has a list for each node.
std::vector<JourneyStop> trace_journey(const std::vector<NodeInfo>& nodes,
                                       const std::vector<std::vector<Visit>>& visits, int node,
                                       const Span& span);

}  // namespace headrace
