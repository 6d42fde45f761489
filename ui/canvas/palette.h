#pragma once

#include <QWidget>
#include <functional>

#include "pipeline/descriptor.h"

class QLabel;
class QLineEdit;
class QListWidget;
class QListWidgetItem;

namespace headrace::ui {

// The catalogue as a searchable list. It follows the mouse itself instead of using the system's drag and
// drop, so that the canvas can show the node, and the wire that it would join, before it is let go.
class Palette : public QWidget {
  Q_OBJECT

 public:
  using Filter = std::function<bool(const NodeDescriptor&)>;

  explicit Palette(const Catalogue& catalogue, const Filter& filter = {}, QWidget* parent = nullptr);

  // A palette that closes, and deletes itself, at the first choice.
  static Palette* pop_up(const Catalogue& catalogue, QWidget* parent, QPoint global_point,
                         const Filter& filter);

  void focus_search();

 signals:
  void chosen(const headrace::NodeDescriptor* descriptor);
  void dragged(const headrace::NodeDescriptor* descriptor, QPoint global_point);
  void dropped(const headrace::NodeDescriptor* descriptor, QPoint global_point);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void fill();
  void choose(const QListWidgetItem* item);
  bool filter_key(QKeyEvent& event, bool in_search);
  bool filter_mouse(const QMouseEvent& event);
  const NodeDescriptor* descriptor_of(const QListWidgetItem* item) const;

  std::vector<const NodeDescriptor*> offered_;  // by family
  QLineEdit* search_;
  QListWidget* list_;
  QLabel* no_match_;
  const NodeDescriptor* held_ = nullptr;
};

}  // namespace headrace::ui
