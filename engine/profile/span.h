#pragma once

#include <cstdint>
#include <string>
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

inline constexpr size_t kSpanKinds = static_cast<size_t>(SpanKind::Epoch) + 1;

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
  uint16_t node = 0;  // in a thread's row, the index of the span's node
};

// A row for each overlapping call. A row's spans are in order and do not overlap.
struct Lane {
  std::vector<std::vector<Span>> rows;
  int node = 0;     // in Profile::nodes()
  std::string gpu;  // for what a GPU did for that node, a title such as "GPU kernels"; else empty
};

struct Timeline {
  std::vector<Lane> lanes;  // in the order of Profile::nodes(), and then any of a GPU
  std::vector<Span> epochs;
};

// What one thread did, for any node. The consumer's waiting is left out, because its thread may be working
// then.
struct ThreadLane {
  std::string name;
  std::vector<Span> spans;
};

// Statistics of the spans of one node and kind that overlap an interval.
struct SpanStatistics {
  int node = 0;
  SpanKind kind = SpanKind::Work;
  int64_t count = 0;
  double total = 0;  // their time inside the interval
  double median = 0;
  double p99 = 0;
  bool approximate = false;  // some are old enough to have been merged
};

// When a node held an element: for a whole call or step, or only at the moment of passing it on.
struct JourneyStop {
  int node = 0;
  double begin = 0;
  double end = 0;
};

// A node's finished elements that wait for its reader, and how many it has room for.
struct BufferFill {
  int64_t elements = 0;
  int64_t capacity = 0;  // 0 for a node that does not work ahead
};

struct FlowSample {
  int64_t elements = 0;  // given so far
  BufferFill buffer;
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
  // These two need Detail::flow.
  int64_t resident = 0;          // what the process has grown by since the run began
  std::vector<FlowSample> flow;  // one for each node, or empty
};

}  // namespace headrace
