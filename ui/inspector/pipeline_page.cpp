#include "ui/inspector/pipeline_page.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QToolButton>
#include <algorithm>

#include "ui/document/checker.h"
#include "ui/document/design.h"
#include "ui/inspector/parameter_field.h"
#include "ui/inspector/value_text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

Value variables_of(const Document& document) {
  const Value* variables = document.root().find("variables");
  return variables && variables->is_map() ? *variables : Value::map();
}

void set_or_erase(Document& document, const std::string& key, Value value) {
  if (value.is_null() || (value.is_map() && value.entries.empty())) return document.root().erase(key);
  document.root().set(key, std::move(value));
}

void edit_variables(Design& design, const std::function<void(Value&)>& change,
                    const std::string& typing_key = {}) {
  Value variables = variables_of(design.document());
  change(variables);
  design.edit(
      "edit variables", [&](Document& document) { set_or_erase(document, "variables", variables); },
      typing_key);
}

QString text_of_variable(const Value& value) {
  const QString bare = qstring(value.text);
  bool is_number = false;
  bare.toDouble(&is_number);
  const bool needs_quotes = value.quoted && (is_number || bare == "true" || bare == "false");
  return value.is_scalar() && !needs_quotes ? bare : qstring(to_flow_yaml(value));
}

}  // namespace

PipelinePage::PipelinePage(Design& design, const Checker& checker)
    : design_(design),
      checker_(checker),
      problems_(make_paragraph({}, "error")),
      name_problem_(make_paragraph({}, "error")),
      seed_(new ParameterField({.name = "seed",
                                .type = ParameterType::Integer,
                                .help = "Fixes every shuffle and random draw.",
                                .default_value = "0"},
                               design.document())),
      output_(new ParameterField({.name = "output",
                                  .type = ParameterType::Choice,
                                  .help = "The node to run. Needed only when several have no reader.",
                                  .when_absent = "the last node"},
                                 design.document())),
      rows_layout_(new QVBoxLayout) {
  auto* add = new QPushButton("Add a variable");
  add->setObjectName("add variable");
  name_problem_->hide();
  rows_layout_->setSpacing(4);

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(14, 15, 12, 12);
  layout->setSpacing(11);
  layout->addWidget(make_label("Pipeline", "title"));
  layout->addWidget(make_paragraph("Select a node to edit its parameters.", "muted"));
  layout->addWidget(problems_);
  layout->addWidget(seed_);
  layout->addWidget(output_);
  layout->addWidget(make_label("VARIABLES", "heading"));
  layout->addLayout(rows_layout_);
  layout->addWidget(name_problem_);
  layout->addWidget(
      make_paragraph("Write ${name} in any parameter, or just the name in a function. "
                     "On the command line, --set name=value changes it.",
                     "help"));
  layout->addWidget(add, 0, Qt::AlignLeft);
  layout->addStretch(1);

  for (ParameterField* field : {seed_, output_}) {
    connect(field, &ParameterField::edited, this,
            [this, key = field->spec().name](const Value& value, bool typed) {
              design_.edit(
                  "edit " + qstring(key), [&](Document& document) { set_or_erase(document, key, value); },
                  typed ? key : "");
            });
  }
  connect(add, &QPushButton::clicked, this, &PipelinePage::add_variable);
  connect(&design, &Design::typing_finished, this, &PipelinePage::commit_names);
  connect(&design, &Design::changed, this, &PipelinePage::show_values);
  connect(&checker, &Checker::changed, this, &PipelinePage::show_findings);
  show_values();
  show_findings();
}

void PipelinePage::show_values() {
  const Document& document = design_.document();
  seed_->show_value(document.root().find("seed"));
  output_->show_value(document.root().find("output"));
  output_->set_choices(document.node_ids());

  const Value variables = variables_of(document);
  if (!std::ranges::equal(rows_, variables.keys(), {}, &VariableRow::key)) {
    for (const VariableRow& row : std::exchange(rows_, {})) {
      row.widget->hide();
      row.widget->deleteLater();
    }
    for (const std::string& key : variables.keys()) add_row(key);
  }
  for (const VariableRow& row : rows_) {
    const Value& value = *variables.find(row.key);
    if (read_yaml_or_text(row.value->text()) != value) row.value->setText(text_of_variable(value));
  }
}

void PipelinePage::show_findings() {
  QStringList lines;
  for (const Problem& problem : checker_.problems()) {
    if (problem.node.empty()) lines << message_of(problem);
  }
  problems_->setText(lines.join('\n'));
  problems_->setVisible(!lines.empty());
}

void PipelinePage::add_row(const std::string& key) {
  const size_t index = rows_.size();
  const VariableRow& row =
      rows_.emplace_back(VariableRow{key, new QWidget, new QLineEdit(qstring(key)), new QLineEdit});
  row.name->setObjectName("variable name");
  row.name->setAccessibleName("Variable name");
  row.name->setFixedWidth(100);
  row.value->setObjectName("variable value");
  row.value->setAccessibleName("Variable value");
  auto* remove = new QToolButton;
  remove->setText("✕");
  remove->setAccessibleName("Remove variable");
  auto* layout = new QHBoxLayout(row.widget);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(4);
  layout->addWidget(row.name);
  layout->addWidget(row.value, 1);
  layout->addWidget(remove);
  rows_layout_->addWidget(row.widget);

  connect(row.name, &QLineEdit::editingFinished, this, &PipelinePage::commit_names);
  connect(row.value, &QLineEdit::textEdited, this, [this, index](const QString& text) {
    const std::string name = rows_[index].key;
    edit_variables(
        design_, [&](Value& variables) { variables.set(name, read_yaml_or_text(text)); }, "$" + name);
  });
  connect(remove, &QToolButton::clicked, this, [this, index] {
    edit_variables(design_, [&](Value& variables) { variables.erase(rows_[index].key); });
  });
}

void PipelinePage::add_variable() {
  design_.finish_typing();
  edit_variables(design_, [](Value& variables) {
    std::string name = "name";
    for (int number = 2; variables.find(name); ++number) name = "name_" + std::to_string(number);
    variables.set(name, Value::scalar("0"));
  });
  rows_.back().widget->show();
  rows_.back().name->setFocus();
  rows_.back().name->selectAll();
}

void PipelinePage::commit_names() {
  const auto row =
      std::ranges::find_if(rows_, [](const VariableRow& each) { return each.name->isModified(); });
  if (row == rows_.end()) return;
  const std::string name = row->name->text().trimmed().toStdString();
  const bool taken = name != row->key && variables_of(design_.document()).find(name);
  name_problem_->setText(taken ? "there is already a variable called " + qstring(name) + "."
                               : "a variable needs a name.");
  name_problem_->setVisible(taken || name.empty());
  if (!taken && !name.empty()) row->key = name;
  row->name->setText(qstring(row->key));
  edit_variables(design_, [&](Value& variables) { variables.entries[row - rows_.begin()].key = row->key; });
}

}  // namespace headrace::ui
