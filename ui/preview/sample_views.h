#pragma once

#include <QListWidget>
#include <QPlainTextEdit>
#include <QTableView>

#include "ui/samples/samples.h"

// The ways to look at a node's samples.
namespace headrace::ui {

class PictureGrid : public QListWidget {
  Q_OBJECT

 public:
  PictureGrid();

  // Shows each sample's figure for that field.
  void show_samples(SamplesPtr samples, const QString& field, bool overlays);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  class Painter;

  const Figure* figure_at(int index) const;
  void fit_cells();

  SamplesPtr samples_;
  QString field_;
  bool overlays_ = true;
};

// One sample's figures: pictures side by side, and sounds one above the other.
class FigureStrip : public QWidget {
 public:
  std::vector<Figure> figures;
  bool overlays = true;

 protected:
  void paintEvent(QPaintEvent* event) override;
};

class SampleTable : public QTableView {
  Q_OBJECT

 public:
  SampleTable();
  void show_samples(const Samples& samples);
};

class SampleText : public QPlainTextEdit {
  Q_OBJECT

 public:
  SampleText();
  // Shows the first few samples under their numbers, or a single sample with its types.
  void show_samples(std::span<const Sample> samples, bool with_types = false);
};

}  // namespace headrace::ui
