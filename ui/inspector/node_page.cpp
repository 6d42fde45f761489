#include "ui/inspector/node_page.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <algorithm>

#include "ui/document/checker.h"
#include "ui/document/design.h"
#include "ui/inspector/parameter_field.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

QStringList lines_of(const QString& heading, const NodeFacts* facts) {
  if (!facts || !facts->signature) return {};
  QStringList lines{heading};
  if (facts->count) lines[0] += " (" + count_text(*facts->count) + ")";
  for (const Field& field : *facts->signature)
    lines << qstring("  " + field.name + ": " + to_string(field.type));
  return lines;
}

}  // namespace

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
  colour->setPixmap(swatch(design.colour_of(id_)).pixmap(13));
  auto* heading = new QHBoxLayout;
  heading->setSpacing(4);
  heading->addWidget(colour);
  heading->addWidget(name_, 1);
  heading->addWidget(make_label(descriptor ? qstring(descriptor->title) : "Unknown type", "muted"));

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(14, 10, 12, 12);
  layout->setSpacing(11);
  layout->addLayout(heading);
  layout->addWidget(name_problem_);
  if (descriptor) layout->addWidget(make_paragraph(qstring(descriptor->help), "muted"));
  layout->addWidget(problems_);
  for (const ParameterSpec& spec : descriptor ? descriptor->parameters : std::vector<ParameterSpec>()) {
    if (is_port(spec.type)) continue;
    ParameterField* field = fields_.emplace_back(new ParameterField(spec, design.document()));
    layout->addWidget(field);
    // Whoever writes a function needs its input's fields in sight.
    if (spec.type == ParameterType::Function) layout->addWidget(signatures_);
    connect(field, &ParameterField::edited, this, [this, field](const Value& value, bool typed) {
      const ParameterSpec& edited = field->spec();
      // Typing in a function merges a line at a time, so that one undo does not take all of it.
      const auto lines = edited.type == ParameterType::Function ? std::ranges::count(value.text, '\n') : 0;
      design_.edit(
          "edit " + qstring(edited.name),
          [&](Document& document) { document.set_parameter(id_, edited.name, value); },
          typed ? id_ + "." + edited.name + std::to_string(lines) : "");
    });
  }
  if (!signatures_->parent()) layout->addWidget(signatures_);
  layout->addStretch(1);

  connect(name_, &QLineEdit::editingFinished, this, &NodePage::commit_name);
  connect(&design, &Design::typing_finished, this, &NodePage::commit_name);
  connect(&design, &Design::renamed, this, [this](const std::string& old_id, const std::string& new_id) {
    if (old_id == id_) id_ = new_id;
  });
  connect(&design, &Design::changed, this, &NodePage::show_values);
  connect(&checker, &Checker::changed, this, &NodePage::show_findings);
  show_values();
  show_findings();
}

void NodePage::focus_name() {
  name_->setFocus();
  name_->selectAll();
}

void NodePage::focus_parameter(const std::string& name) {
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
    name_problem_->setText(error.what());
    name_problem_->show();
  }
  name_->setText(qstring(id_));
}

void NodePage::show_values() {
  for (ParameterField* field : fields_)
    field->show_value(design_.document().parameter(id_, field->spec().name));
}

void NodePage::show_findings() {
  std::vector<Problem> problems = checker_.problems();
  std::erase_if(problems, [this](const Problem& problem) { return problem.node != id_; });
  for (ParameterField* field : fields_) {
    const auto own = std::ranges::find(problems, field->spec().name, &Problem::parameter);
    field->show_problem(own == problems.end() ? nullptr : &*own);
    if (own != problems.end()) problems.erase(own);
  }
  QStringList others;
  for (const Problem& problem : problems) others << message_of(problem);
  problems_->setText(others.join('\n'));
  problems_->setVisible(!others.empty());

  QStringList lines;
  for (const Wire& wire : wires_of(design_.document(), design_.catalogue())) {
    if (wire.to == id_) lines += lines_of("from " + qstring(wire.from), checker_.facts_of(wire.from));
  }
  lines += lines_of("gives", checker_.facts_of(id_));
  signatures_->setText(lines.join('\n'));
  signatures_->setVisible(!lines.empty());
}

}  // namespace headrace::ui
