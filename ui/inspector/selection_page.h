#pragma once

#include <QWidget>

#include "ui/document/design.h"

namespace headrace::ui {

class ParameterField;

// The parameters that several selected nodes have in common. An edit sets them all, as one undo step.
class SelectionPage : public QWidget {
  Q_OBJECT

 public:
  explicit SelectionPage(Design& design);

 private:
  void show_values();

  Design& design_;
  Selection ids_;
  std::vector<ParameterField*> fields_;
};

}  // namespace headrace::ui
