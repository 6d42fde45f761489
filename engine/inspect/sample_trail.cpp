#include "inspect/sample_trail.h"

#include <algorithm>

#include "pipeline/upstream.h"
#include "runtime/scheduling/control.h"
#include "runtime/streams/loading_stream.h"

namespace headrace::inspect {
namespace {

constexpr double kSecondsToSearch = 10;

// Whether the order of the node's elements is the same without the maps before it, which may be slow.
bool is_ordered_without_maps(const NodeSetup& node) {
  constexpr NodeRole kBlind[] = {NodeRole::Shuffle, NodeRole::Shard,  NodeRole::Take,
                                 NodeRole::Skip,    NodeRole::Repeat, NodeRole::Subset};
  bool follows_a_map = false;
  for (const NodeSetup* each : upstream_of(node)) {
    follows_a_map = follows_a_map || each->is(NodeRole::Map);
    if (!follows_a_map || &before_maps(*each) != each) continue;
    const FieldNames read = (*each->traits().fields_read)(*each, {});
    if (std::ranges::count(kBlind, each->descriptor->role()) == 0 || read != FieldSet()) return false;
  }
  return true;
}

class Follower {
 public:
  Follower(const std::string& origin, uint64_t seed, int64_t epoch, const std::stop_token& stop)
      : origin_(origin),
        options_{.seed = seed, .epoch = epoch, .left_out = {}, .names_samples = true},
        stop_(stop) {}

  Sighting find(const NodeSetup& node, const Sighting* before) const {
    Sighting sighting{node.id};
    if (before != nullptr && before->position && !node.inputs.empty()) {
      const int64_t size = node.is(NodeRole::Batch) && node.parameters.has("batch_size")
                               ? node.parameters.integer("batch_size")
                               : 1;
      if (look_at(node, *before->position / size, sighting)) return sighting;
    }
    NodeReader::Options options = options_;
    if (is_ordered_without_maps(node)) options.left_out = {NodeRole::Map};
    std::optional<int64_t> position;
    try {
      NodeReader(node, options)
          .read(
              Selection::everything(),
              [&](const Chunk& chunk, int64_t first) {
                for (int64_t row = 0; row < chunk.size && !position; ++row) {
                  if (row_in(chunk, row) >= 0) position = first + row;
                }
                return !position;
              },
              Deadline(kSecondsToSearch, stop_).token());
    } catch (const Cancelled&) {
      if (stop_.stop_requested()) throw;
      sighting.was_given_up = true;
    }
    if (position) look_at(node, *position, sighting);
    return sighting;
  }

 private:
  // The rows that an unbatch makes of a sample have its origin at the end of theirs.
  int64_t row_in(const Chunk& chunk, int64_t element) const {
    const std::vector<std::string> names = chunk.origins.samples(element);
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
      return name == origin_ || name.ends_with(" from " + origin_);
    });
    return found == names.end() ? -1 : found - names.begin();
  }

  bool look_at(const NodeSetup& node, int64_t position, Sighting& sighting) const {
    Selection one;
    one.add(position, position + 1);
    NodeReader(node, options_)
        .read(
            one,
            [&](const Chunk& chunk, int64_t /*position*/) {
              const int64_t row = row_in(chunk, 0);
              if (row < 0) return false;
              sighting = {node.id, position, chunk, batch_axes_of(node) > 0 ? row : -1};
              load_files({&sighting.element, 1});
              return false;
            },
            stop_);
    return sighting.position.has_value();
  }

  const std::string& origin_;
  const NodeReader::Options options_;
  const std::stop_token& stop_;
};

}  // namespace

std::vector<Sighting> follow_sample(const NodeSetup& last, const std::string& origin, uint64_t seed,
                                    int64_t epoch, const std::stop_token& stop) {
  const Follower follower(origin, seed, epoch, stop);
  std::vector<Sighting> trail;
  for (const NodeSetup* node : upstream_of(last)) {
    if (node->descriptor->is_consumer() || depends_on_item(*node)) continue;
    const auto is_last_seen = [&](const NodeSetup* input) {
      return !trail.empty() && input->effective().id == trail.back().node;
    };
    const bool goes_on = std::ranges::any_of(node->inputs, is_last_seen);
    // An interleave's samples come from its branch, so it counts as a source.
    if (!goes_on && !(trail.empty() && (node->inputs.empty() || node->branch != nullptr))) continue;
    Sighting sighting = follower.find(*node, goes_on ? &trail.back() : nullptr);
    if (!sighting.position && !goes_on) continue;
    const bool ends = !sighting.position || sighting.element.failed();
    trail.push_back(std::move(sighting));
    if (ends) break;
  }
  return trail;
}

}  // namespace headrace::inspect
