#include "ui/preview/preview.h"

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QListWidget>
#include <QTabBar>
#include <QToolButton>
#include <QToolTip>

#include "tests/ui/user.h"
#include "ui/charts/histogram_view.h"
#include "ui/code_editor/function_editor.h"
#include "ui/preview/sample_views.h"

namespace headrace::ui {
namespace {

const Samples& preview_of(User& user, const std::string& id) {
  user.click(id);
  const Preview* preview = user.find<Preview>();
  if (!QTest::qWaitFor([&] { return preview->up_to_date(); }, 30'000)) qFatal("the preview did not finish");
  return preview->samples();
}

void click_tab(QTabBar* tabs, int index) {
  QCoreApplication::processEvents();
  QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(index).center());
}

std::string mapping(const std::string& fn) {
  return "headrace: 1\nnodes:\n  numbers: {type: range, start: 5, stop: 1000000000}\n"
         "  made: {type: map, input: numbers, fn: \"" +
         fn + "\"}\n";
}

}  // namespace

class PreviewTest : public QObject {
  Q_OBJECT

 private slots:
  void it_shows_a_nodes_elements_whatever_is_wrong_after_it() {
    User user(mapping("lambda value: {'x': zeros([8, 16, 3]) + float32([-1, 0, 1]), 'n': value}") +
              "  batches: {type: batch, input: made, batch_size: 5}\n"
              "  broken: {type: take, input: batches, count: many}\n");
    QCOMPARE(preview_of(user, "numbers").items.at(1).cells.at(0).brief, "6");
    QVERIFY(user.find<SampleTable>());

    const Sample& row = preview_of(user, "batches").items.at(7);
    QCOMPARE(row.cells.at(1).brief, "12");
    const QColor pixel = row.figures.at(0).image.pixelColor(4, 4);
    QVERIFY(pixel.red() < pixel.green() && pixel.green() < pixel.blue());
    QVERIFY(user.find<PictureGrid>());
    QVERIFY(!preview_of(user, "broken").failure.text.isEmpty());
  }

  void a_row_is_one_element_however_the_streams_were_joined_and_batched() {
    User user(mapping("lambda value: {'image': zeros([9, 9])}") + R"(
  pairs: {type: zip, inputs: [made, numbers]}
  twice: {type: concatenate, inputs: [pairs, pairs]}
  batches: {type: batch, input: twice, batch_size: 5}
  singles: {type: unbatch, input: batches}
  lines: {type: unbatch, input: made}
  regrouped: {type: batch, input: lines, batch_size: 4}
)");
    for (const char* id : {"pairs", "twice", "batches", "singles"})
      QCOMPARE(preview_of(user, id).items.at(0).cells.at(0).type, "float32[9,9]");
    QCOMPARE(preview_of(user, "regrouped").items.at(0).cells.at(0).type, "float32[9]");
  }

  void it_pages_and_has_text_and_a_histogram() {
    User user(mapping("lambda value: {'said': f'<b>{value}</b>', 'n': value % 3}"));
    const int64_t shown = preview_of(user, "made").elements;
    auto* tabs = user.find<QTabBar>("preview views");
    click_tab(tabs, static_cast<int>(View::Text));
    QVERIFY(user.find<SampleText>()->toPlainText().contains("<b>5</b>"));
    click_tab(tabs, static_cast<int>(View::Histogram));
    QVERIFY(user.find<HistogramView>());
    QTest::mouseClick(user.find<QToolButton>("next elements"), Qt::LeftButton);
    QTRY_VERIFY(
        user.find<Preview>()->samples().items.at(0).cells.at(0).brief.contains(QString::number(5 + shown)));
  }

  void floats_keep_their_true_colours_data() {
    QTest::addColumn<QString>("expression");
    QTest::addColumn<QColor>("colour");
    const QColor as_it_is(200, 100, 50);
    const QColor darkened(40, 20, 10);
    QTest::newRow("normalize") << "normalize(x, [124, 116, 104], [58, 57, 57])" << as_it_is;
    QTest::newRow("darkened first") << "normalize(uint8(x * 0.2 + 0.5), [124, 116, 104], [58, 57, 57])"
                                    << darkened;
    QTest::newRow("from 0 to 1, channels first")
        << "transpose(normalize(x / 255 * 0.2, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]), [2, 0, 1])"
        << darkened;
    QTest::newRow("written out") << "(x / 255 - float32([0.485, 0.456, 0.406])) / 0.225" << as_it_is;
    QTest::newRow("from -1 to 1") << "x / 127.5 - 1" << as_it_is;
    QTest::newRow("only darkened") << "x * 0.2" << darkened;
  }

  void floats_keep_their_true_colours() {
    QFETCH(QString, expression);
    QFETCH(QColor, colour);
    User user(
        mapping(
            "def f(value):\\n x = uint8(zeros([9, 9, 3]) + float32([200, 100, 50]))\\n return {'image': " +
            expression.toStdString() + "}") +
        "  batches: {type: batch, input: made, batch_size: 2}\n");
    QCOMPARE(preview_of(user, "batches").items.at(0).figures.at(0).image.pixelColor(4, 4), colour);
  }

  void a_lookups_vocabulary_names_its_classes() {
    User user(mapping(
        "def f(value):\\n pet = 'dog' if value > 0 else 'cat'\\n k = lookup(pet, ['cat', 'dog'])\\n"
        " return {'a': int32(k), 'b': one_hot(k, 2), 'c': k + 1, 'd': lookup(pet, {'cat': 1, 'dog': 0})}"));
    QStringList shown;
    for (const Sample::Cell& cell : preview_of(user, "made").items.at(0).cells) shown << cell.brief;
    QCOMPARE(shown.join(", "), "1 (dog), dog, 2, 0");
  }

  void a_float_matrix_is_not_taken_for_a_spectrogram() {
    User user(mapping("lambda value: {'embeddings': ones([40, 16])}"));
    QVERIFY(preview_of(user, "made").items.at(0).figures.empty());
  }

  void a_histogram_counts_a_whole_batch_and_the_pictures_say_how_many_they_are() {
    User user(mapping("lambda value: {'label': int64(value >= 705), 'image': zeros([9, 9, 3])}") +
              "  batches: {type: batch, input: made, batch_size: 750}\n");
    preview_of(user, "batches");
    VERIFY_CONTAINS(user.find<QLabel>("preview extent")->text().toStdString(), "first 64 rows");
    click_tab(user.find<QTabBar>("preview views"), static_cast<int>(View::Histogram));
    user.find<QComboBox>("preview field")->setFocus();
    user.press(Qt::Key_Up);
    VERIFY_CONTAINS(user.find<QLabel>("preview extent")->text().toStdString(), "750 values");
    VERIFY_CONTAINS(user.find<HistogramView>()->accessibleDescription().toStdString(), "0: 700; 1: 50");
  }

  void masks_and_boxes_lie_over_their_image() {
    User user(
        mapping("lambda value: {'image': uint8(zeros([20, 30, 3])), 'mask': uint8(ones([20, 30])), "
                "'boxes': float32([[2, 3, 12, 9]])}"));
    const Figure& figure = preview_of(user, "made").items.at(0).figures.at(0);
    QVERIFY(!figure.mask.isNull());
    QCOMPARE(figure.boxes.at(0).rect, QRectF(2, 3, 10, 6));
  }

  void sound_is_a_waveform_and_a_spectrogram() {
    User user(
        mapping("lambda value: {'audio': sin(arange(8000) * 0.3), "
                "'mel': log(mel_spectrogram(sin(arange(8000) * 0.3), 16000, 400, 160, 40) + 1e-6)}"));
    const std::vector<Figure>& figures = preview_of(user, "made").items.at(0).figures;
    QCOMPARE(figures.at(0).kind, Figure::Kind::Waveform);
    QCOMPARE(figures.at(1).kind, Figure::Kind::Spectrogram);
  }

  void a_function_that_never_ends_leaves_the_window_working() {
    User user(mapping("def f(x):\\n  while x > 0:\\n    x = x | 1\\n  return x"));
    user.click("made");
    QTest::qWait(50);
    QCOMPARE(preview_of(user, "numbers").items.at(0).cells.at(0).brief, "5");
  }

  void wires_follow_typing_and_the_editor_completes() {
    User user(mapping("lambda x: x"));
    user.click("made");
    user.type("fn", "lambda x: one_h");
    user.press(Qt::Key_Tab);
    QVERIFY(user.find<FunctionEditor>()->toPlainText().startsWith("lambda x: one_hot"));
    user.type("fn", "lambda x: [x, x] * 0.5 ");
    QTRY_COMPARE(user.card("made").fields, QStringList{"value: float32[2]"});
  }

  void the_graph_the_signatures_and_each_lines_value_stand_beside_a_function() {
    User user(mapping("def f(x):\\n  doubled = x * 2\\n  return doubled + 1"));
    user.click("made");
    auto* views = user.find<QTabBar>("function views");
    click_tab(views, 1);
    QTRY_VERIFY(user.find<QLabel>("graph note") &&
                user.find<QLabel>("graph note")->text().contains("fusion"));
    click_tab(views, 0);
    QTest::mouseClick(user.find<QToolButton>("eager lines"), Qt::LeftButton);
    QWidget* lines = user.find<FunctionEditor>()->viewport();
    const auto tooltip_of_line_2 = [&] {
      const QPoint point(5, lines->fontMetrics().lineSpacing() * 3 / 2 + 4);
      QHelpEvent hover(QEvent::ToolTip, point, lines->mapToGlobal(point));
      QApplication::sendEvent(lines, &hover);
      return QToolTip::text();
    };
    QTRY_VERIFY(tooltip_of_line_2().contains("10"));
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::PreviewTest);
#include "preview_test.moc"
