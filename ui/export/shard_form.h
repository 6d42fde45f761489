#pragma once

#include <QTimer>
#include <QWidget>

#include "export/shard_job.h"
#include "ui/jobs/background_task.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QProgressBar;
class QPushButton;
class QSpinBox;

namespace headrace::ui {

class Design;

// Writes a node's elements as shards, as `headrace write` does.
class ShardForm : public QWidget {
  Q_OBJECT

 public:
  explicit ShardForm(const Design& design);

  bool is_writing() const { return tick_.isActive(); }

 private:
  void start_or_stop();
  void show_progress();
  void finish(const QString& text, const char* role);

  const Design& design_;
  QComboBox* node_;
  QComboBox* format_;
  QSpinBox* size_;
  QLineEdit* folder_;
  QPushButton* start_;
  QProgressBar* bar_;
  QLabel* status_;
  std::shared_ptr<const Profile> profile_;
  QTimer tick_;
  BackgroundTask task_;
};

}  // namespace headrace::ui
