#include "ui/run/comparison_figures.h"

#include <QLabel>

#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/run/differences.h"
#include "ui/run/run_history.h"
#include "ui/run/side_table.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

void fill(QTreeWidgetItem& row, const Difference& difference, const NodeInfo& node, bool heading) {
  const QStringList cells{difference.figure, difference.before, difference.after, difference.change};
  for (int column = 0; column < cells.size(); ++column) row.setText(column, cells[column]);
  row.setData(0, kNodeIdRole, qstring(node.id));
  row.setToolTip(0, plain_tooltip(difference.figure));
  row.setFont(0, text_font(11, heading));
  row.setForeground(3, colour_of(difference.verdict));
  align_figures(row);
}

}  // namespace

ComparisonFigures::ComparisonFigures(Design& design, const ShownRun& baseline, const ShownRun& run,
                                     const RunHistory& history)
    : history_(history),
      baseline_(baseline),
      run_(run),
      headline_(make_paragraph("", "strong")),
      details_(make_paragraph("", "help")),
      table_(make_side_table("The two runs' figures")) {
  setAccessibleName("Comparison");
  set_headings(*table_, {"", "Baseline", "This run", "Change"});
  make_column(this, {QMargins(10, 5, 6, 2), 2}, {headline_, details_, {table_, 1}});
  connect(&baseline, &ShownRun::updated, this, &ComparisonFigures::refresh);
  connect(&run, &ShownRun::updated, this, &ComparisonFigures::refresh);
  connect(&history, &RunHistory::changed, this, &ComparisonFigures::refresh);
  select_nodes_from(*table_, design);
  on_theme_change(this, [this] { refresh(); });
}

void ComparisonFigures::showEvent(QShowEvent* /*event*/) { refresh(); }

// Rows are reused, so that a live run does not disturb scrolling.
void ComparisonFigures::refresh() {
  if (!isVisible()) return;
  Comparison comparison{"The baseline is pinned.", "Change something and run again to see the difference."};
  const bool two_runs = run_.profile() && run_.profile() != baseline_.profile();
  if (two_runs)
    comparison = compare_runs(baseline_.report(), run_.report(),
                              history_.noise_between(baseline_.report(), run_.report()));
  headline_->setText(comparison.headline);
  details_->setText((two_runs && run_.live() ? "So far. " : "") + comparison.details);
  table_->setHeaderHidden(!two_runs);

  int used = 0;
  const auto next_row = [&]() -> QTreeWidgetItem& {
    return ++used <= table_->topLevelItemCount() ? *table_->topLevelItem(used - 1)
                                                 : *new QTreeWidgetItem(table_);
  };
  for (const Difference& difference : comparison.figures) fill(next_row(), difference, {}, false);
  for (const auto& [node, figures] : comparison.nodes) {
    const bool added = !node.is_consumer && baseline_.node_named(node.id) < 0;
    const bool removed = !node.is_consumer && run_.node_named(node.id) < 0;
    fill(next_row(),
         {.figure = name_of(node),
          .change = added     ? "added"
                    : removed ? "removed"
                              : ""},
         node, true);
    for (Difference difference : figures) {
      difference.figure.prepend("   ");
      fill(next_row(), difference, node, false);
    }
  }
  while (table_->topLevelItemCount() > used) delete table_->topLevelItem(used);
}

}  // namespace headrace::ui
