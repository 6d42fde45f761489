#pragma once

#include <QTimer>

#include "inspect/inspection.h"
#include "ui/data/data_view.h"
#include "ui/data/sample_browser.h"

class QComboBox;
class QListWidget;
class QProgressBar;
class QTreeWidget;

namespace headrace::ui {

class HistogramView;

// What a pass over all of a node's data found, with the samples behind each finding.
class ReportView : public DataView {
  Q_OBJECT

 public:
  explicit ReportView(Design& design);

 private:
  struct Result {
    std::vector<std::shared_ptr<OpenNode>> sides;
    inspect::Inspection inspection;
  };

  QWidget* make_lists();
  void refresh() override;
  void start_or_stop();
  void show_progress();
  void finish(std::shared_ptr<const Result> result, const Failure& failure);
  void list_classes();
  void show_sizes();
  void show_finding(int row);
  void show_samples(std::vector<inspect::SampleId> samples, const QString& text);
  void exclude_finding();

  std::shared_ptr<const Result> result_;
  std::shared_ptr<inspect::CensusProgress> progress_;  // null unless it is reading
  std::stop_source enough_;
  bool has_chosen_against_ = false;

  QComboBox* against_;
  QPushButton* start_;
  QProgressBar* bar_;
  QLabel* summary_;
  QListWidget* findings_;
  QPushButton* exclude_;
  QTreeWidget* classes_;
  QComboBox* measures_;
  HistogramView* sizes_;
  SampleBrowser* browser_;
  QTimer tick_;
  DetachedTask task_;
};

}  // namespace headrace::ui
