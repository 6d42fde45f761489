#include "ui/run/history_table.h"

#include <QDateTime>
#include <QHeaderView>

#include "profile/snapshot.h"
#include "recording/recording.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {

HistoryTable::HistoryTable(const RunHistory& history) : history_(history) {
  setAccessibleName("Earlier runs");
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setHeaderLabels(
      {"When", "Samples", "Beside the run before", "Time", "Peak memory", "Bottleneck", "What had changed"});
  header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  connect(&history, &RunHistory::changed, this, &HistoryTable::refresh);
  connect(this, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* row) {
    const RunHistory::Entry& entry =
        history_.entries()[history_.entries().size() - 1 - indexOfTopLevelItem(row)];
    emit chosen(entry.profile ? entry.profile : profile_from({.report = entry.report, .finished = true}, 0));
  });
  on_theme_change(this, [this] { refresh(); });
}

void HistoryTable::refresh() {
  clear();
  const RunHistory::Entry* before = nullptr;
  for (const RunHistory::Entry& entry : history_.entries()) {
    const Report& report = entry.report;
    const Difference rate =
        rate_difference(before ? before->report : report, report,
                        before ? history_.noise_between(before->report, report) : Noise());
    const QDateTime when = QDateTime::fromSecsSinceEpoch(static_cast<qint64>(report.began_at));
    auto* row = new QTreeWidgetItem(QStringList{
        when.toString(when.date() == QDate::currentDate() ? "HH:mm:ss" : "yyyy-MM-dd HH:mm"), rate.after,
        before ? rate.change : "", seconds_text(report.seconds) + (entry.is_whole ? "" : ", stopped"),
        bytes_text(report.peak_bytes), input_keeps_up(report) ? "none" : qstring(report.bottleneck),
        !before && entry.changes.empty() ? ""
        : entry.changes.empty()          ? "nothing"
                                         : entry.changes.join("; ")});
    row->setForeground(2, colour_of(rate.verdict));
    for (int column = 0; column < columnCount(); ++column)
      row->setToolTip(column, plain_tooltip(entry.changes.join('\n') + (entry.changes.empty() ? "" : "\n\n") +
                                            "Double-click to compare with this run."));
    insertTopLevelItem(0, row);
    before = &entry;
  }
}

}  // namespace headrace::ui
