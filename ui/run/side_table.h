#pragma once

#include <QTreeWidget>

namespace headrace::ui {

class Design;

// Helpers that the tables of figures share. A node's row holds its id in the first column, under this role.
inline constexpr int kNodeIdRole = Qt::UserRole;
// Makes a narrow table for the side of a page.
QTreeWidget* make_side_table(const QString& accessible_name);
void set_headings(QTreeWidget& table, const QStringList& headings);
void add_heading(QTreeWidget& table, const QString& text);
void align_figures(QTreeWidgetItem& row, int first_column = 1);
// Moving to a row selects its node, if the design has it.
void select_nodes_from(QTreeWidget& table, Design& design);

}  // namespace headrace::ui
