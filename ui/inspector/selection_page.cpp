#include "ui/inspector/selection_page.h"

#include <QLabel>
#include <algorithm>

#include "core/text.h"
#include "ui/parameters/parameter_field.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr size_t kMaxNamed = 8;

// A parameter is shared only if it means the same in each node: a shuffle's buffer_size is not a prefetch's.
std::vector<ParameterSpec> common_parameters(const Design& design, const Selection& ids) {
  const NodeDescriptor* first = design.descriptor_of(*ids.begin());
  std::vector<ParameterSpec> common = first ? first->parameters : std::vector<ParameterSpec>();
  std::erase_if(common, [&](const ParameterSpec& spec) {
    const auto has_it = [&](const std::string& id) {
      const NodeDescriptor* descriptor = design.descriptor_of(id);
      const ParameterSpec* own = descriptor ? descriptor->find(spec.name) : nullptr;
      return own && own->type == spec.type && own->words == spec.words &&
             own->default_value == spec.default_value;
    };
    return is_port(spec.type) || spec.type == ParameterType::Function || spec.name == "note" ||
           spec.name == "accept" || !std::ranges::all_of(ids, has_it);
  });
  return common;
}

}  // namespace

SelectionPage::SelectionPage(Design& design) : design_(design), ids_(design.selection()) {
  std::vector<std::string> names(ids_.begin(), std::next(ids_.begin(), std::min(ids_.size(), kMaxNamed)));
  if (ids_.size() > kMaxNamed) names.emplace_back("…");
  auto* layout = make_column(this, {QMargins(12, 6, 8, 12), 9},
                             {make_label(qstring(count_of(std::ssize(ids_), "node")), "title"),
                              make_paragraph(qstring(join(names, ", ")), "muted")});
  for (const ParameterSpec& spec : common_parameters(design, ids_)) {
    ParameterField* field = fields_.emplace_back(new ParameterField(spec, design.document()));
    layout->addWidget(field);
    const auto set_all = [this, name = spec.name](Document& document, const Value& value) {
      for (const std::string& id : ids_) document.set_parameter(id, name, value);
    };
    bind_field(*field, design, set_all, "selection");
  }
  layout->addWidget(make_paragraph(
      fields_.empty() ? "They have no parameter in common." : "These are the parameters that they all have.",
      "help"));
  layout->addStretch(1);
  connect(&design, &Design::changed, this, &SelectionPage::show_values);
  show_values();
}

void SelectionPage::show_values() {
  for (ParameterField* field : fields_) {
    const auto value_in = [&](const std::string& id) {
      const Value* value = design_.document().parameter(id, field->spec().name);
      return value ? *value : Value();
    };
    const Value first = value_in(*ids_.begin());
    const bool alike =
        std::ranges::all_of(ids_, [&](const std::string& id) { return value_in(id) == first; });
    alike ? field->show_value(&first) : field->show_mixed();
  }
}

}  // namespace headrace::ui
