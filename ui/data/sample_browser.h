#pragma once

#include <QWidget>

#include "ui/data/open_node.h"
#include "ui/data/sample_model.h"

class QLabel;
class QPushButton;
class QSlider;
class QTabBar;
class QTableView;

namespace headrace::ui {

class FigureStrip;
class SampleText;

// Any number of samples as pictures or as a table, with the current one large at the side.
class SampleBrowser : public QWidget {
  Q_OBJECT

 public:
  explicit SampleBrowser(Design& design);

  void show_rows(SampleRows rows);
  SampleModel& model() { return model_; }
  // A line above the samples. `role` is as for make_label().
  void say(const QString& text, const char* role = "muted");
  // Edits the pipeline, and says so. False if there was nothing to exclude.
  bool exclude(const Exclusions& exclusions);
  // The rank and the epoch in which a sample is followed.
  void set_moment(std::optional<Rank> rank, int64_t epoch, std::optional<uint64_t> seed);

 signals:
  void field_clicked(const QString& field);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QWidget* make_details();
  void adopt_page(const std::vector<Sample>& samples, bool is_first);
  void fit();
  void note_what_is_in_view();
  void show_current();
  void follow_current();
  void exclude_selection();

  Design& design_;
  SampleModel model_;
  int64_t current_ = -1;
  std::optional<Sample> current_sample_;
  bool has_chosen_view_ = false;
  std::optional<Rank> rank_;
  int64_t epoch_ = 0;
  std::optional<uint64_t> seed_;

  QTabBar* tabs_;
  QSlider* size_;
  QLabel* message_;
  QTableView* view_;
  QLabel* origin_;
  FigureStrip* figures_;
  SampleText* fields_;
  QPushButton* follow_;
  QPushButton* exclude_;
  DetachedTask excluding_;
};

}  // namespace headrace::ui
