#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace headrace {

enum class SpanKind : uint8_t {
  Work,    // a stage's own bookkeeping and copying
  Open,    // a source opening or listing files
  Read,    // a source reading
  Map,     // a function call
  Train,   // the consumer's step
  Wait,    // the consumer waiting for its input
  Copy,    // to or from a GPU
  Kernel,  // on a GPU
  Epoch,
};

std::string_view name_of(SpanKind kind);

// Times are seconds since the run began. Spans that are too small to tell apart are merged into one, which
// takes the kind of its busiest part.
struct Span {
  double begin = 0;
  double end = 0;
  double busy = 0;      // the time within it that was of its kind: less than end - begin when merged
  int64_t number = 0;   // of the step or the epoch, from 1; else 0
  uint32_t merged = 1;  // how many spans it stands for
  SpanKind kind = SpanKind::Work;
};

// A row for each overlapping call. A row's spans are in order and do not overlap.
struct Lane {
  std::vector<std::vector<Span>> rows;
};

struct Timeline {
  std::vector<Lane> lanes;  // in the order of Profile::nodes()
  std::vector<Span> epochs;
};

struct MemorySample {
  double seconds = 0;
  std::vector<int64_t> bytes;  // in the order of Profile::nodes()
};

}  // namespace headrace
