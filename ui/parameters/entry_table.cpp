#include "ui/parameters/entry_table.h"

#include <QCompleter>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QStyledItemDelegate>
#include <algorithm>

#include "ui/parameters/value_text.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kRowHeight = 25;
constexpr int kMaxRowsShown = 9;

}  // namespace

class EntryTable::CellEditors : public QStyledItemDelegate {
 public:
  explicit CellEditors(EntryTable* table) : QStyledItemDelegate(table), table_(*table) {}

  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                        const QModelIndex& index) const override {
    auto* line = new QLineEdit(parent);
    line->setMaxLength(kMaxYamlBytes);
    if (index.column() == 0) {
      line->setCompleter(new QCompleter(table_.names_, line));
      line->completer()->setCaseSensitivity(Qt::CaseInsensitive);
    }
    connect(line, &QLineEdit::textEdited, &table_, [table = &table_, line] { table->commitData(line); });
    return line;
  }

  // Skips text that the cell already shows, since setting it again would move the cursor.
  void setEditorData(QWidget* editor, const QModelIndex& index) const override {
    if (static_cast<QLineEdit*>(editor)->text() != index.data().toString())
      QStyledItemDelegate::setEditorData(editor, index);
  }

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    const bool is_last = index.row() == table_.rowCount() - 1;
    if (!option->text.isEmpty() || (is_last && index.column() > 0)) return;
    option->features |= QStyleOptionViewItem::HasDisplay;
    option->text = is_last ? "add…" : table_.columnCount() == 1 ? "" : index.column() == 0 ? "name" : "value";
    option->palette.setColor(QPalette::Text, theme().muted);
  }

 private:
  EntryTable& table_;
};

EntryTable::EntryTable(Value::Kind kind) : QTableWidget(0, kind == Value::Kind::Map ? 2 : 1) {
  setItemDelegate(new CellEditors(this));
  setEditTriggers(DoubleClicked | SelectedClicked | EditKeyPressed | AnyKeyPressed);
  setSelectionMode(SingleSelection);
  setTabKeyNavigation(false);
  setWordWrap(false);
  horizontalHeader()->hide();
  horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(kRowHeight);
  connect(this, &QTableWidget::itemChanged, this, [this] { report(true); });
  connect(this, &QTableWidget::clicked, this, qOverload<const QModelIndex&>(&QTableWidget::edit));
  end_with_blank_row();
}

QString EntryTable::text_at(int row, int column) const {
  return item(row, column) ? item(row, column)->text().trimmed() : QString();
}

// A row counts once it is filled in. If two rows have the same name, the later one wins.
Value EntryTable::value() const {
  Value value;
  for (int row = 0; row < rowCount(); ++row) {
    const QString last = text_at(row, columnCount() - 1);
    if (text_at(row, 0).isEmpty() || last.isEmpty()) continue;
    if (columnCount() == 2) {
      value.set(text_at(row, 0).toStdString(), read_yaml_or_text(last));
    } else {
      value.kind = Value::Kind::List;
      value.items.push_back(read_yaml_or_text(last));
    }
  }
  return value;
}

void EntryTable::show_value(const Value& value) {
  if (value == shown_) return;
  shown_ = value;
  filling_ = true;
  setRowCount(0);
  const auto add = [this](const QStringList& cells) {
    insertRow(rowCount());
    for (int column = 0; column < columnCount(); ++column)
      setItem(rowCount() - 1, column, new QTableWidgetItem(cells.value(column)));
  };
  for (const Value& each : value.items) add({yaml_or_text(each)});
  for (const Value::Entry& entry : value.entries) add({qstring(entry.key), yaml_or_text(entry.value)});
  if (value.is_scalar() && columnCount() == 1) add({yaml_or_text(value)});
  filling_ = false;
  end_with_blank_row();
}

void EntryTable::end_with_blank_row() {
  const int last = rowCount() - 1;
  if (last < 0 || !text_at(last, 0).isEmpty() || !text_at(last, columnCount() - 1).isEmpty())
    insertRow(last + 1);
  setFixedHeight(std::min(rowCount(), kMaxRowsShown) * kRowHeight + 2 * frameWidth());
}

void EntryTable::report(bool typed) {
  if (filling_) return;
  end_with_blank_row();
  const Value now = value();
  if (now == shown_ || (now.is_null() && shown_.is_scalar() && columnCount() == 2)) return;
  shown_ = now;
  emit edited(now, typed);
}

void EntryTable::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Delete || currentRow() < 0) return QTableWidget::keyPressEvent(event);
  removeRow(currentRow());
  report(false);
}

}  // namespace headrace::ui
