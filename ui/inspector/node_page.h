#pragma once

#include <QWidget>
#include <string>
#include <vector>

class QLabel;
class QLineEdit;

namespace headrace::ui {

class Checker;
class Design;
class ParameterField;

// The selected node's name, parameters and signatures, all drawn from its descriptor.
class NodePage : public QWidget {
  Q_OBJECT

 public:
  NodePage(Design& design, const Checker& checker, std::string id);

  const std::string& id() const { return id_; }
  void focus_name();
  void focus_parameter(const std::string& name);

 private:
  void show_values();
  void show_findings();
  void commit_name();

  Design& design_;
  const Checker& checker_;
  std::string id_;
  QLineEdit* name_;
  QLabel* name_problem_;
  QLabel* problems_;
  QLabel* signatures_;
  std::vector<ParameterField*> fields_;
};

}  // namespace headrace::ui
