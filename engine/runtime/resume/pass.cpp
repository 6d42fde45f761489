#include "runtime/resume/pass.h"

#include <algorithm>
#include <array>

#include "core/count.h"
#include "core/data/digest.h"
#include "core/error.h"

namespace headrace {
namespace {

constexpr std::array<std::string_view, 5> kNames{"off", "drop", "pad", "keep", "cut"};

}  // namespace

std::string_view name_of(RemainderPolicy remainder) { return kNames[static_cast<size_t>(remainder)]; }

RemainderPolicy remainder_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) fail("{} is no way to even out ranks.", name);
  return static_cast<RemainderPolicy>(found - kNames.begin());
}

int64_t ResumedNode::first_output() const {
  int64_t total = 0;
  for (const Segment& segment : segments) total = add_counts(total, segment.outputs);
  return total;
}

int64_t ResumedNode::first_input() const {
  int64_t total = 0;
  for (const Segment& segment : segments)
    total = add_counts(total, multiply_counts(segment.outputs, segment.inputs_each));
  return total;
}

Pass Pass::of_epoch(int64_t epoch, int64_t streams_began) {
  return {.epoch = epoch,
          .turn_path = Pass().turn("", epoch).turn_path,
          .epochs_into_stream = epoch - streams_began,
          .stream_path = Pass().turn("", streams_began).turn_path};
}

Pass Pass::turn(std::string_view node, int64_t number) const {
  Pass next = *this;
  if (number == 0) return next;
  for (RandomKey* path : {&next.turn_path, &next.stream_path})
    *path = path->derive(node).derive(static_cast<uint64_t>(number));
  return next;
}

Pass Pass::frozen() const {
  return {.item_path = item_path, .item = item, .spans_epochs = spans_epochs, .resumed = resumed};
}

Pass Pass::across_epochs() const {
  Pass whole = *this;
  whole.turn_path = stream_path;
  whole.epochs_into_stream = 0;
  whole.spans_epochs = true;
  return whole;
}

// An item is identified by its values and its record, so that its caches are found again after a reshuffle.
Pass Pass::branch(std::string_view node, Chunk element, int64_t position) const {
  const int64_t record = element.origins.record(0);
  Pass inner = turn(node, position - record);
  inner.item_path = item_path.derive(node).derive(digest(element, 0)).derive(static_cast<uint64_t>(record));
  inner.item = std::make_shared<const Chunk>(std::move(element));
  return inner;
}

RandomKey Pass::key(uint64_t seed, std::string_view node) const {
  return RandomKey(seed).derive(node).derive(item_path.bits()).derive(turn_path.bits());
}

}  // namespace headrace
