#pragma once

#include <QAbstractTableModel>
#include <QTimer>

#include "ui/data/open_node.h"
#include "ui/jobs/background_task.h"

namespace headrace::ui {

// SampleRows as a grid, with a sample in each cell, or as a table, with one in each row. It holds only the
// pages of samples near those in view, and makes them in the background.
class SampleModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  static constexpr int kLongestSide = 448;

  SampleModel();

  void set_rows(SampleRows rows);
  void set_count(int64_t count);
  const SampleRows& rows() const { return rows_; }
  // 0 makes it a table.
  void set_grid_columns(int columns);
  int grid_columns() const { return grid_columns_; }
  // Says which samples are in view.
  void want(int64_t first, int64_t last);

  int64_t number_of(const QModelIndex& index) const;
  QModelIndex index_of(int64_t number) const;
  // Null until it has been made.
  const Sample* sample(int64_t number) const;
  const QStringList& fields() const { return fields_; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;

 signals:
  void page_arrived(const std::vector<headrace::ui::Sample>& samples, bool is_first);

 private:
  void make_next_page();
  void adopt(int64_t page, std::vector<Sample> samples);

  SampleRows rows_;
  int grid_columns_ = 0;
  QStringList fields_;
  std::map<int64_t, std::vector<Sample>> pages_;
  int64_t first_page_ = 0;  // in view
  int64_t last_page_ = 0;
  std::optional<int64_t> coming_;
  bool has_had_a_page_ = false;
  QTimer settling_;  // runs while the view moves faster than pages come, when starting one would be wasted
  DetachedTask task_;
};

}  // namespace headrace::ui
