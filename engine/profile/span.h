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
  Decode,  // JPEG files, on a GPU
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
  int node = 0;          // in Profile::nodes()
  std::string_view gpu;  // for what a GPU did for that node, a title such as "GPU kernels"; else empty
};

struct Timeline {
  std::vector<Lane> lanes;  // in the order of Profile::nodes(), and then any of a GPU
  std::vector<Span> epochs;
};

// What has been taken from a GPU's driver, whether a node holds it now or it waits to be reused.
struct GpuBytes {
  int64_t pinned = 0;
  int64_t device = 0;
};

struct MemorySample {
  double seconds = 0;
  std::vector<int64_t> bytes;  // in the order of Profile::nodes(); pinned and device memory included
  GpuBytes gpu;
};

}  // namespace headrace
