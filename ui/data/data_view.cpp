#include "ui/data/data_view.h"

#include "ui/document/design.h"

namespace headrace::ui {

DataView::DataView(Design& design) : design_(design) {
  connect(&design, &Design::meaning_changed, this, &DataView::note_change);
}

void DataView::set_node(const std::string& id) {
  if (std::exchange(node_, id) != id) note_change();
}

void DataView::note_change() {
  is_stale_ = !isVisible();
  if (!is_stale_) refresh();
}

void DataView::showEvent(QShowEvent* /*event*/) {
  if (std::exchange(is_stale_, false)) refresh();
}

}  // namespace headrace::ui
