#pragma once

#include <QFontMetricsF>
#include <QPainterPath>
#include <QString>
#include <vector>

#include "function/explanation.h"

namespace headrace::ui {

// A function's graph laid out from top to bottom. A branch or loop is a box around its own steps.
struct GraphLayout {
  struct Box {
    enum class Kind { Field, Constant, Step, Control, Result };

    Kind kind = Kind::Step;
    QRectF rect;
    QString title;
    QString detail;
    QString whole;  // the full description, with the attributes
    TextPosition position;
  };

  QSizeF size;
  std::vector<Box> boxes;  // each before those within it
  std::vector<QPainterPath> arrows;
};

int count_steps(const ExplainedRegion& graph);

// `fields` name the results.
GraphLayout lay_out_graph(const ExplainedRegion& graph, const std::vector<std::string>& fields,
                          const QFontMetricsF& metrics);

}  // namespace headrace::ui
