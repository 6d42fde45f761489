#pragma once

#include <QAbstractScrollArea>

#include "ui/function_panel/graph_layout.h"

namespace headrace::ui {

// Draws a function's graph. ↑ and ↓ go through its steps, and Enter or a double click leads to a step's text.
class GraphView : public QAbstractScrollArea {
  Q_OBJECT

 public:
  GraphView();

  void show_graph(const ExplainedRegion& graph, const std::vector<std::string>& fields);
  QPoint centre_of(int box) const;  // of its title, in the viewport

 signals:
  void picked(const QString& description);
  void opened(headrace::TextPosition position);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  double scale() const;
  QTransform to_viewport() const;
  int box_at(QPointF point) const;
  void pick(int box);
  void open_picked();
  void fit_scroll_bars();

  GraphLayout graph_;
  QString instead_;  // why it is not drawn
  int picked_ = -1;
};

}  // namespace headrace::ui
