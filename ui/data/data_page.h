#pragma once

#include <QWidget>

#include "stats/statistics.h"
#include "ui/jobs/background_task.h"
#include "ui/samples/sampling.h"

class QComboBox;
class QLabel;
class QMenu;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace headrace::ui {

class DataView;

// Takes the canvas's place, to show what the model is fed.
class DataPage : public QWidget {
  Q_OBJECT

 public:
  enum class Tab { Browse, Report, Studio, Step };

  explicit DataPage(Design& design);

  // It shows the selected node, or else the output.
  void open(std::optional<Tab> tab);
  void focus_view();
  // The commands that add ready-made nodes after the node in view.
  QList<QAction*> additions() const;

 signals:
  void validation_added(const QString& sentence);

 private:
  std::string node() const;
  void list_nodes();
  void choose_node(const std::string& id);
  void show_tab();
  void show_failure(const Failure& failure);
  void add_ready_made();
  void add_map(const std::string& after, const std::string& name, const std::string& function);
  void add_fitted_map(const std::string& name,
                      const std::function<std::string(const stats::Statistics&)>& make, bool needs_all);

  Design& design_;
  QTabBar* tabs_;
  QComboBox* nodes_;
  QStackedWidget* controls_;
  QStackedWidget* pages_;
  QMenu* additions_;
  QLabel* message_;
  QPushButton* consent_;
  Failure::Consent awaited_ = Failure::Consent::None;
  std::vector<DataView*> views_;
  DetachedTask fitting_;
};

}  // namespace headrace::ui
