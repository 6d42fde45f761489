#include "ui/run/memory_table.h"

#include <QLabel>
#include <QTreeWidget>
#include <algorithm>

#include "ui/charts/memory_chart.h"
#include "ui/document/design.h"
#include "ui/jobs/estimator.h"
#include "ui/run/side_table.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

struct Row {
  std::string id;
  QString name;
  QColor colour;
  std::optional<int64_t> estimate, peak;
};

std::vector<Row> rows_of(const ShownRun& run) {
  std::vector<Row> rows;
  for (const NodeReport& node : run.report().nodes)
    rows.push_back(
        {node.info.id, run.name(static_cast<int>(rows.size())), theme().line, {}, node.peak_bytes});
  for (const MemoryBand& band : memory_bands(run)) {
    for (const int node : band.nodes) rows[node].colour = band.colour;
  }
  return rows;
}

}  // namespace

MemoryTable::MemoryTable(Design& design, const ShownRun& run, const Estimator& estimator)
    : design_(design),
      run_(run),
      estimator_(estimator),
      table_(make_side_table("Each node's memory")),
      note_(make_paragraph({}, "help")) {
  set_headings(*table_, {"Node", "Estimated", "Measured"});
  make_column(this, {QMargins(10, 2, 6, 4), 2}, {{table_, 1}, note_});
  connect(&run, &ShownRun::replaced, this, [this] { estimates_.clear(); });
  connect(&run, &ShownRun::updated, this, &MemoryTable::refresh);
  connect(&estimator, &Estimator::changed, this, &MemoryTable::refresh);
  select_nodes_from(*table_, design);
  on_theme_change(this, [this] { refresh(); });
}

void MemoryTable::showEvent(QShowEvent* /*event*/) { refresh(); }

void MemoryTable::refresh() {
  const bool ran = run_.profile() != nullptr;
  if (!ran || (run_.current() && !estimator_.peaks().empty())) estimates_ = estimator_.peaks();
  if (!isVisible()) return;
  std::vector<Row> rows = ran ? rows_of(run_) : std::vector<Row>();
  for (const auto& [id, bytes] : estimates_) {
    if (!ran && !id.empty()) rows.push_back({id, qstring(id), design_.colour_of(id)});
  }
  for (Row& row : rows) {
    if (const auto found = estimates_.find(row.id); found != estimates_.end()) row.estimate = found->second;
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row& row) { return std::pair(row.peak, row.estimate); });

  // Rows are reused, so that a live run does not disturb scrolling.
  while (table_->topLevelItemCount() > std::ssize(rows)) delete table_->topLevelItem(0);
  for (int place = 0; place < std::ssize(rows); ++place) {
    const Row& row = rows[place];
    QTreeWidgetItem* item =
        place < table_->topLevelItemCount() ? table_->topLevelItem(place) : new QTreeWidgetItem(table_);
    item->setText(0, row.name);
    item->setToolTip(0, plain_tooltip(row.name));
    item->setData(0, Qt::DecorationRole, row.colour);
    item->setData(0, kNodeIdRole, qstring(row.id));
    item->setText(1, row.estimate ? bytes_text(*row.estimate) : "–");
    item->setText(2, row.peak ? bytes_text(*row.peak) : "–");
    align_figures(*item);
  }
  note_->setText(
      !estimates_.empty()
          ? "These are each node's peak. They come at different times, so they add up to more than the run's."
      : run_.live() ? "The estimates follow once the run is over."
                    : "Estimates appear once the pipeline passes its check.");
}

}  // namespace headrace::ui
