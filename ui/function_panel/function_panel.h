#pragma once

#include <QWidget>

#include "ui/function_panel/function_probe.h"
#include "ui/jobs/background_task.h"

class QLabel;
class QSpinBox;
class QTabBar;
class QTimer;
class QToolButton;
class QTreeWidget;

namespace headrace::ui {

class Checker;
class FunctionEditor;
class GraphView;

// A node's function: its editor, its graph and signatures, and what each line gives for one element.
class FunctionPanel : public QWidget {
  Q_OBJECT

 public:
  // Tabs suit the inspector's column, and side by side a window of its own.
  enum class Layout { Tabs, SideBySide };

  FunctionPanel(Design& design, const Checker& checker, std::string id, Layout layout);

  const std::string& id() const { return id_; }
  // Focuses the editor, with the cursor at the error if there is one.
  void focus_editor();

 signals:
  void wants_window();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_code_page();
  QWidget* make_lines();
  QWidget* make_graph_page();
  void lay_out(Layout layout);
  void commit();
  void show_text();
  void show_check_results();
  void show_problem();
  void probe();
  void show_graph();
  void show_signatures();
  void show_lines();

  Design& design_;
  const Checker& checker_;
  std::string id_;
  QString text_;   // as the document has it
  QString typed_;  // as the editor has it, with its own line ends and spaces
  bool showing_ = false;
  Probe probe_;
  bool up_to_date_ = false;

  FunctionEditor* editor_;
  QLabel* problem_;
  QToolButton* eager_;
  QWidget* lines_box_ = nullptr;
  QSpinBox* element_ = nullptr;
  QLabel* origin_ = nullptr;
  QTreeWidget* lines_ = nullptr;
  QTabBar* tabs_;
  QTabBar* stages_ = nullptr;
  GraphView* graph_ = nullptr;
  QLabel* graph_note_ = nullptr;
  QLabel* signatures_;
  QTimer* pause_;
  DetachedTask task_;
};

// Opens the node's function in a window of its own. It closes when the node goes.
void open_function_window(Design& design, const Checker& checker, const std::string& id, QWidget* parent);

}  // namespace headrace::ui
