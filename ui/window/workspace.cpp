#include "ui/window/workspace.h"

#include <QAction>
#include <QApplication>
#include <QDockWidget>
#include <QLabel>
#include <QPainter>
#include <QSettings>
#include <QToolButton>

#include "ui/style/icons.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr const char* kLayoutKey = "window/panels";
constexpr int kRoomyWidth = 1600;

// With a title bar of its own, a floating dock would have no edge.
class Panel : public QDockWidget {
 public:
  using QDockWidget::QDockWidget;

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    if (!isFloating()) return;
    QPainter painter(this);
    painter.setPen(theme().wire);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
  }
};

QToolButton* add_title_button(QBoxLayout& row, const QString& drawing, const QString& name,
                              const QString& purpose) {
  QToolButton* button = make_tool_button({}, name, purpose);
  button->setIcon(icon(drawing, &Theme::muted));
  button->setIconSize({13, 13});
  button->setFocusPolicy(Qt::NoFocus);  // the View menu has keys for them
  row.addWidget(button);
  return button;
}

}  // namespace

Workspace::Workspace(const Parts& parts)
    : palette_(add_panel("palette", "Nodes", parts.palette)),
      run_(add_panel("run_panel", "Run", parts.run_panel, parts.run_header)),
      inspector_(add_panel("inspector", "Inspector", parts.inspector)),
      preview_(add_panel("preview", "Preview", parts.preview, parts.preview_header)) {
  setWindowFlags(Qt::Widget);
  setCentralWidget(parts.canvas);
  setDockOptions(AllowNestedDocks | AllowTabbedDocks);
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  setContextMenuPolicy(Qt::NoContextMenu);
  after_click_.setSingleShot(true);
  connect(&after_click_, &QTimer::timeout, this, &Workspace::restore_side_panels);
  reset_layout();
}

QDockWidget* Workspace::add_panel(const char* name, const QString& title, QWidget* contents,
                                  QWidget* header) {
  auto* panel = new Panel(title, this);
  panel->setObjectName(name);
  panel->setWidget(contents);
  auto* bar = new QWidget;
  auto* row = make_row(bar, {QMargins(header ? 0 : 12, 2, 4, 2), 0},
                       {{header ? header : make_label(title, "strong"), 1}});
  connect(add_title_button(*row, "maximise", QString("maximise ") + name,
                           "Maximise this panel, or restore it (Ctrl+M)"),
          &QToolButton::clicked, this,
          [this, panel] { before_maximising_.isEmpty() ? maximise(panel) : restore(); });
  connect(add_title_button(*row, "close", QString("hide ") + name, "Hide this panel"), &QToolButton::clicked,
          this, [this, panel] {
            restore();
            panel->hide();
          });
  panel->setTitleBarWidget(bar);
  QAction* toggle = panel->toggleViewAction();
  toggle->setObjectName(name);
  toggle->setIcon(icon(name));
  connect(toggle, &QAction::triggered, this, [this, panel](bool shown) {
    restore();
    hidden_side_panels_.removeAll(panel);
    panel->setVisible(shown);
  });
  return panel;
}

QList<QAction*> Workspace::panel_actions() const {
  return {palette_->toggleViewAction(), run_->toggleViewAction(), inspector_->toggleViewAction(),
          preview_->toggleViewAction()};
}

QDockWidget* Workspace::panel_of(const QWidget* widget) const {
  for (QDockWidget* panel : {palette_, run_, inspector_, preview_}) {
    if (panel->isAncestorOf(widget)) return panel;
  }
  return nullptr;
}

void Workspace::reset_layout() {
  restore();
  hidden_side_panels_.clear();
  for (QDockWidget* panel : {palette_, run_, inspector_, preview_}) {
    panel->setFloating(false);
    addDockWidget(panel == palette_ ? Qt::LeftDockWidgetArea
                  : panel == run_   ? Qt::BottomDockWidgetArea
                                    : Qt::RightDockWidgetArea,
                  panel);
    panel->show();
  }
  resizeDocks({palette_, inspector_}, {168, std::clamp(width() / 4, 340, 440)}, Qt::Horizontal);
  resizeDocks({inspector_, preview_}, {height() * 58 / 100, height() * 42 / 100}, Qt::Vertical);
  resizeDocks({run_}, {1}, Qt::Vertical);
}

// The window only has its final size now.
void Workspace::showEvent(QShowEvent* /*event*/) {
  if (!std::exchange(laid_out_, true) && !restoreState(QSettings().value(kLayoutKey).toByteArray()))
    reset_layout();
}

void Workspace::remember_layout() {
  if (!laid_out_) return;
  restore();
  for (QDockWidget* panel : std::exchange(hidden_side_panels_, {})) panel->show();
  QSettings().setValue(kLayoutKey, saveState());
}

void Workspace::reveal(QWidget* widget) {
  QDockWidget* panel = panel_of(widget);
  if (panel->isHidden()) restore();
  if (hidden_side_panels_.contains(panel)) {
    for (QDockWidget* each : std::exchange(hidden_side_panels_, {})) each->show();
  }
  panel->show();
  panel->raise();  // it may be a tab behind another
}

bool Workspace::raise_run_panel() {
  if (run_->isHidden() && !before_maximising_.isEmpty()) return false;
  const bool was_hidden = run_->isHidden();
  reveal(run_->widget());
  if (run_->isFloating() || run_->height() > height() / 4) return was_hidden;
  resizeDocks({run_}, {height() * 46 / 100}, Qt::Vertical);
  layout()->activate();
  return true;
}

void Workspace::hide_side_panels() {
  if (width() >= kRoomyWidth || !before_maximising_.isEmpty()) return;
  for (QDockWidget* panel : {inspector_, preview_}) {
    if (panel->isHidden() || panel->isFloating() || panel->isAncestorOf(QApplication::focusWidget()))
      continue;
    hidden_side_panels_ << panel;
    panel->hide();
  }
}

void Workspace::restore_side_panels() {
  if (hidden_side_panels_.empty() || !before_maximising_.isEmpty()) return;
  // Waits for a drag or a double click to end, since the panels would move the canvas under the pointer.
  if (QApplication::mouseButtons() != Qt::NoButton)
    return after_click_.start(QApplication::doubleClickInterval());
  for (QDockWidget* panel : std::exchange(hidden_side_panels_, {})) panel->show();
}

void Workspace::toggle_maximised() {
  before_maximising_.isEmpty() ? maximise(panel_of(QApplication::focusWidget())) : restore();
}

void Workspace::maximise(QDockWidget* chosen) {
  before_maximising_ = saveState();
  for (QDockWidget* panel : {palette_, run_, inspector_, preview_}) {
    if (panel != chosen) panel->hide();
  }
  if (!chosen) return;
  chosen->setFloating(false);
  centralWidget()->hide();
  chosen->findChild<QToolButton*>("maximise " + chosen->objectName())
      ->setIcon(icon("restore", &Theme::accent));
}

void Workspace::restore() {
  if (before_maximising_.isEmpty()) return;
  centralWidget()->show();
  restoreState(std::exchange(before_maximising_, {}));
  for (const QDockWidget* panel : {palette_, run_, inspector_, preview_})
    panel->findChild<QToolButton*>("maximise " + panel->objectName())
        ->setIcon(icon("maximise", &Theme::muted));
}

}  // namespace headrace::ui
