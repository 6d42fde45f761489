#include "ui/run/selection_details.h"

#include <QKeyEvent>
#include <QLabel>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/run/side_table.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/lanes.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {

SelectionDetails::SelectionDetails(Design& design, TimeSelection& selection)
    : selection_(selection),
      title_(make_paragraph("", "strong")),
      note_(make_paragraph("", "help")),
      table_(make_side_table("Figures of the selection")) {
  setAccessibleName("Selection");
  QToolButton* close = make_tool_button("×", {}, "Clear the selection");
  close->setToolTip("Clear the selection (Esc)");
  close->setFocusPolicy(Qt::TabFocus);
  auto* heading = make_row(nullptr, {}, {{title_, 1}, {close, 0, Qt::AlignTop}});
  make_column(this, {QMargins(10, 2, 6, 2), 2}, {heading, note_, {table_, 1}});

  connect(close, &QToolButton::clicked, &selection, &TimeSelection::clear);
  connect(&selection, &TimeSelection::changed, this, &SelectionDetails::refresh);
  select_nodes_from(*table_, design);
  on_theme_change(this, [this] { refresh(); });
}

void SelectionDetails::keyPressEvent(QKeyEvent* event) {
  event->key() == Qt::Key_Escape ? selection_.clear() : QWidget::keyPressEvent(event);
}

void SelectionDetails::refresh() {
  // The old figures stay until the new ones are ready, which avoids a flicker.
  if (selection_.empty() || selection_.analyzed() || selection_.dragging()) table_->clear();
  if (selection_.range()) show_range();
  if (selection_.span()) show_span();
  if (selection_.tuning()) show_tuning();
}

void SelectionDetails::add_row(const ShownRun& run, int node, const QStringList& cells) {
  auto* row = new QTreeWidgetItem(table_, cells);
  row->setIcon(0, swatch(run.colour(node)));
  row->setData(0, kNodeIdRole, qstring(run.report().nodes[node].info.id));
  row->setToolTip(0, plain_tooltip(cells.front()));
  align_figures(*row);
}

void SelectionDetails::show_range() {
  const TimeRange range = *selection_.range();
  title_->setText(seconds_text(range.length()) + " selected");
  QString note = "From " + moment_text(range.from) + " to " + moment_text(range.to) + ".";
  if (selection_.analyzed()) set_headings(*table_, {"Node", "Count", "Total", "Median", "p99"});
  bool approximate = false;
  for (size_t index = 0; index < selection_.statistics().size(); ++index) {
    const ShownRun& run = *selection_.runs()[index];
    if (selection_.runs().size() > 1) add_heading(*table_, index == 0 ? "Baseline" : "This run");
    const std::vector<SpanStatistics>& all = selection_.statistics()[index];
    for (const SpanStatistics& kind : all) {
      const bool lone_kind = std::ranges::count(all, kind.node, &SpanStatistics::node) == 1;
      const QString name =
          run.name(kind.node) + (lone_kind && kind.kind != SpanKind::Wait ? "" : " " + kind_label(kind.kind));
      const QString about = kind.approximate ? "~" : "";
      approximate |= kind.approximate;
      add_row(run, kind.node,
              {name, qstring(format_count(kind.count)), seconds_text(kind.total),
               about + seconds_text(kind.median), about + seconds_text(kind.p99)});
    }
  }
  if (approximate) note += " ~ Older spans have been merged.";
  note_->setText(note);
}

void SelectionDetails::show_span() {
  const auto& [run, node, span] = *selection_.span();
  const QString what = span.merged > 1 ? qstring(count_of(span.merged, "span")) : label_of(span);
  title_->setText(run->name(node) + ": " + what + ", " + seconds_text(span.end - span.begin));
  if (!selection_.analyzed()) return;
  const std::vector<JourneyStop>& journey = selection_.journey();
  const QString origins = origins_of(run->report(), node, span);
  const QString start =
      (origins.isEmpty() ? "" : "It worked on " + origins + ".\n") + "From " + moment_text(span.begin) + ". ";
  if (journey.empty()) {
    set_headings(*table_, {});
    return note_->setText(start + "There is no record of an element in this span.");
  }
  note_->setText(start + "Its first element took " +
                 seconds_text(journey.back().end - journey.front().begin) + " along this way.");
  set_headings(*table_, {"Node", "At", "Waited", "Worked"});
  double left = journey.front().begin;
  for (const JourneyStop& stop : journey) {
    add_row(*run, stop.node,
            {run->name(stop.node), "+" + seconds_text(stop.begin - journey.front().begin),
             stop.begin > left ? seconds_text(stop.begin - left) : "",
             stop.end > stop.begin ? seconds_text(stop.end - stop.begin) : ""});
    left = stop.end;
  }
}

void SelectionDetails::show_tuning() {
  const auto& [run, tuning] = *selection_.tuning();
  title_->setText(qstring(tuning.node) + ": " + label_of(tuning));
  note_->setText("At " + moment_text(tuning.seconds) + ". Its reason: " + qstring(tuning.reason) + ".");
  table_->clear();
  set_headings(*table_, {"Node", "At", "Value"});
  const int node = run->node_named(tuning.node);
  for (const Tuning& change : run->report().tuning) {
    if (node < 0 || change.node != tuning.node || change.setting != tuning.setting) continue;
    add_row(*run, node, {qstring(change.node), seconds_text(change.seconds), QString::number(change.value)});
    QTreeWidgetItem* row = table_->topLevelItem(table_->topLevelItemCount() - 1);
    for (int column = 0; column < 3; ++column) row->setToolTip(column, plain_tooltip(qstring(change.reason)));
    if (change.seconds == tuning.seconds) table_->setCurrentItem(row);
  }
}

}  // namespace headrace::ui
