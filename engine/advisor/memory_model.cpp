#include "advisor/memory_model.h"

#include <algorithm>
#include <cmath>

namespace headrace::advisor {
namespace {

constexpr double kTunersHeadroom = 1.3;
constexpr double kSecondsOfChunks = 0.008;
constexpr double kQuickBytesOfPrefetch = 4 << 20;
constexpr double kQuickBytesPerBranch = 1 << 20;
constexpr double kBytesAheadPerParser = 1 << 20;
constexpr double kPositionBytes = 8;
constexpr double kShuffleEntryBytes = 24;
constexpr double kBuffersBetweenPackings = 2;
constexpr double kLargestCopiedRowBytes = 128 << 10;
constexpr double kChunkOverheadBytes = 512;
constexpr double kBytesCachedWithoutCopying = 16 << 10;
// What a process grows by besides: stacks, and the pages of code that it touches.
constexpr double kProcessBytes = 512 << 10;
constexpr double kDecoderBytes = 2 << 20;
constexpr double kIndexShareOfJpeg = 0.05;
constexpr double kIdleBlockBytes = 16 << 20;
constexpr double kCacheBlockBytes = 16 << 20;

double fixed_bytes(const Signature& signature) {
  double bytes = 0;
  for (const Field& field : signature) {
    if (field.type.dtype != DType::Bytes && field.type.shape.is_known())
      bytes += static_cast<double>(field.type.shape.count()) * static_cast<double>(size_of(field.type.dtype));
  }
  return bytes;
}

class Weigher {
 public:
  Weigher(const Sketch& sketch, const std::vector<Output>& outputs, const Timing& timing)
      : sketch_(sketch),
        outputs_(outputs),
        timing_(timing),
        copies_(sketch.stages.size()),
        passes_(copies_),
        opened_early_(copies_) {}

  Footprint weigh() {
    Footprint footprint{.stages = std::vector<double>(sketch_.stages.size())};
    const std::vector<int> order = sketch_.order();
    copies_[sketch_.output] = passes_[sketch_.output] = 1;
    double read_ahead = 0;
    double passing = 0;
    double decoding = 0;
    for (auto place = order.rbegin(); place != order.rend(); ++place) {
      const Stage& stage = sketch_.stages[*place];
      count_copies(stage, *place);
      if (timing_.stages[*place].passes == 0 && stage.role != Role::Map) continue;
      const Holding holding = holding_of(*place);
      const double copies = stage.role == Role::Cache ? passes_[*place] : copies_[*place];
      const double ahead = copies * holding.ahead + opened_early_[*place] * holding.at_rest;
      const double held = copies * holding.kept + ahead;
      const double in_hand = holding.passing * (overlapped_.contains(*place) ? copies_[*place] : 1);
      footprint.stages[*place] = holding.adds_up ? held + in_hand : std::max(held, in_hand);
      if (stage.parses_in_parallel) decoding = std::max(decoding, kDecoderBytes);
      if (stage.role == Role::Map && stage.function.decodes_images)
        decoding = std::max(decoding, decoding_bytes(*place));
      footprint.unthrottled += copies * holding.kept;
      read_ahead += ahead + copies * holding.of_others;
      passing = std::max(passing, in_hand);
    }
    const double room = std::max(0.0, sketch_.memory_budget - footprint.unthrottled);
    footprint.total = kProcessBytes + footprint.unthrottled + std::min(read_ahead + decoding, room) + passing;
    return footprint;
  }

 private:
  struct Holding {
    double kept = 0;       // whatever the budget
    double ahead = 0;      // as far as the budget allows
    double passing = 0;    // only while it works on a chunk
    bool adds_up = false;  // that is beside what it keeps, not a part of it
    double at_rest = 0;    // in a branch that has been opened, and waits for its turn
    double of_others = 0;  // that it adds to the run's peak, but not to its own in a report
  };

  bool only_reads_and_maps(int place) const {
    const Stage& stage = sketch_.stages[place];
    return stage.role == Role::Source || ((stage.role == Role::Map || stage.role == Role::Filter) &&
                                          only_reads_and_maps(stage.inputs.front()));
  }

  // How many passes over each input are open at once, and how many different ones there are.
  void count_copies(const Stage& stage, int place) {
    for (const int input : stage.inputs) {
      copies_[input] += copies_[place];
      opened_early_[input] += opened_early_[place];
      passes_[input] = std::max(passes_[input], passes_[place]);
    }
    if (overlapped_.contains(place)) overlapped_.insert(stage.inputs.begin(), stage.inputs.end());
    if (stage.branch < 0) return;
    if (stage.calls != 1) overlapped_.insert(stage.branch);
    const Output& items = outputs_[stage.inputs.front()];
    copies_[stage.branch] += copies_[place] * std::min(stage.size, items.count);
    if (stage.calls != 1 && only_reads_and_maps(stage.branch))
      opened_early_[stage.branch] += copies_[place] * std::clamp(items.count - stage.size, 0.0, stage.size);
    passes_[stage.branch] = passes_[place] * items.distinct_count;
  }

  // How many elements a stage would get ahead of its reader in a pass, given room.
  double backlog(int place) const {
    const Workload& workload = timing_.stages[place];
    const double lead = 1 - workload.unhindered_seconds / std::max(timing_.seconds, 1e-9);
    return workload.longest_pass * std::max(0.0, lead - 0.02);
  }

  // An automatic buffer makes room for small, quick elements to move in chunks.
  double room_for_chunks(int place, double most_bytes) const {
    const double rate = timing_.stages[place].elements / timing_.seconds;
    return std::floor(std::min(rate * kSecondsOfChunks, most_bytes / std::max(outputs_[place].bytes, 1.0)));
  }

  double chunk_bytes(int place) const { return sketch_.stages[place].chunk_elements * outputs_[place].bytes; }

  Holding holding_of(int place) const {
    const Stage& stage = sketch_.stages[place];
    const Output& output = outputs_[place];
    const double length = timing_.stages[place].longest_pass;
    switch (stage.role) {
      case Role::Source:
        return source(place);
      case Role::Map:
        return map(place);
      case Role::Batch:
        return batch(place);
      case Role::Shuffle:
        return shuffle(place);
      case Role::Cache: {
        if (stage.on_disk) return {.passing = chunk_bytes(place)};
        const double bytes = std::min(length, output.bounded_count) * output.bytes;
        const double block = std::min({bytes, kCacheBlockBytes, sketch_.memory_budget / 16});
        return {.kept = bytes, .passing = copies_its_input(place) ? block : 0, .adds_up = true};
      }
      case Role::Prefetch: {
        // Unless the next element is mostly waited for, it is being made while the reader has this one.
        const bool makes_next = backlog(place) > 0 || timing_.cpu_seconds > timing_.seconds / 2;
        const double held = makes_next ? 1 + backlog(place) : 0;
        const double quick = stage.size == kAuto ? room_for_chunks(place, kQuickBytesOfPrefetch) : 0;
        const double elements = std::max(std::min(capacity_of(sketch_, outputs_, place), held), quick / 2);
        return {.ahead = std::min(elements, length) * output.bytes, .passing = output.bytes};
      }
      case Role::Interleave:
        return interleave(place);
      default:
        return {.passing = chunk_bytes(place)};
    }
  }

  Holding source(int place) const {
    const Stage& stage = sketch_.stages[place];
    const double ahead = stage.parses_in_parallel ? sketch_.cores * kBytesAheadPerParser : 0;
    return {.ahead = ahead,
            .passing = std::max(stage.working_bytes, outputs_[place].bytes),
            .at_rest = std::max(ahead, stage.working_bytes - chunk_bytes(place))};
  }

  // A cache shares large buffers, and copies small ones together.
  bool copies_its_input(int cache) const {
    const int input = sketch_.stages[cache].inputs.front();
    const bool fills_buffers = sketch_.stages[input].role == Role::Map;
    return std::max(outputs_[input].loaded_bytes, fills_buffers ? chunk_bytes(input) : 0) <
           kBytesCachedWithoutCopying;
  }

  // The decoders' code, and the index that is kept of each photo.
  double decoding_bytes(int map) const {
    const Output& files = outputs_[sketch_.stages[map].inputs.front()];
    const double photos = std::min(files.distinct_count, timing_.stages[map].elements);
    return kDecoderBytes +
           std::min(kIndexShareOfJpeg * files.loaded_bytes * photos, sketch_.memory_budget / 4);
  }

  // A map whose shapes are known writes straight into the batch. Other elements are gathered, and then
  // copied.
  Holding batch(int place) const {
    int input = sketch_.stages[place].inputs.front();
    while (sketch_.stages[input].role == Role::Prefetch) input = sketch_.stages[input].inputs.front();
    const Stage& maker = sketch_.stages[input];
    const SignaturePtr signature = maker.node != nullptr ? maker.node->facts.signature : nullptr;
    const bool lands = maker.role == Role::Map && signature && fixed_bytes(*signature) > maker.bytes / 2;
    const bool copies = !lands && maker.chunk_elements < sketch_.stages[place].size;
    return {.kept = outputs_[place].bytes, .passing = lands ? 0 : chunk_bytes(place), .adds_up = copies};
  }

  Holding map(int place) const {
    const Stage& stage = sketch_.stages[place];
    const double working = std::max(stage.working_bytes, outputs_[place].bytes);
    const int reader = sketch_.next_after(place);
    if (stage.calls == 1 || (reader >= 0 && is_fused(stage, sketch_.stages[reader])))
      return {.passing = working};
    const Overlap overlap = overlap_of(sketch_, outputs_, place);
    const Workload& workload = timing_.stages[place];
    // By Little's law, the tuner needs as many calls as finish while one lasts.
    const double under_way = workload.elements / timing_.seconds * overlap.each.total();
    const double tuned = stage.calls == kAuto && overlap.waits ? kTunersHeadroom * under_way : 0;
    const double held = std::min(std::max(overlap.capacity, tuned), workload.longest_pass);
    const double finished = std::min(held, overlap.job + backlog(place));
    const double waiting = backlog(overlap.input) > held ? held - finished : 0;
    return {.ahead = finished * outputs_[place].bytes + waiting * outputs_[overlap.input].bytes,
            .passing = working};
  }

  Holding shuffle(int place) const {
    const Stage& stage = sketch_.stages[place];
    const int input = stage.inputs.front();
    const double held = std::min(stage.size, outputs_[input].bounded_count);
    if (outputs_[input].addressable) return {.kept = held * kPositionBytes, .passing = chunk_bytes(place)};
    const double overhead = kShuffleEntryBytes + kChunkOverheadBytes / sketch_.stages[input].chunk_elements;
    const bool shared = sketch_.stages[input].role == Role::Cache && !sketch_.stages[input].on_disk &&
                        !copies_its_input(input);
    Holding holding{.kept = held * ((shared ? 0 : outputs_[input].bytes) + overhead),
                    .passing = shared ? 0 : chunk_bytes(place)};
    if (!shared && rows_share_buffers(input)) add_stragglers(input, held, holding);
    return holding;
  }

  // Large rows whose shapes differ have a buffer each.
  bool rows_share_buffers(int place) const {
    const Stage& stage = sketch_.stages[place];
    const SignaturePtr signature = stage.node != nullptr ? stage.node->facts.signature : nullptr;
    const double bytes = outputs_[place].bytes;
    return stage.chunk_elements >= 2 &&
           (bytes < kBytesCachedWithoutCopying || (signature && fixed_bytes(*signature) > bytes / 2));
  }

  // In a shuffle, one straggler keeps its whole chunk alive until the buffer's elements are copied together.
  void add_stragglers(int input, double held, Holding& holding) const {
    const Stage& stage = sketch_.stages[input];
    const double entering = timing_.stages[input].longest_pass;
    const double between = kBuffersBetweenPackings * held;
    // An element outlasts one buffer's worth of draws with this chance.
    const double staying = std::exp(-1.0);
    const double drawn = entering > 2 * between ? between : std::clamp(entering - held, 0.0, held);
    const double spent = (1 - std::pow(1 - staying, stage.chunk_elements)) * drawn;
    // The more stragglers a chunk has, the further the copying gets before it is freed.
    const double left = std::max(1.0, staying * stage.chunk_elements);
    const double copied = entering > between ? held * (left - 1) / (left + 1) : 0;
    // A cache's chunks stay on its account, and a large row takes its chunk along to the reader's.
    const bool elsewhere = stage.role == Role::Cache || outputs_[input].bytes > kLargestCopiedRowBytes;
    holding.ahead = (elsewhere ? copied : spent) * outputs_[input].bytes;
    // Otherwise the copies mostly take over the blocks of the chunks that they free.
    holding.of_others = elsewhere ? spent * outputs_[input].bytes
                                  : std::min(copied * outputs_[input].bytes / 2, kIdleBlockBytes);
  }

  Holding interleave(int place) const {
    const Stage& stage = sketch_.stages[place];
    const double items = outputs_[stage.inputs.front()].count;
    const double cycle = std::min(stage.size, items);
    if (stage.calls == 1) return {.passing = chunk_bytes(place)};
    const double each = std::min(
        std::max(capacity_of(sketch_, outputs_, place), room_for_chunks(place, kQuickBytesPerBranch)),
        outputs_[stage.branch].count);
    const double opened_early = std::min(cycle, items - cycle);
    const double in_cycle =
        std::min(cycle * each, cycle * sketch_.stages[stage.branch].chunk_elements + backlog(place));
    const bool whole_branches = stage.block_length >= outputs_[stage.branch].count;
    return {.ahead =
                ((whole_branches ? cycle * each : in_cycle) + opened_early * each) * outputs_[place].bytes};
  }

  const Sketch& sketch_;
  const std::vector<Output>& outputs_;
  const Timing& timing_;
  std::vector<double> copies_;
  std::vector<double> passes_;
  std::vector<double> opened_early_;  // passes in the next cycle of an interleave
  std::set<int> overlapped_;          // in the branches of a parallel interleave
};

}  // namespace

Footprint predict_footprint(const Sketch& sketch, const std::vector<Output>& outputs, const Timing& timing) {
  return Weigher(sketch, outputs, timing).weigh();
}

}  // namespace headrace::advisor
