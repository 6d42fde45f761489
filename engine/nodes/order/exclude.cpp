#include <algorithm>
#include <unordered_set>

#include "core/text.h"
#include "nodes/common/common.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/training_warnings.h"
#include "runtime/resume/filtering_stream.h"

namespace headrace {
namespace {

// An entry matches an origin that ends with it after a slash, so the data may move.
class Exclusions {
 public:
  explicit Exclusions(const Parameters& parameters) {
    for (std::string& entry : parameters.texts("origins")) {
      records_.insert(std::strtoll(entry.c_str() + entry.rfind(' ') + 1, nullptr, 10));
      entries_.insert(std::move(entry));
    }
  }

  const std::set<std::string, std::less<>>& entries() const { return entries_; }

  // Calls `visit(row, entry)` for each element that is left out, in order.
  template <typename Visit>
  void find_in(const Origins& origins, Visit visit) const {
    int64_t row = 0;
    for (size_t index = 0; index < origins.stretch_count(); ++index) {
      const auto [source, first, step, count] = origins.stretch(index);
      // Records that are named by their number need no name unless that number is listed.
      const bool numbered = source != nullptr && source->is_numbered();
      for (int64_t place = 0; source != nullptr && place < count; ++place) {
        if (numbered && !records_.contains(first + place * step)) continue;
        if (const std::string* entry = entry_for(source->name(first + place * step)))
          visit(row + place, *entry);
      }
      row += count;
    }
  }

 private:
  const std::string* entry_for(std::string_view origin) const {
    for (size_t slash = 0; slash != std::string_view::npos; origin.remove_prefix(slash + 1)) {
      if (const auto found = entries_.find(origin); found != entries_.end()) return &*found;
      slash = origin.find('/');
    }
    return nullptr;
  }

  std::set<std::string, std::less<>> entries_;
  std::unordered_set<int64_t> records_;
};

// Where the excluded elements lie in an input that can be read in any order.
struct Gaps {
  Gaps(const Exclusions& exclusions, const RandomAccess& all) {
    all.scan({}, [&](const Chunk& chunk, int64_t first) {
      exclusions.find_in(chunk.origins, [&](int64_t row, const std::string& entry) {
        kept_before.push_back(first + row - std::ssize(kept_before));
        matched.insert(entry);
      });
    });
  }

  std::vector<int64_t> kept_before;  // for each excluded element
  std::set<std::string> matched;
};

std::shared_ptr<Exclusions> exclusions_of(const NodeSetup& node, const Parameters& resolved) {
  return node.prepared<Exclusions>(
      resolved, [](const Parameters& parameters) { return std::make_shared<Exclusions>(parameters); });
}

class ExcludeStream : public FilteringStream {
 public:
  explicit ExcludeStream(const StreamContext& context)
      : FilteringStream(context.input(), context.seek_index()),
        context_(context),
        exclusions_(exclusions_of(context.node(), context.parameters())) {}

  std::optional<RandomAccess> random_access() override {
    const auto all = input().random_access();
    if (!all) return std::nullopt;
    const auto find = [&] { return std::make_shared<Gaps>(*exclusions_, *all); };
    const bool changes = context_.pass().item || !context_.node().inputs.front()->facts.moved_by.empty();
    const auto gaps = changes ? find() : context_.node().state->get_shared<Gaps>(find);
    return all->remapped(all->size - std::ssize(gaps->kept_before), [gaps](int64_t position) {
      return position + (std::ranges::upper_bound(gaps->kept_before, position) - gaps->kept_before.begin());
    });
  }

 private:
  void keep_from(const Chunk& chunk, int64_t /*position*/, ChunkQueue& kept) override {
    int64_t from = 0;
    const auto keep_until = [&](int64_t end) {
      if (from < end) kept.push(end - from == chunk.size ? chunk : chunk.slice(from, end - from));
      from = end + 1;
    };
    exclusions_->find_in(chunk.origins, [&](int64_t row, const std::string& /*entry*/) { keep_until(row); });
    keep_until(chunk.size);
  }

  StreamContext context_;
  std::shared_ptr<const Exclusions> exclusions_;
};

// A list of files can be counted now, since naming them reads nothing.
void count_files_left(const NodeSetup& node, const NodeSetup& source, NodeFacts& facts) {
  const auto exclusions = exclusions_of(node, node.parameters);
  const auto gaps = node.state->get_shared<Gaps>([&] {
    DryRun run(source, {});
    const StreamPtr files = run.open(source, {});
    return std::make_shared<Gaps>(*exclusions, files->random_access().value_or(RandomAccess()));
  });
  facts.count = *source.facts.count - std::ssize(gaps->kept_before);
  const auto& entries = exclusions->entries();
  const auto unmatched =
      std::ranges::find_if(entries, [&](const std::string& entry) { return !gaps->matched.contains(entry); });
  if (unmatched == entries.end()) return;
  facts.warnings.push_back(
      {.message = fmt::format("{} has no file for {} of these, such as {}.", source.id,
                              format_count(std::ssize(entries) - std::ssize(gaps->matched)), *unmatched),
       .parameter = "origins",
       .code = "nothing-excluded"});
}

void describe_exclude(const NodeSetup& node, NodeFacts& facts) {
  warn_of_uneven_ranks(facts, "it drops elements");
  if (facts.count != kEndless) facts.count.reset();
  if (node.parameters.need_item()) return;
  facts.summary =
      "without " + count_of(std::ssize(exclusions_of(node, node.parameters)->entries()), "sample");
  const NodeSetup& input = node.inputs.front()->effective();
  if (!input.facts.source.path_prefixes.empty() && input.facts.access == Access::Random && input.facts.count)
    count_files_left(node, input, facts);
}

}  // namespace

NodeDescriptor exclude_node() {
  return {.type = "exclude",
          .title = "Exclude",
          .help =
              "Leaves out the samples that it lists, such as broken files and duplicates. The data is not "
              "touched.",
          .parameters = {input_parameter(),
                         {.name = "origins",
                          .type = ParameterType::TextList,
                          .help = "Files or records as `inspect` names them, such as photos/cat/7.jpg or "
                                  "rows.csv line 12. The folders "
                                  "at the start may be left off.",
                          .starter = "[photos/cat/7.jpg]"}},
          .traits = {NodeRole::Subset, ElementFlow::DependsOnData, Failures::MayBeOvertaken, Randomness::None,
                     UserCode::None, InputAccess::Kept, InputMemory::HostOnly, reads_no_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_exclude,
          .open = open_stream<ExcludeStream>,
          .moves_positions = true};
}

}  // namespace headrace
