#include "ui/window/workspace.h"

#include <QDockWidget>
#include <QSettings>
#include <QToolButton>

#include "nodes/catalogue.h"
#include "tests/ui/watcher.h"
#include "ui/canvas/palette.h"
#include "ui/editing/presets.h"
#include "ui/inspector/inspector.h"

namespace headrace::ui {
namespace {

const std::string kSmall = "headrace: 1\nnodes:\n  rows: {type: range, stop: 5}\n";

void click_tool(User& user, const QString& name) {
  QTest::mouseClick(user.find<QToolButton>(name), Qt::LeftButton);
  QCoreApplication::processEvents();
}

}  // namespace

class WorkspaceTest : public QObject {
  Q_OBJECT

 private slots:
  void cleanup() { QSettings().clear(); }

  void panels_hide_move_and_are_remembered() {
    {
      User user(kSmall);
      const int width = user.canvas().width();
      click_tool(user, "hide palette");
      QVERIFY(!user.find<Palette>() && user.canvas().width() > width + 100);
      user.find<Workspace>()->addDockWidget(Qt::LeftDockWidgetArea, user.find<QDockWidget>("inspector"));
      QVERIFY(user.window.close());
    }
    User user(kSmall);
    QVERIFY(!user.find<Palette>());
    QCOMPARE(user.find<Workspace>()->dockWidgetArea(user.find<QDockWidget>("inspector")),
             Qt::LeftDockWidgetArea);
    user.press(Qt::Key_F, Qt::ControlModifier);
    QVERIFY(user.find<Palette>());
  }

  void a_panel_or_the_canvas_is_maximised_and_restored() {
    User user(kSmall);
    const QSize canvas = user.canvas().size();
    click_tool(user, "maximise run_panel");
    QVERIFY(!user.find<Canvas>() && user.find<RunPanel>()->height() > 600 &&
            user.find<RunPanel>()->width() > 1300);
    click_tool(user, "maximise run_panel");
    QCOMPARE(user.canvas().size(), canvas);

    user.canvas().setFocus();
    user.press(Qt::Key_M, Qt::ControlModifier);
    QTRY_COMPARE(user.canvas().width(), 1366);
    QVERIFY(user.window.close());
    QCOMPARE(User(kSmall).canvas().size(), canvas);
  }

  void an_empty_inspector_gives_way_to_a_run_until_a_node_is_selected() {
    User user(kSmall);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QVERIFY(!user.find<Inspector>());
    QVERIFY(user.canvas().width() > 1150 && user.canvas().height() > 300);
    user.click("rows");
    QTRY_VERIFY(user.find<Inspector>());

    click_tool(user, "inspector tool");
    user.press(Qt::Key_Escape);
    user.click("rows");
    QVERIFY(!user.find<Inspector>());
  }

  void the_toolbar_acts_and_every_node_and_tool_has_its_icon() {
    User user(kSmall);
    user.drag_from_palette("Cache", {100, 100});
    click_tool(user, "undo tool");
    QCOMPARE(user.text(), kSmall);
    QFile icons(":/icons.svg");
    QVERIFY(icons.open(QIODevice::ReadOnly));
    const auto has_icon = [sheet = QString(icons.readAll())](const QString& name) {
      return sheet.contains("id=\"" + name + '"');
    };
    for (const QToolButton* tool : user.window.findChildren<QToolButton*>()) {
      if (tool->objectName().endsWith(" tool"))
        QVERIFY2(has_icon(tool->objectName().chopped(5)), qPrintable(tool->objectName()));
    }
    for (const auto* nodes : {&builtin_catalogue().descriptors(), &preset_nodes()}) {
      for (const NodeDescriptor& node : *nodes) QVERIFY2(has_icon(icon_of(node)), node.title.c_str());
    }
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::WorkspaceTest);
#include "workspace_test.moc"
