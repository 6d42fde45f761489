#include "ui/run/run_tables.h"

#include <QHeaderView>

#include "core/text.h"
#include "ui/document/checker.h"
#include "ui/document/design.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kFirstFigureColumn = 2;

QStringList cells_of(const NodeReport& node, double run_seconds) {
  return {name_of(node.info),
          qstring(node.info.type),
          qstring(format_count(node.elements)),
          run_seconds > 0 ? format_rate(node.elements / run_seconds) : "",
          qstring(format_seconds(node.self_seconds)),
          node.elements > 0 ? qstring(format_seconds(node.self_seconds / node.elements)) : "",
          percent(node.busy_share),
          QString::number(node.parallelism),
          qstring(format_bytes(node.peak_bytes)),
          node.skipped > 0 ? qstring(format_count(node.skipped)) : ""};
}

int64_t skipped_in(const Report& report) {
  int64_t skipped = 0;
  for (const NodeReport& node : report.nodes) skipped += node.skipped;
  return skipped;
}

}  // namespace

NodeTable::NodeTable(Design& design, const Runner& runner) : design_(design), runner_(runner) {
  setAccessibleName("Figures by node");
  setRootIsDecorated(false);
  setIconSize({11, 11});
  setHeaderLabels({"Node", "Type", "Elements", "Per second", "Own time", "Each", "Busy", "Calls at once",
                   "Peak memory", "Skipped"});
  header()->setSectionResizeMode(QHeaderView::Stretch);
  for (int column = kFirstFigureColumn; column < columnCount(); ++column) {
    headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  }
  connect(&runner, &Runner::updated, this, &NodeTable::refresh);
  connect(this, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* row) {
    if (row && hasFocus()) design_.select({row->text(0).toStdString()});
  });
}

void NodeTable::showEvent(QShowEvent* event) {
  QTreeWidget::showEvent(event);
  refresh();
}

void NodeTable::refresh() {
  if (!isVisible()) return;
  const Report& report = runner_.report();
  const int count = static_cast<int>(report.nodes.size());
  if (topLevelItemCount() != count) clear();
  for (int index = 0; index < count; ++index) {
    const NodeReport& node = report.nodes[index];
    QTreeWidgetItem* row = index < topLevelItemCount() ? topLevelItem(index) : new QTreeWidgetItem(this);
    const QStringList cells = cells_of(node, report.seconds);
    QFont weight = font();
    weight.setBold(node.info.id == report.bottleneck);
    row->setIcon(0, swatch(design_.colour_of(node.info.id)));
    for (int column = 0; column < cells.size(); ++column) {
      row->setText(column, cells[column]);
      row->setFont(column, weight);
      if (column >= kFirstFigureColumn) row->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
  }
}

ProblemList::ProblemList(const Checker& checker, const Runner& runner) : checker_(checker), runner_(runner) {
  setAccessibleName("Problems");
  setWordWrap(true);
  setIconSize({11, 11});
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(&checker, &Checker::changed, this, &ProblemList::refresh);
  connect(&runner, &Runner::updated, this, [this] {
    if (skipped_in(runner_.report()) != skipped_) refresh();
  });
  const auto choose = [this](const QListWidgetItem* item) {
    if (const size_t index = row(item); index < problems_.size()) emit chosen(Problem(problems_[index]));
  };
  connect(this, &QListWidget::itemClicked, this, choose);
  connect(this, &QListWidget::itemActivated, this, choose);
  refresh();
}

void ProblemList::add(const Problem& problem, const QString& text, const QColor& colour) {
  problems_.push_back(problem);
  addItem(new QListWidgetItem(swatch(colour), text));
}

void ProblemList::refresh() {
  clear();
  problems_.clear();
  for (const Problem& problem : checker_.problems()) {
    const bool warning = problem.kind == ProblemKind::Warning;
    add(problem, (warning ? "warning · " : "") + sentence_of(problem),
        warning ? theme().warning : theme().error);
  }
  const Report& report = runner_.report();
  skipped_ = skipped_in(report);
  emit count_changed(problems_.size() + skipped_);

  for (const Problem& problem : report.skipped)
    add(problem, "skipped · " + sentence_of(problem), theme().warning);
  const int64_t unlisted = skipped_ - static_cast<int64_t>(report.skipped.size());
  if (unlisted > 0) addItem("… and " + qstring(format_count(unlisted)) + " more skipped");
  if (count() == 0) addItem("No problems.");
  if (problems_.size() < static_cast<size_t>(count())) item(count() - 1)->setFlags(Qt::NoItemFlags);
}

}  // namespace headrace::ui
