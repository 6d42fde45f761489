#include "advisor/saved_file.h"

#include <algorithm>

#include "advisor/advisor.h"
#include "advisor/sketching.h"
#include "core/text.h"

namespace headrace::advisor {
namespace {

// Whether an edit keeps the elements does not depend on there being room for it.
constexpr double kAmpleBytes = 1e18;

// Sorts out the overrides that say only where the data is, how it is consumed, or how fast.
class OverrideSorter {
 public:
  OverrideSorter(const Document& document, const Catalogue& catalogue)
      : document_(document), catalogue_(catalogue), variables_(document.root().find("variables")) {}

  bool could_matter(const Override& given) const {
    if (variables_ != nullptr && variables_->find(given.name) != nullptr)
      return variable_matters(given.name, given.value.find('/') != std::string::npos);
    const size_t dot = given.name.rfind('.');
    return parameter_matters(given.name.substr(0, dot), given.name.substr(dot + 1));
  }

 private:
  static bool uses(const Value& value, const std::string& variable) {
    const std::string text = to_flow_yaml(value);
    return text.find("${" + variable + '}') != std::string::npos ||
           text.find("${" + variable + '.') != std::string::npos;
  }

  bool parameter_matters(const std::string& id, const std::string& name) const {
    const NodeDescriptor* descriptor = catalogue_.find(document_.type_of(id));
    const ParameterSpec* spec = descriptor != nullptr ? descriptor->find(name) : nullptr;
    if (spec == nullptr || is_port(spec->type) || name == "bypass" || name == "deterministic") return true;
    return !descriptor->is_consumer() && spec->decides_elements && spec->type != ParameterType::Folder &&
           spec->type != ParameterType::Files;
  }

  bool variable_matters(const std::string& name, bool is_path) const {
    std::vector<std::string> affected{name};
    for (const Value::Entry& later : variables_->entries) {
      const auto is_used = [&](const std::string& variable) { return uses(later.value, variable); };
      if (std::any_of(affected.begin(), affected.end(), is_used)) affected.push_back(later.key);
    }
    for (const std::string& id : document_.node_ids()) {
      for (const Value::Entry& parameter : document_.node(id)->entries) {
        const auto matters = [&](const std::string& variable) {
          // A function names a variable without ${}.
          if (!is_path && parameter.key == "fn" && parameter.value.text.find(variable) != std::string::npos)
            return true;
          return uses(parameter.value, variable) && parameter_matters(id, parameter.key);
        };
        if (std::any_of(affected.begin(), affected.end(), matters)) return true;
      }
    }
    return false;
  }

  const Document& document_;
  const Catalogue& catalogue_;
  const Value* variables_;
};

// A cache gives the same elements from a disk as from memory.
Value without_cache_paths(const Draft& draft) {
  Document document = draft.document();
  for (const std::string& id : document.node_ids()) {
    if (document.type_of(id) == "cache") document.set_parameter(id, "path", {});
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
  const Sample sample =
      take_sample(plan, {seconds, epochs_of(plan, run), run.seed.value_or(pipeline_.seed), true}, stop);
  Sketch sketch = make_sketch(pipeline_, plan, sample, run).sketch;
  sketch.memory_budget = kAmpleBytes;
  draft_.emplace(std::move(sketch), document, catalogue);
  openings_ = find_openings(draft_->sketch(), sample, document, seconds);
}

std::optional<Draft> SavedFile::same_edit(const Draft& draft, const Proposal& edit) const {
  const Value wanted = without_cache_paths(edit.draft);
  if (without_cache_paths(draft) == wanted) return draft;
  for (Proposal& own : propose(draft, openings_)) {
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
