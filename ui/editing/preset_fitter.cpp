#include "ui/editing/preset_fitter.h"

#include <QGuiApplication>
#include <algorithm>
#include <ranges>

#include "nodes/detection/data_sets.h"
#include "pipeline/document/references.h"
#include "ui/document/branches.h"
#include "ui/editing/commands.h"
#include "ui/editing/presets.h"
#include "ui/jobs/checker.h"

namespace headrace::ui {

PresetFitter::PresetFitter(Design& design, const Checker& checker) : design_(design), checker_(checker) {
  for (const NodeDescriptor& node : preset_nodes()) {
    if (const ParameterSpec* function = node.find("fn")) own_functions_.insert(function->starter);
  }
  later_.setSingleShot(true);
  connect(&later_, &QTimer::timeout, this, &PresetFitter::fit);
  connect(&checker, &Checker::changed, this, &PresetFitter::fit);
}

void PresetFitter::fit() {
  const std::vector<std::string> ids = design_.document().node_ids();
  const auto is_fresh = [this](const std::string& id) { return design_.is_fresh(id); };
  if (!checker_.up_to_date() || std::ranges::none_of(ids, is_fresh)) return;
  if (QGuiApplication::mouseButtons() != Qt::NoButton) return later_.start(100);  // an edit would end a drag
  design_.amend([&](Document& document) {
    for (const std::string& id : ids | std::views::filter(is_fresh)) fit_function(document, id);
    for (const Branch& branch : branches_of(wires_of(document, design_.catalogue()))) {
      const Value* items = design_.document().parameter(branch.owner, "input");
      for (const std::string& id : branch.nodes) {
        if (items && is_fresh(id)) fit_reader(document, id, items->text);
      }
    }
  });
}

void PresetFitter::fit_function(Document& document, const std::string& id) {
  const Value* function = document.parameter(id, "fn");
  const SignaturePtr input = checker_.input_signature(id);
  if (!function || !input || !own_functions_.contains(function->text)) return;
  const std::string fitted = fitted_function(function->text, *input);
  if (fitted.empty() || fitted == function->text) return;
  own_functions_.insert(fitted);
  document.set_parameter(id, "fn", Value::scalar(fitted));
}

void PresetFitter::fit_reader(Document& document, const std::string& id, const std::string& items) const {
  const NodeDescriptor* descriptor = design_.descriptor_of(id);
  const ParameterSpec* spec = descriptor ? data_parameter(*descriptor) : nullptr;
  const Value* path = spec ? document.parameter(id, spec->name) : nullptr;
  if (!path || path->text != kItemPath) return;

  const NodeFacts* facts = checker_.facts_of(items);
  if (facts && facts->signature && find_field(*facts->signature, "path") < 0) {
    const auto text = std::ranges::find(*facts->signature, TensorType{DType::Bytes, {}}, &Field::type);
    if (text != facts->signature->end())
      document.set_parameter(id, spec->name,
                             Value::scalar(reference_to(std::string(kItemPrefix) + text->name)));
  }
  if (const Value* pattern = document.parameter(items, "pattern")) {
    const std::string& name = pattern->items.empty() ? pattern->text : pattern->items.front().text;
    for (const auto& [format, files] :
         data_sets::by_format({name}, data_sets::formats_in(design_.catalogue())).known)
      retype_shard_reader(design_, document, items, format.source->type);
  }
}

}  // namespace headrace::ui
