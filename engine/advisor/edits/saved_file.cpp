#include "advisor/edits/saved_file.h"

#include <algorithm>

#include "advisor/sampling/graph_builder.h"
#include "core/text.h"
#include "pipeline/overrides.h"
#include "pipeline/variable_uses.h"

namespace headrace::advisor {
namespace {

// Whether an edit keeps the elements does not depend on there being room for it.
constexpr double kAmpleBytes = 1e18;

// Sorts out the overrides that say only where the data is, how it is consumed, or how fast.
class OverrideSorter {
 public:
  OverrideSorter(const Document& document, const Catalogue& catalogue)
      : document_(document), catalogue_(catalogue) {}

  bool could_matter(const Override& given) const {
    const auto [node, key] = target_of(document_, given.name);
    return node ? parameter_matters(*node, key)
                : variable_matters(key, given.value.find('/') != std::string::npos);
  }

 private:
  bool parameter_matters(const std::string& id, const std::string& name) const {
    const NodeDescriptor* descriptor = catalogue_.find(document_.type_of(id));
    const ParameterSpec* spec = descriptor != nullptr ? descriptor->find(name) : nullptr;
    if (spec == nullptr || is_port(spec->type) || name == "bypass" || name == "deterministic") return true;
    return !descriptor->is_consumer() && spec->decides_elements && spec->type != ParameterType::Folder &&
           spec->type != ParameterType::Files;
  }

  bool variable_matters(const std::string& name, bool is_path) const {
    return std::ranges::any_of(uses_of(document_, name, Uses::AlsoThroughVariables),
                               [&](const VariableUse& use) {
                                 if (use.node.empty()) return use.key == "functions" && !is_path;
                                 return use.key == "fn" ? !is_path : parameter_matters(use.node, use.key);
                               });
  }

  const Document& document_;
  const Catalogue& catalogue_;
};

// A cache gives the same elements from a disk as from memory.
Value without_cache_paths(const Draft& draft) {
  Document document = draft.document();
  for (const std::string& id : document.node_ids()) {
    const NodeDescriptor* descriptor = draft.catalogue().find(document.type_of(id));
    if (descriptor != nullptr && descriptor->role() == NodeRole::Cache)
      document.set_parameter(id, "path", {});
  }
  return std::move(document.root());
}

}  // namespace

SavedFile::SavedFile(const Document& document, const Catalogue& catalogue, CheckOptions check,
                     const RunOptions& run, double seconds, const std::stop_token& stop) {
  const OverrideSorter sorter(document, catalogue);
  for (const Override& given : std::exchange(check.overrides, {})) {
    if (sorter.could_matter(given)) {
      left_out_.push_back("--set " + given.name);
    } else {
      check.overrides.push_back(given);
    }
  }
  if (left_out_.empty()) return;
  check.log = nullptr;
  pipeline_ = check_document(document, catalogue, check, stop);
  if (!pipeline_.runnable()) return;
  const Plan plan = make_plan(pipeline_);
  if (plan.nodes.size() > kMaxAdvisedNodes) return;
  const Sample sample = take_sample(
      plan, {seconds, run.epochs.value_or(plan.epochs()), run.seed.value_or(pipeline_.seed), true}, stop);
  CostGraph graph = build_graph(pipeline_, plan, sample, run).graph;
  graph.memory_budget = kAmpleBytes;
  draft_.emplace(std::move(graph), document, catalogue);
  opportunities_ = find_opportunities(draft_->graph(), sample, document, seconds);
}

std::optional<Draft> SavedFile::same_edit(const Draft& draft, const Proposal& edit) const {
  const Value wanted = without_cache_paths(edit.draft);
  if (without_cache_paths(draft) == wanted) return draft;
  for (Proposal& own : propose(draft, opportunities_)) {
    if (own.kind == edit.kind && own.node == edit.node && own.changes.empty() &&
        without_cache_paths(own.draft) == wanted)
      return std::move(own.draft);
  }
  return std::nullopt;
}

const Proposal* SavedFile::follow(const std::vector<const Proposal*>& edits) {
  if (left_out_.empty()) return nullptr;
  std::optional<Draft> draft = draft_;
  for (const Proposal* edit : edits) {
    if (draft) draft = same_edit(*draft, *edit);
    if (!draft) return edit;
  }
  draft_ = std::move(draft);
  return nullptr;
}

std::string SavedFile::doubt() const {
  return fmt::format("it is known to keep them only with {}, which the saved file will not have",
                     join(left_out_, " and "));
}

}  // namespace headrace::advisor
