#include "ui/inspector/pipeline_page.h"

#include <QLabel>

#include "ui/document/design.h"
#include "ui/inspector/variables_panel.h"
#include "ui/jobs/checker.h"
#include "ui/parameters/check_results.h"
#include "ui/parameters/parameter_field.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {

PipelinePage::PipelinePage(Design& design, const Checker& checker)
    : design_(design),
      checker_(checker),
      problems_(make_paragraph({}, "error")),
      seed_(new ParameterField({.name = "seed",
                                .type = ParameterType::Integer,
                                .help = "Fixes every shuffle and random draw.",
                                .default_value = "0"},
                               design.document(), false)),
      output_(new ParameterField({.name = "output",
                                  .type = ParameterType::Choice,
                                  .help = "The node to run. Needed only when several have no reader.",
                                  .when_absent = "the last node"},
                                 design.document(), false)),
      variables_(new VariablesPanel(design, checker)) {
  make_column(
      this, {QMargins(12, 6, 8, 12), 9},
      {make_label("Pipeline", "title"), make_paragraph("Select a node to edit its parameters.", "muted"),
       problems_, seed_, output_, variables_, spacer(1)});

  for (ParameterField* field : {seed_, output_}) {
    const auto store = [key = field->spec().name](Document& document, const Value& value) {
      value.is_null() ? document.root().erase(key) : void(document.root().set(key, value));
    };
    bind_field(*field, design, store, {});
  }
  connect(&design, &Design::changed, this, &PipelinePage::show_values);
  connect(&checker, &Checker::changed, this, &PipelinePage::show_check_results);
  show_values();
  show_check_results();
}

void PipelinePage::show_values() {
  const Document& document = design_.document();
  seed_->show_value(document.root().find("seed"));
  output_->show_value(document.root().find("output"));
  output_->suggest(qstrings(document.node_ids()));
}

void PipelinePage::show_check_results() {
  QStringList lines;
  for (const Problem& problem : problems_of(checker_, {})) {
    if (!variables_->shows(problem)) lines << message_of(problem);
  }
  show_note(*problems_, lines.join('\n'), "error");
}

}  // namespace headrace::ui
