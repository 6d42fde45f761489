#pragma once

#include <QWidget>

class QLabel;

namespace headrace::ui {

class Checker;
class Design;
class ParameterField;
class VariablesPanel;

// What belongs to no node: the seed, the output and the variables.
class PipelinePage : public QWidget {
  Q_OBJECT

 public:
  PipelinePage(Design& design, const Checker& checker);

 private:
  void show_values();
  void show_check_results();

  Design& design_;
  const Checker& checker_;
  QLabel* problems_;
  ParameterField* seed_;
  ParameterField* output_;
  VariablesPanel* variables_;
};

}  // namespace headrace::ui
