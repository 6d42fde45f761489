#pragma once

#include <QWidget>
#include <string>
#include <vector>

class QLabel;
class QLineEdit;
class QVBoxLayout;

namespace headrace::ui {

class Checker;
class Design;
class ParameterField;

// What belongs to no node: the seed, the output and the variables.
class PipelinePage : public QWidget {
  Q_OBJECT

 public:
  PipelinePage(Design& design, const Checker& checker);

 private:
  struct VariableRow {
    std::string key;
    QWidget* widget;
    QLineEdit* name;
    QLineEdit* value;
  };

  void show_values();
  void show_findings();
  void add_row(const std::string& key);
  void add_variable();
  void commit_names();

  Design& design_;
  const Checker& checker_;
  QLabel* problems_;
  QLabel* name_problem_;
  ParameterField* seed_;
  ParameterField* output_;
  QVBoxLayout* rows_layout_;
  std::vector<VariableRow> rows_;
};

}  // namespace headrace::ui
