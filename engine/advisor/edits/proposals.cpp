#include "advisor/edits/proposals.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "model/memory_model.h"

namespace headrace::advisor {
namespace {

constexpr std::string_view kOtherOrder = "the same elements come in another order";
constexpr std::string_view kOtherDraws = "the random draws are different";
constexpr std::string_view kSeesSkipped =
    "the filter then sees the elements that the map skips, and may fail on them";
constexpr std::string_view kSeesUntaken =
    "the map then sees elements that are never taken, and may fail on them";
constexpr std::string_view kCacheFolder = "headrace-cache";
// A block this long is a whole branch, so that branches come out one after another however many are open.
constexpr int64_t kWholeBranch = 1'000'000'000;
// The model charges a map on the GPU this share of what it cost on the CPU.
constexpr double kShareLeftToCpu = 0.25;

Value whole_number(double number) { return Value::scalar(std::to_string(std::llround(number))); }
Value word(std::string_view text) { return Value::scalar(std::string(text)); }

// What would change if a map or a filter swapped places with its neighbour. Draws are keyed by position and
// pass.
std::string_view effect_of_crossing(const Stage& moved, const Stage& other) {
  if (other.role() == NodeRole::Prefetch) return {};
  if (other.role() == NodeRole::Map) {
    if (other.function.draws || (moved.function.draws && other.skips_errors)) return kOtherDraws;
    return other.skips_errors && !moved.skips_errors ? kSeesSkipped : "";
  }
  if (moved.function.draws) return kOtherDraws;
  const bool drops = moved.role() == NodeRole::Filter || moved.skips_errors;
  return other.role() == NodeRole::Shuffle && drops ? kOtherOrder : "";
}

bool only_holds_or_repeats(const Stage& stage) {
  // `sample` also shuffles, but which elements it draws depends on what they hold.
  if (stage.role() == NodeRole::Shuffle) return stage.descriptor->traits.flow == ElementFlow::KeepsCount;
  return stage.role() == NodeRole::Repeat || stage.role() == NodeRole::Prefetch ||
         stage.role() == NodeRole::Cache;
}

class Proposer {
 public:
  Proposer(const Draft& draft, const Opportunities& opportunities)
      : draft_(draft), graph_(draft.graph()), opportunities_(opportunities), outputs_(outputs_of(graph_)) {
    const Timing timing = predict_timing(graph_, outputs_);
    free_memory_ = 0.8 * graph_.memory_budget - predict_footprint(graph_, outputs_, timing).unthrottled;
    places_ = graph_.order();
    std::reverse(places_.begin(), places_.end());
    for (const int place : places_) {
      const Stage& stage = draft_[place];
      // A branch's draws are keyed by its item's record, so nothing before such an interleave may be moved.
      const bool keyed = stage.branch >= 0 && outputs_[stage.branch].varies;
      if (keyed || leads_to_draws_.contains(place))
        leads_to_draws_.insert(stage.inputs.begin(), stage.inputs.end());
    }
  }

  std::vector<Proposal> propose() {
    for (const auto step :
         {&Proposer::parallelise, &Proposer::read_more_files, &Proposer::interleave_files,
          &Proposer::filter_earlier, &Proposer::prefetch, &Proposer::cache, &Proposer::map_later,
          &Proposer::split, &Proposer::cache_on_disk, &Proposer::use_gpu}) {
      for (const int place : places_) (this->*step)(place);
    }
    return std::move(proposals_);
  }

 private:
  void offer(std::string kind, int place, std::string summary, Draft draft, std::string_view changes = {}) {
    proposals_.push_back(
        {std::move(kind), draft_[place].id, std::move(summary), std::string(changes), {}, std::move(draft)});
  }

  bool can_move(const Draft& draft, int place) const {
    return draft[place].movable && !leads_to_draws_.contains(place);
  }

  void parallelise(int place) {
    const Stage& stage = draft_[place];
    const bool map = stage.role() == NodeRole::Map || stage.role() == NodeRole::Filter;
    if (stage.calls == kAuto || (!map && stage.role() != NodeRole::Interleave)) return;
    Draft draft = draft_;
    draft.change(place, {{"num_parallel_calls", word("auto")}}).calls = kAuto;
    offer(map ? "parallel_map" : "parallel_interleave", place,
          fmt::format("Set num_parallel_calls of {} to auto, so that {}.", stage.id,
                      map ? "its calls overlap" : "its branches are read at once"),
          std::move(draft));
  }

  static Settings cycle_settings(double length, bool in_order, Stage& stage) {
    stage.size = length;
    stage.calls = kAuto;
    Settings settings{{"cycle_length", whole_number(length)}};
    if (!in_order) return settings;
    stage.block_length = kWholeBranch;
    settings.emplace_back("block_length", whole_number(kWholeBranch));
    return settings;
  }

  // The lengths of cycle worth trying. One that keeps the order holds two cycles of whole branches.
  std::vector<double> cycle_lengths(double items, double branch_bytes, bool in_order) const {
    std::vector<double> lengths;
    for (const double length : {2.0, 4.0, 8.0, 16.0}) {
      const double open = std::min(length, items);
      if (length < 2 * items && (!in_order || 2 * open * branch_bytes < free_memory_ / 2))
        lengths.push_back(open);
    }
    return lengths;
  }

  void read_more_files(int place) {
    const Stage& stage = draft_[place];
    if (stage.role() != NodeRole::Interleave || stage.node == nullptr) return;
    const Output& branch = outputs_[stage.branch];
    for (const bool in_order : {true, false}) {
      if (in_order ? stage.size > 1 && stage.block_length < kWholeBranch : stage.block_length >= kWholeBranch)
        continue;
      for (const double length :
           cycle_lengths(outputs_[stage.inputs.front()].count, branch.count * branch.bytes, in_order)) {
        if (length <= stage.size) continue;
        Draft draft = draft_;
        Stage wider = stage;
        Settings settings = cycle_settings(length, in_order, wider);
        if (stage.calls != kAuto) settings.emplace_back("num_parallel_calls", word("auto"));
        draft.change(place, std::move(settings)) = wider;
        offer("parallel_interleave", place,
              fmt::format("Raise cycle_length of {} to {} and read its branches at once{}.", stage.id, length,
                          in_order ? "; a block as long as a branch keeps their order" : ""),
              std::move(draft), in_order ? "" : kOtherOrder);
      }
    }
  }

  void interleave_files(int place) {
    const Stage& stage = draft_[place];
    const auto files = opportunities_.file_counts.find(place);
    if (files == opportunities_.file_counts.end() || stage.was_split || !can_move(draft_, place)) return;
    const double each_file = stage.size / files->second;
    for (const bool in_order : {true, false}) {
      for (const double length : cycle_lengths(files->second, each_file * stage.bytes, in_order)) {
        Draft draft = draft_;
        const int names =
            draft.add({.id = stage.id + "_files", .size = files->second, .random_access = true}, "list_files",
                      {{"pattern", *draft_.document().parameter(stage.id, "path")}});
        Stage reader{.id = stage.id + "_together"};
        const Settings settings = cycle_settings(length, in_order, reader);
        draft.interleave(place, names, reader, settings);
        Settings one_file = *stage.descriptor->pin_fields(*stage.node);
        one_file.emplace_back("path", word("${item.path}"));
        Stage& source = draft.change(place, std::move(one_file));
        source.size = each_file;
        source.was_split = true;
        // The first file's opening was counted apart, and the others' with the elements.
        source.opening = source.opening * (1 / files->second);
        // The check now opens one file, however many it read before. Loading libcurl may take as long again.
        source.check_seconds =
            std::min(source.check_seconds, 2 * (source.opening + source.each * each_file).total());
        offer("parallel_interleave", place,
              fmt::format("Read the files of {} through an interleave, {} at a time{}.", stage.id, length,
                          in_order ? " and in the same order" : ""),
              std::move(draft), in_order ? "" : kOtherOrder);
      }
    }
  }

  void prefetch(int place) {
    const Stage& stage = draft_[place];
    const bool unread = place == graph_.output && graph_.consumer.empty();
    if (unread || !draft_.can_follow(place) || stage.role() == NodeRole::Prefetch ||
        outputs_[place].random_access)
      return;
    Draft draft = draft_;
    draft.insert_after(place, {.id = "ahead", .size = kAuto}, "prefetch");
    offer("prefetch", place,
          fmt::format("Add a prefetch after {}, so that it works while its reader is busy.", stage.id),
          std::move(draft));
  }

  // Adds a cache where there is room for one, and says what kind it is.
  std::optional<std::string> add_cache(Draft& draft, int place) const {
    const Output output = outputs_of(draft.graph())[place];
    if (output.varies || output.count == kForEver || draft[place].on_gpu || !draft.can_follow(place))
      return std::nullopt;
    const double bytes = output.count * output.loaded_bytes * copies_of(draft.graph(), place);
    const bool on_disk = bytes > free_memory_;
    if (on_disk && bytes > opportunities_.free_disk_bytes / 2) return std::nullopt;
    draft.insert_after(place, {.id = "kept", .on_disk = on_disk}, "cache",
                       on_disk ? Settings{{"path", word(kCacheFolder)}} : Settings{});
    return fmt::format("{} {}", format_bytes(whole_bytes(bytes)), on_disk ? "on disk" : "in memory");
  }

  // In an interleave's branch, each item has a cache of its own.
  static double copies_of(const CostGraph& graph, int place) {
    for (int last = place; last >= 0; last = graph.next_after(last)) {
      for (int other = 0; other < std::ssize(graph.stages); ++other) {
        const Stage& stage = graph.stages[other];
        if (stage.branch == last)
          return outputs_of(graph)[stage.inputs.front()].distinct_count * copies_of(graph, other);
      }
    }
    return 1;
  }

  // Whether a take further on ends the pass before each element has been through.
  static bool is_cut_short(const CostGraph& graph, int place) {
    const std::vector<Output> outputs = outputs_of(graph);
    for (int later = graph.next_after(place); later >= 0; later = graph.next_after(later)) {
      const Stage& stage = graph.stages[later];
      if (stage.role() == NodeRole::Take && stage.size < outputs[stage.inputs.front()].distinct_count)
        return true;
    }
    return false;
  }

  // Moves a map that draws nothing ahead of the shuffles and repeats before it, where it can be cached.
  // Returns the earliest that it passed, or -1.
  int hoist(Draft& draft, int map, std::string_view& changes) const {
    int earliest = -1;
    for (int other = draft[map].inputs.front();
         only_holds_or_repeats(draft[other]) && can_move(draft, other) &&
         draft[other].role() != NodeRole::Cache;
         other = draft[other].inputs.front()) {
      if (changes.empty()) changes = effect_of_crossing(draft[map], draft[other]);
      if (changes.empty() && draft[other].role() == NodeRole::Shuffle && is_cut_short(draft.graph(), map))
        changes = kSeesUntaken;
      if (draft[other].role() != NodeRole::Prefetch) earliest = other;
    }
    if (earliest >= 0) draft.move_before(map, earliest);
    return earliest;
  }

  void cache(int place) {
    const Stage& stage = draft_[place];
    if (stage.role() == NodeRole::Cache || stage.role() == NodeRole::Prefetch ||
        leads_to_draws_.contains(place))
      return;
    if (Draft draft = draft_; const auto size = add_cache(draft, place))
      offer("cache", place,
            fmt::format("Cache after {} ({}), so that later passes skip its work.", stage.id, *size),
            std::move(draft));
    if (stage.role() != NodeRole::Map || stage.function.draws || !stage.movable) return;
    Draft draft = draft_;
    std::string_view changes;
    const int passed = hoist(draft, place, changes);
    if (const auto size = passed >= 0 ? add_cache(draft, place) : std::nullopt) {
      offer("cache", place,
            fmt::format("Move {} ahead of {} and cache after it ({}).", stage.id, draft_[passed].id, *size),
            std::move(draft), changes);
    }
  }

  void cache_on_disk(int place) {
    const Stage& stage = draft_[place];
    const Output& output = outputs_[place];
    if (stage.role() != NodeRole::Cache || stage.on_disk || free_memory_ >= 0 ||
        output.count * output.bytes * copies_of(graph_, place) > opportunities_.free_disk_bytes / 2) {
      return;
    }
    Draft draft = draft_;
    draft.change(place, {{"path", word(kCacheFolder)}}).on_disk = true;
    offer("cache", place, fmt::format("Give {} a path, so that it is kept on disk.", stage.id),
          std::move(draft));
  }

  // Offers each place for the map among the buffers that follow it.
  void offer_later(const Draft& start, int map, const std::string& kind, const std::string& opening,
                   std::string_view changes) {
    for (int other = start.graph().next_after(map);
         other >= 0 && only_holds_or_repeats(start[other]) && can_move(start, other);
         other = start.graph().next_after(other)) {
      if (changes.empty()) changes = effect_of_crossing(start[map], start[other]);
      if (start[other].role() == NodeRole::Repeat) continue;
      Draft draft = start;
      draft.move_after(map, other);
      offer(kind, map,
            fmt::format("{} after {}, which then holds smaller elements.", opening, start[other].id),
            std::move(draft), changes);
    }
  }

  void map_later(int place) {
    const Stage& stage = draft_[place];
    if (stage.role() == NodeRole::Map && can_move(draft_, place) &&
        outputs_[place].bytes > outputs_[stage.inputs.front()].bytes)
      offer_later(draft_, place, "map_later", "Move " + stage.id, {});
  }

  void filter_earlier(int place) {
    const Stage& filter = draft_[place];
    if (filter.role() != NodeRole::Filter || !can_move(draft_, place) || !filter.function.known) return;
    std::string_view changes;
    for (int other = filter.inputs.front(); can_move(draft_, other); other = draft_[other].inputs.front()) {
      const Stage& stage = draft_[other];
      const bool unaffected = stage.function.known && stage.role() == NodeRole::Map && filter.fields_read &&
                              std::ranges::includes(stage.function.passes, *filter.fields_read);
      if (!unaffected && !only_holds_or_repeats(stage)) return;
      if (changes.empty()) changes = effect_of_crossing(filter, stage);
      Draft draft = draft_;
      draft.move_before(place, other);
      offer("filter_earlier", place,
            fmt::format("Move {} ahead of {}, which then has fewer elements to deal with.", filter.id,
                        stage.id),
            std::move(draft), changes);
    }
  }

  void split(int place) {
    const auto found = opportunities_.splits.find(place);
    const Stage& stage = draft_[place];
    if (found == opportunities_.splits.end() || stage.was_split || !can_move(draft_, place)) return;
    for (const MapSplit& split : found->second) {
      Draft halves = draft_;
      Stage first = split.first;
      first.id = stage.id + "_once";
      first.calls = stage.calls;
      first.keeps_order = true;
      Settings settings;
      if (first.calls != kAuto) settings.emplace_back("num_parallel_calls", whole_number(first.calls));
      if (first.skips_errors) settings.emplace_back("on_error", word("skip"));
      settings.emplace_back("fn", word(split.texts.first));
      const int added = halves.insert_before(place, first, "map", std::move(settings));
      Stage& second = halves.change(place, {{"fn", word(split.texts.second)}});
      second.each = split.second.each;
      second.function = split.second.function;
      second.was_split = true;

      const std::string opening = fmt::format("Split {} after {}", stage.id, split.texts.cut);
      // An element that the first half skips no longer has a position in the second.
      std::string_view changes = stage.skips_errors && stage.function.draws
                                     ? "after a skipped element, the random draws are different"
                                     : "";
      if (first.bytes < outputs_[place].bytes)
        offer_later(halves, place, "split", opening + ", and move the second part", changes);
      const int passed = hoist(halves, added, changes);
      if (const auto size = add_cache(halves, added)) {
        offer("split", place,
              fmt::format("{}, and cache the first part{} ({}).", opening,
                          passed >= 0 ? " ahead of " + draft_[passed].id : "", *size),
              std::move(halves), changes);
      }
    }
  }

  void use_gpu(int place) {
    const Stage& stage = draft_[place];
    if (!opportunities_.could_use_gpu.contains(place) || stage.on_gpu || !stage.function.decodes_images)
      return;
    Draft draft = draft_;
    Stage& moved = draft.change(place, {{"device", word("cuda")}, {"decoder", word("gpu")}});
    moved.each.cpu *= kShareLeftToCpu;
    moved.on_gpu = true;
    moved.movable = false;
    offer("gpu_decode", place,
          fmt::format("Set device of {} to cuda and its decoder to gpu, so that the GPU decodes its images.",
                      stage.id),
          std::move(draft), "the GPU's JPEG decoder gives slightly different pixels");
    proposals_.back().assumes =
        fmt::format("that {} of the work stays on the CPU", format_percent(kShareLeftToCpu));
  }

  const Draft& draft_;
  const CostGraph& graph_;
  const Opportunities& opportunities_;
  std::vector<Output> outputs_;
  std::vector<int> places_;  // from the output back
  std::set<int> leads_to_draws_;
  double free_memory_ = 0;
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> propose(const Draft& draft, const Opportunities& opportunities) {
  return Proposer(draft, opportunities).propose();
}

}  // namespace headrace::advisor
