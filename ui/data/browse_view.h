#pragma once

#include <QTimer>

#include "ui/data/data_view.h"
#include "ui/data/sample_browser.h"

class QComboBox;
class QLineEdit;
class QToolButton;

namespace headrace::ui {

// All of a node's samples, which can be searched, filtered and sorted.
class BrowseView : public DataView {
  Q_OBJECT

 public:
  explicit BrowseView(Design& design);

 private:
  void refresh() override;
  void offer_fields();
  void ask();
  void show_matches(std::vector<int64_t> positions);
  void describe(int64_t count, const QString& what);

  std::shared_ptr<OpenNode> open_;
  QLineEdit* search_;
  QLineEdit* filter_;
  QComboBox* sort_;
  QToolButton* descending_;
  SampleBrowser* browser_;
  QTimer pause_;
  DetachedTask task_;
};

}  // namespace headrace::ui
