#pragma once

#include <QTreeWidget>

#include "ui/run/run_history.h"

namespace headrace::ui {

// A row for each earlier run, the newest first.
class HistoryTable : public QTreeWidget {
  Q_OBJECT

 public:
  explicit HistoryTable(const RunHistory& history);

 signals:
  void chosen(const std::shared_ptr<const headrace::Profile>& run);

 private:
  void refresh();

  const RunHistory& history_;
};

}  // namespace headrace::ui
