#include "ui/inspector/inspector.h"

#include <QApplication>
#include <QKeyEvent>

#include "ui/document/design.h"
#include "ui/function_panel/function_panel.h"
#include "ui/inspector/node_page.h"
#include "ui/inspector/pipeline_page.h"
#include "ui/inspector/selection_page.h"
#include "ui/jobs/checker.h"

namespace headrace::ui {

Inspector::Inspector(Design& design, const Checker& checker) : design_(design), checker_(checker) {
  setAccessibleName("Inspector");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setFocusPolicy(Qt::NoFocus);
  setMinimumWidth(290);
  show_page(new PipelinePage(design, checker));

  connect(&design, &Design::selection_changed, this, &Inspector::follow_selection);
  connect(qApp, &QApplication::focusChanged, this, [this](QWidget* /*old*/, QWidget* now) {
    const QWidget* owner = now;
    while (owner && owner != this) owner = owner->parentWidget();  // through the function's own window too
    if (owner) now->installEventFilter(this);
  });
}

NodePage* Inspector::node_page() const { return qobject_cast<NodePage*>(widget()); }

void Inspector::follow_selection() {
  const std::string id = design_.selected_node();
  if (design_.selection().size() > 1) return show_page(new SelectionPage(design_));
  if (id.empty() ? qobject_cast<PipelinePage*>(widget()) != nullptr : node_page() && node_page()->id() == id)
    return;
  if (id.empty()) return show_page(new PipelinePage(design_, checker_));
  auto* page = new NodePage(design_, checker_, id);
  connect(page, &NodePage::wants_function_window, this,
          [this](const std::string& node) { open_function_window(design_, checker_, node, this); });
  show_page(page);
}

void Inspector::show_page(QWidget* page) {
  if (QWidget* old = takeWidget()) {
    // The old page is deleted later, since one of its own widgets may have caused the change.
    for (const QWidget* part : old->findChildren<QWidget*>() + QList{old}) {
      design_.disconnect(part);
      checker_.disconnect(part);
    }
    old->deleteLater();
  }
  setWidget(page);
}

// Editors would keep Undo for themselves, and swallow it once their own history ran out. Every keystroke
// is already in the design's history, so that is the only one used.
bool Inspector::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride) {
    const auto* key = static_cast<QKeyEvent*>(event);
    if (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)) {
      design_.finish_typing();
      return true;
    }
  }
  return QScrollArea::eventFilter(watched, event);
}

}  // namespace headrace::ui
