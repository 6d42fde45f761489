#include "ui/inspector/node_page.h"

#include <QLabel>
#include <QLineEdit>
#include <algorithm>

#include "pipeline/training_warnings.h"
#include "ui/document/design.h"
#include "ui/function_panel/function_panel.h"
#include "ui/inspector/statistics_task.h"
#include "ui/jobs/checker.h"
#include "ui/parameters/check_results.h"
#include "ui/parameters/parameter_field.h"
#include "ui/style/icons.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {

NodePage::NodePage(Design& design, const Checker& checker, std::string id)
    : design_(design),
      checker_(checker),
      id_(std::move(id)),
      name_(new QLineEdit(qstring(id_))),
      name_problem_(make_paragraph({}, "error")),
      problems_(make_paragraph({}, "error")),
      signatures_(make_paragraph({}, "muted")) {
  const NodeDescriptor* descriptor = design.descriptor_of(id_);
  name_->setObjectName("node name");
  name_->setAccessibleName("Node name");
  name_->setProperty("role", "title");
  name_->setToolTip("Rename (F2)");
  name_problem_->hide();
  signatures_->setFont(code_font());
  signatures_->setTextInteractionFlags(Qt::TextSelectableByMouse);

  auto* colour = new QLabel;
  const auto show_icon = [colour, descriptor] {
    if (descriptor)
      colour->setPixmap(node_icon(qstring(descriptor->type), descriptor->family())
                            .pixmap({24, 24}, colour->devicePixelRatio()));
  };
  show_icon();
  on_theme_change(colour, show_icon);
  auto* heading = make_row(
      nullptr, {.spacing = 4},
      {colour, {name_, 1}, make_label(descriptor ? qstring(descriptor->title) : "Unknown type", "muted")});

  auto* layout = make_column(this, {QMargins(12, 2, 8, 12), 9},
                             {heading, name_problem_, problems_, new StatisticsOffer(design, checker, id_)});
  // A function comes first, since it is what such a node is about, and shows the signatures itself.
  if (const ParameterSpec* function = descriptor ? descriptor->find("fn") : nullptr) {
    function_ = new FunctionPanel(design, checker, id_, FunctionPanel::Layout::Tabs);
    layout->addWidget(function_);
    layout->addWidget(make_paragraph(prose(function->help), "help"));
    connect(function_, &FunctionPanel::wants_window, this, [this] { emit wants_function_window(id_); });
  } else if (descriptor) {
    layout->addWidget(make_paragraph(prose(descriptor->help), "muted"));
  }
  for (const ParameterSpec& spec : descriptor ? descriptor->parameters : std::vector<ParameterSpec>()) {
    if (!is_port(spec.type) && spec.type != ParameterType::Function) layout->addWidget(add_field(spec));
  }
  layout->addWidget(signatures_);
  layout->addStretch(1);

  connect(name_, &QLineEdit::editingFinished, this, &NodePage::commit_name);
  connect(&design, &Design::typing_finished, this, &NodePage::commit_name);
  connect(&design, &Design::renamed, this, [this](const std::string& old_id, const std::string& new_id) {
    if (old_id != id_) return;
    id_ = new_id;
    if (name_->text().trimmed() != qstring(new_id)) name_->setText(qstring(new_id));
  });
  connect(&design, &Design::changed, this, &NodePage::show_values);
  connect(&checker, &Checker::changed, this, &NodePage::show_check_results);
  show_values();
  show_check_results();
}

ParameterField* NodePage::add_field(const ParameterSpec& spec) {
  ParameterField* field = fields_.emplace_back(new ParameterField(spec, design_.document()));
  bind_field(
      *field, design_,
      [this, name = spec.name](Document& document, const Value& value) {
        document.set_parameter(id_, name, value);
      },
      id_);
  return field;
}

void NodePage::focus_name() {
  name_->setFocus();
  name_->selectAll();
}

void NodePage::focus_parameter(const std::string& name) {
  if (function_ && name == "fn") function_->focus_editor();
  for (ParameterField* field : fields_) {
    if (field->spec().name == name) field->setFocus();
  }
}

void NodePage::commit_name() {
  if (!name_->isModified() || !design_.document().node(id_)) return;
  name_->setModified(false);
  try {
    design_.rename(std::string(id_), name_->text().trimmed().toStdString());
    name_problem_->hide();
  } catch (const Error& error) {
    show_note(*name_problem_, error.what(), "error");
  }
  name_->setText(qstring(id_));
}

void NodePage::show_values() {
  for (ParameterField* field : fields_)
    field->show_value(design_.document().parameter(id_, field->spec().name));
}

QStringList NodePage::suggestions_for(const ParameterSpec& spec) const {
  if (spec.name == "accept") return qstrings(spec.words);
  if (const Value* fractions = design_.document().parameter(id_, "fractions");
      fractions && spec.name == "part")
    return qstrings(fractions->keys());
  if (spec.name == "field" || spec.name == "key") {
    const SignaturePtr input = checker_.input_signature(id_);
    return input ? qstrings(field_names(*input)) : QStringList();
  }
  const bool names_fields =
      spec.name == "columns" || (spec.type == ParameterType::ByName && spec.name != "fractions");
  return names_fields ? fields_seen_ : QStringList();
}

void NodePage::show_check_results() {
  const NodeFacts* facts = checker_.facts_of(id_);
  for (const SignaturePtr& signature : {facts ? facts->signature : nullptr, checker_.input_signature(id_)}) {
    for (const Field& field : signature ? *signature : Signature()) fields_seen_ << qstring(field.name);
  }
  fields_seen_.removeDuplicates();

  std::vector<Problem> problems = problems_of(checker_, id_);
  const bool may_accept = std::ranges::any_of(problems, spoils_training);
  const auto take = [&problems](const std::string& parameter) -> std::optional<Problem> {
    const auto found = std::ranges::find(problems, parameter, &Problem::parameter);
    if (found == problems.end()) return std::nullopt;
    Problem problem = std::move(*found);
    problems.erase(found);
    return problem;
  };
  if (function_) take("fn");
  for (ParameterField* field : fields_) {
    const std::optional<Problem> own = take(field->spec().name);
    field->show_problem(own ? &*own : nullptr,
                        design_.is_missing_value({.node = id_, .parameter = field->spec().name}));
    field->suggest(suggestions_for(field->spec()));
    if (field->spec().name == "accept")  // few nodes ever need it
      field->setVisible(may_accept || field->isAncestorOf(focusWidget()) ||
                        design_.document().parameter(id_, "accept"));
  }
  QStringList others;
  for (const Problem& problem : problems) others << message_of(problem);
  const bool wrong = !problems.empty() && problems.front().kind != ProblemKind::Warning;
  show_note(*problems_, others.join('\n'), wrong ? "error" : "warning");
  show_note(*signatures_, function_ ? QString() : signatures_text(design_, checker_, id_), "muted");
}

}  // namespace headrace::ui
