#pragma once

#include <QRectF>
#include <optional>
#include <set>

#include "ui/charts/plot.h"

namespace headrace::ui {

// The row of names over a chart. It wraps rather than leave a name out, and remembers which entries are
// hidden and which is under the pointer.
class Legend {
 public:
  struct Entry {
    QString key;  // identifies it from one run to the next
    QString text;
    QColor colour;
    Curve::Style style = Curve::Style::Area;
    QRectF rect;
  };

  // Returns the height that it takes.
  double lay_out(std::vector<Entry> entries, double left, double right);
  const std::vector<Entry>& entries() const { return entries_; }
  const Entry* entry_at(QPointF point) const;
  void paint(QPainter& painter) const;

  bool shows(const QString& key) const { return !hidden_.contains(key); }
  void toggle(const QString& key);
  // Hides all the others; or, if they are hidden already, shows them again.
  void isolate(const QString& key);
  // Returns whether that is a change.
  bool highlight(const Entry* entry);
  // Fades the colour while another entry is highlighted.
  QColor shade(const QString& key, const QColor& colour) const;

 private:
  std::vector<Entry> entries_;
  std::set<QString> hidden_;
  std::optional<QString> highlighted_;
};

}  // namespace headrace::ui
