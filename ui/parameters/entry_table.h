#pragma once

#include <QTableWidget>

#include "pipeline/document/value.h"

namespace headrace::ui {

// Edits a list an item to a row, or a map a name and a value to a row. A blank row at the end takes new
// entries, and Delete removes the current one. Each keystroke is reported at once.
class EntryTable : public QTableWidget {
  Q_OBJECT

 public:
  explicit EntryTable(Value::Kind kind);

  void show_value(const Value& value);
  // What a map's names, or a list's items, are completed from.
  void suggest(QStringList names) { names_ = std::move(names); }

 signals:
  void edited(const headrace::Value& value, bool typed);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  class CellEditors;

  Value value() const;
  QString text_at(int row, int column) const;
  void report(bool typed);
  void end_with_blank_row();

  Value shown_;
  QStringList names_;
  bool filling_ = false;
};

}  // namespace headrace::ui
