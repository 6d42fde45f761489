#include "ui/run/node_table.h"

#include <QHeaderView>
#include <QRegularExpression>
#include <cmath>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/run/side_table.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

constexpr int kFirstFigureColumn = 2;
constexpr int kOrderRole = kNodeIdRole + 1;

using Figure = std::optional<double>;

struct Column {
  const char* heading;
  const char* csv_heading;
  const char* help;
  Figure (*read)(const NodeReport& node, const Report& run);
  QString (*format)(double);
};

QString as_count(double count) { return qstring(format_count(std::llround(count))); }

Figure when(bool known, double value) { return known ? Figure(value) : std::nullopt; }

bool records_flow(const Report& run) { return std::ranges::any_of(run.nodes, has_flow); }

bool has_queue(const NodeReport& node) {
  return node.buffer.capacity > 0 || node.mean_fill > 0 || node.tuned.contains("buffer_size");
}

const Column kColumns[] = {
    {"Elements", "elements", "How many it gave",
     [](const NodeReport& node, const Report&) { return Figure(node.elements); }, as_count},
    {"Per second", "elements_per_second", "Over the whole run",
     [](const NodeReport& node, const Report& run) {
       return when(run.seconds > 0, node.elements / run.seconds);
     },
     format_rate},
    {"Own time", "self_seconds", "Without its inputs' time, and summed over calls that overlap",
     [](const NodeReport& node, const Report&) { return Figure(node.self_seconds); }, seconds_text},
    {"Each", "seconds_each", "Its own time for each element that it gave",
     [](const NodeReport& node, const Report&) {
       return when(node.elements > 0, node.self_seconds / node.elements);
     },
     seconds_text},
    {"Busy", "busy_share", "The share of the run that it worked, out of all the calls that it may overlap",
     [](const NodeReport& node, const Report&) { return Figure(node.busy_share); }, percent},
    {"Starved", "starved_share", "The share of the run that it waited for its input",
     [](const NodeReport& node, const Report& run) { return when(records_flow(run), node.starved_share); },
     percent},
    {"Blocked", "blocked_share", "The share of the run that it waited for its reader",
     [](const NodeReport& node, const Report& run) { return when(records_flow(run), node.blocked_share); },
     percent},
    {"Calls", "parallelism", "How many calls may overlap",
     [](const NodeReport& node, const Report&) { return Figure(node.parallelism); }, as_count},
    {"Queue", "mean_queue_fill", "How full its queue of finished elements was, on average",
     [](const NodeReport& node, const Report& run) {
       return when(records_flow(run) && has_queue(node), node.mean_fill);
     },
     percent},
    {"Peak memory", "peak_bytes", "The most that it held at once",
     [](const NodeReport& node, const Report&) { return Figure(node.peak_bytes); }, bytes_text},
    {"Skipped", "skipped", "Elements that on_error: skip dropped",
     [](const NodeReport& node, const Report&) { return Figure(node.skipped); },
     [](double count) { return count > 0 ? as_count(count) : QString(); }},
};

QString tuned_text(const NodeReport& node) {
  QStringList settings;
  for (const auto& [setting, value] : node.tuned) settings << qstring(setting) + " " + QString::number(value);
  return settings.join(", ");
}

// A spreadsheet reads a cell that starts with = as a formula, and 007, TRUE or dec1 as a value, even in
// quotes.
QString csv_text(QString text) {
  static const QRegularExpression kStaysText(
      "^(?!(true|false|(jan|feb|mar|march|apr|april|may|june?|july?|aug|sept?|oct|nov|dec)[- ]?[0-9]+)$)"
      "([[:alpha:]_]|\\(output\\)$|$)",
      QRegularExpression::CaseInsensitiveOption);
  if (!kStaysText.match(text).hasMatch()) text.prepend('\'');
  return '"' + text.replace('"', "\"\"") + '"';
}

class SortedRow : public QTreeWidgetItem {
 public:
  using QTreeWidgetItem::QTreeWidgetItem;

  bool operator<(const QTreeWidgetItem& other) const override {
    const int column = treeWidget()->sortColumn();
    if (!data(column, kOrderRole).isValid()) return QTreeWidgetItem::operator<(other);
    return data(column, kOrderRole).toDouble() < other.data(column, kOrderRole).toDouble();
  }
};

}  // namespace

NodeTable::NodeTable(Design& design, const ShownRun& run) : run_(run) {
  setAccessibleName("Figures by node");
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setIconSize({11, 11});
  setHeaderLabels({"Node", "Type"});
  for (const Column& column : kColumns) {
    headerItem()->setText(columnCount(), column.heading);
    headerItem()->setToolTip(columnCount() - 1, column.help);
  }
  align_figures(*headerItem(), kFirstFigureColumn);
  headerItem()->setText(columnCount(), "Tuned to");
  header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  header()->setMinimumSectionSize(48);
  // Qt's own sorting would keep room for its arrow in every column.
  header()->setSectionsClickable(true);
  header()->setSortIndicator(0, Qt::AscendingOrder);
  connect(header(), &QHeaderView::sortIndicatorChanged, this, [this](int sorted, Qt::SortOrder order) {
    for (int column = 0; column < columnCount(); ++column) {
      const QString arrow = column != sorted ? "" : order == Qt::AscendingOrder ? " ▴" : " ▾";
      headerItem()->setText(column, headerItem()->text(column).remove(" ▴").remove(" ▾") + arrow);
    }
    refresh();
  });
  connect(&run, &ShownRun::replaced, this, [this] {
    rows_.clear();
    clear();
  });
  connect(&run, &ShownRun::updated, this, &NodeTable::refresh);
  select_nodes_from(*this, design);
  on_theme_change(this, [this] { refresh(); });
}

void NodeTable::showEvent(QShowEvent* event) {
  QTreeWidget::showEvent(event);
  refresh();
}

void NodeTable::refresh() {
  if (!isVisible() || !run_.profile()) return;
  const Report& report = run_.report();
  while (rows_.size() < report.nodes.size()) rows_.push_back(new SortedRow(this));
  for (int index = 0; index < std::ssize(report.nodes); ++index) {
    const NodeReport& node = report.nodes[index];
    QTreeWidgetItem& row = *rows_[index];
    row.setText(0, name_of(node.info));
    row.setData(0, kNodeIdRole, qstring(node.info.id));
    row.setData(0, kOrderRole, index);
    row.setData(0, Qt::DecorationRole, run_.colour(index));
    row.setText(1, qstring(node.info.type));
    int cell = kFirstFigureColumn;
    for (const Column& column : kColumns) {
      const Figure figure = column.read(node, report);
      row.setData(cell, kOrderRole, figure.value_or(-1));
      row.setText(cell, figure ? column.format(*figure) : QString());
      row.setTextAlignment(cell++, Qt::AlignRight | Qt::AlignVCenter);
    }
    row.setText(cell, tuned_text(node));
    QFont weight = font();
    weight.setBold(run_.is_bottleneck(index));
    for (; cell >= 0; --cell) row.setFont(cell, weight);
  }
  sortItems(header()->sortIndicatorSection(), header()->sortIndicatorOrder());
}

std::string to_csv(const Report& report) {
  QString csv = "node,type";
  for (const Column& column : kColumns) csv += QString(",") + column.csv_heading;
  csv += ",tuned\n";
  for (const NodeReport& node : report.nodes) {
    csv += csv_text(name_of(node.info)) + "," + csv_text(qstring(node.info.type));
    for (const Column& column : kColumns) {
      const Figure figure = column.read(node, report);
      csv += "," + (figure ? QString::number(*figure, 'g', *figure == std::floor(*figure) ? 17 : 6) : "");
    }
    csv += "," + csv_text(tuned_text(node)) + "\n";
  }
  return csv.toStdString();
}

}  // namespace headrace::ui
