#pragma once

#include <QWidget>
#include <functional>
#include <string>
#include <vector>

#include "core/error.h"
#include "ui/parameters/path_choice.h"

class QLabel;
class QLineEdit;
class QMenu;
class QVBoxLayout;

namespace headrace::ui {

class Checker;
class Design;

// A row for each of the pipeline's variables: its name, its value, and who uses it or what is wrong with it.
class VariablesPanel : public QWidget {
  Q_OBJECT

 public:
  VariablesPanel(Design& design, const Checker& checker);

  // Whether one of its rows shows that problem.
  bool shows(const Problem& problem) const;

 private:
  struct Row {
    std::string key;
    QWidget* widget;
    QLineEdit* name;
    QLineEdit* value;  // or the path, of one that is read from a file
    QLabel* note;
  };

  void show_values();
  void show_check_results();
  void add_row(const std::string& key);
  void add_variable(const std::string& stem, const Value& value);
  void add_from_file();
  void fill_menu(QMenu& menu, size_t row);
  void list_nodes(QMenu& menu, const std::function<void(const std::string&)>& choose);
  void type(size_t row, const QString& text);
  void choose(size_t row, PathKind kind);
  void commit_names();

  Design& design_;
  const Checker& checker_;
  QVBoxLayout* rows_layout_;
  QWidget* buttons_;
  std::vector<Row> rows_;
};

}  // namespace headrace::ui
