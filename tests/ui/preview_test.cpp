#include "ui/preview/preview.h"

#include <QListWidget>

#include "tests/ui/user.h"

namespace headrace::ui {

class PreviewTest : public QObject {
  Q_OBJECT

 private slots:
  void the_preview_shows_a_nodes_elements_whatever_is_wrong_after_it() {
    User user(R"(headrace: 1
nodes:
  numbers: {type: range, start: 5, stop: 1000000000}
  pictures: {type: map, input: numbers, fn: "lambda value: {'x': zeros([8, 16, 3]) + float32([-1, 0, 1]), 'n': value}"}
  batches: {type: batch, input: pictures, batch_size: 5}
  broken: {type: take, input: batches, count: many}
)");
    const auto* list = user.find<Preview>()->findChild<QListWidget*>();
    user.click("numbers");
    QTRY_VERIFY(list->count() > 1);
    QCOMPARE(list->item(1)->text(), "value: 6");
    user.click("batches");
    QTRY_VERIFY(list->count() > 7);
    QCOMPARE(list->item(7)->text(), "n: 12");
    QCOMPARE(list->item(7)->icon().pixmap(32).toImage().pixelColor(4, 4), QColor(0, 127, 255));
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::PreviewTest);
#include "preview_test.moc"
