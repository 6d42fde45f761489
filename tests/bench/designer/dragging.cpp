#include <QTest>
#include <QUndoStack>

#include "nodes/catalogue.h"
#include "tests/bench/designer/bench.h"
#include "ui/canvas/canvas.h"
#include "ui/jobs/checker.h"
#include "ui/window/main_window.h"

namespace headrace::ui::bench {
namespace {

QString graph_of_300_nodes() {
  QString text = "headrace: 1\noutput: n9\nnodes:\n";
  for (int node = 0; node < 300; ++node) {
    text += node % 10 == 0
                ? QString("  n%1: {type: range, stop: 100}\n").arg(node)
                : QString("  n%1: {type: map, input: n%2, fn: 'lambda x: x + 1'}\n").arg(node).arg(node - 1);
  }
  return text;
}

void drag() {
  MainWindow window(builtin_catalogue());
  show_and_wait(window, 1600, 1000);
  window.open(write_file("large.yaml", graph_of_300_nodes()));
  auto* canvas = window.findChild<Canvas*>();
  const auto measure = [&](const QString& what, Qt::MouseButton button) {
    wait_until([&] { return window.checker().up_to_date(); });
    const QPoint grip = canvas->from_scene(canvas->scene().card("n155")->rect.center());
    QTest::mousePress(canvas, button, {}, grip);
    record_frames(what, 200,
                  [&](int frame) { QTest::mouseMove(canvas, grip + QPoint(8 + frame % 50, frame % 40)); });
    QTest::mouseRelease(canvas, button, {}, grip);
  };
  measure("a frame of dragging a node among 300, all in view", Qt::LeftButton);
  measure("the same, dragging the view", Qt::MiddleButton);
  for (const auto& [zoom, what] :
       {std::pair(0.3, "names"), std::pair(0.7, "whole text and the wires' labels")}) {
    canvas->zoom_by(zoom / canvas->zoom(), canvas->from_scene(canvas->scene().card("n155")->rect.center()));
    measure(QString("the same, dragging a node with the cards' %1 showing").arg(what), Qt::LeftButton);
  }
  window.design().history().setClean();
}

const bool added = add_case("drag", drag);

}  // namespace
}  // namespace headrace::ui::bench
