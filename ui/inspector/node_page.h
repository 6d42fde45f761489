#pragma once

#include <QWidget>
#include <string>
#include <vector>

class QLabel;
class QLineEdit;

namespace headrace {
struct ParameterSpec;
}

namespace headrace::ui {

class Checker;
class Design;
class FunctionPanel;
class ParameterField;

// The selected node's name, parameters and signatures, all drawn from its descriptor.
class NodePage : public QWidget {
  Q_OBJECT

 public:
  NodePage(Design& design, const Checker& checker, std::string id);

  const std::string& id() const { return id_; }
  void focus_name();
  void focus_parameter(const std::string& name);

 signals:
  void wants_function_window(const std::string& id);

 private:
  ParameterField* add_field(const ParameterSpec& spec);
  QStringList suggestions_for(const ParameterSpec& spec) const;
  void show_values();
  void show_check_results();
  void commit_name();

  Design& design_;
  const Checker& checker_;
  std::string id_;
  QLineEdit* name_;
  QLabel* name_problem_;
  QLabel* problems_;
  QLabel* signatures_;
  FunctionPanel* function_ = nullptr;
  std::vector<ParameterField*> fields_;
  QStringList fields_seen_;  // a column stays on offer after it has been left out
};

}  // namespace headrace::ui
