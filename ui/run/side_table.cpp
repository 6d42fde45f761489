#include "ui/run/side_table.h"

#include <QHeaderView>

#include "ui/document/design.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {

QTreeWidget* make_side_table(const QString& accessible_name) {
  auto* table = new QTreeWidget;
  table->setAccessibleName(accessible_name);
  table->setRootIsDecorated(false);
  table->setUniformRowHeights(true);
  table->setIconSize({9, 9});
  table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  table->setStyleSheet(
      "QTreeWidget { padding: 0; font-size: 11px; } QTreeWidget::item { padding: 1px 2px; }"
      "QHeaderView::section { padding: 2px 4px; font-size: 11px; }");
  table->header()->setStretchLastSection(false);
  table->header()->setMinimumSectionSize(36);
  return table;
}

void set_headings(QTreeWidget& table, const QStringList& headings) {
  table.setHeaderHidden(headings.empty());
  if (headings.empty()) return;
  table.setColumnCount(static_cast<int>(headings.size()));
  table.setHeaderLabels(headings);
  align_figures(*table.headerItem());
  table.header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table.header()->setSectionResizeMode(0, QHeaderView::Stretch);
}

void add_heading(QTreeWidget& table, const QString& text) {
  auto* row = new QTreeWidgetItem(&table, QStringList{text});
  row->setFont(0, text_font(11, true));
}

void align_figures(QTreeWidgetItem& row, int first_column) {
  for (int column = first_column; column < row.columnCount(); ++column)
    row.setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
}

void select_nodes_from(QTreeWidget& table, Design& design) {
  const auto select = [&table, &design] {
    const QTreeWidgetItem* row = table.hasFocus() ? table.selectedItems().value(0) : nullptr;
    const std::string id = row ? row->data(0, kNodeIdRole).toString().toStdString() : "";
    if (design.document().node(id)) design.select({id});
  };
  QObject::connect(&table, &QTreeWidget::itemSelectionChanged, &table, select);
  QObject::connect(&table, &QTreeWidget::itemClicked, &table, select);
  QObject::connect(&table, &QTreeWidget::itemActivated, &table, select);
}

}  // namespace headrace::ui
