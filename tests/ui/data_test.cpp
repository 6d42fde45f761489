#include <QApplication>
#include <QDialog>
#include <QHeaderView>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>
#include <QListWidget>
#include <QMenu>
#include <QPointer>
#include <QProcess>
#include <QPushButton>
#include <QRandomGenerator>
#include <QScrollBar>
#include <QSlider>
#include <QTableView>
#include <QTimer>
#include <QToolButton>
#include "ui/data/data_page.h"

#include "tests/ui/user.h"
#include "ui/code_editor/function_editor.h"
#include "ui/data/sample_browser.h"
#include "ui/data/step_pictures.h"
#include "ui/data/trail_window.h"
#include "ui/document/design.h"
#include "ui/editing/recipe.h"
#include "ui/preview/preview.h"
#include "ui/preview/sample_views.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

const std::string kTraining = R"(headrace: 1
nodes:
  photos: {type: image_folder, path: photos/train}
  mixed: {type: shuffle, input: photos, buffer_size: all}
  mine: {type: shard, input: mixed}
  augment:
    type: map
    input: mine
    fn: |
      def augment(image, label):
          x = random_resized_crop(decode_image(image), 48)  # as in the paper
          x = random_flip(x)
          return {"image": x, "label": label}
  batches: {type: batch, input: augment, batch_size: 4}
  train: {type: consumer, input: batches}
)";

// Someone who has 41 photos to train on, one of them of a rare class, and 6 to validate with.
class Photographer : public User {
 public:
  explicit Photographer(bool with_flaws = false) {
    for (int number = 0; number < 47; ++number) {
      const QString place = number > 40       ? "val/cat"
                            : number == 40    ? "train/owl"
                            : number % 2 == 0 ? "train/cat"
                                              : "train/dog";
      save(number, place + QString("/%1.png").arg(number));
    }
    if (with_flaws) {
      save(3, "train/dog/copy.png");
      save(5, "train/cat/wrong.png");
      save(4, "val/cat/leak.png");
      write("photos/train/cat/cut.png", read("photos/train/cat/0.png").substr(0, 200));
    }
    window.open(write("pipeline.yaml", kTraining));
    wait_for_check();
  }

 private:
  void save(int seed, const QString& name) {
    QRandomGenerator draws(seed);
    QImage small(8, 8, QImage::Format_RGB32);
    for (int pixel = 0; pixel < 64; ++pixel)
      small.setPixel(pixel % 8, pixel / 8, draws.generate() | 0xff000000);
    small.scaled(64, 64, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).save(write("photos/" + name, ""));
  }
};

void open_tab(User& user, DataPage::Tab tab) {
  user.press(static_cast<Qt::Key>(Qt::Key_F1 + static_cast<int>(tab)),
             Qt::ControlModifier | Qt::ShiftModifier);
  QCoreApplication::processEvents();
}

void choose(User& user, const QString& button, const QString& entry) {
  QMenu* menu = user.find<QPushButton>(button)->menu();
  QTimer::singleShot(0, menu, [=] {
    for (QAction* action : menu->actions()) {
      if (action->text().remove('&').contains(entry)) return click_entry(*menu, action);
    }
    qFatal("the menu has no %s", qPrintable(entry));
  });
  user.click_button(button);
  QCoreApplication::processEvents();
  user.window.activateWindow();  // there is no window manager to do it after a menu
  QCoreApplication::processEvents();
}

// The origins of all the samples in the browser, without their folders; or "…" while any is missing.
QString shown(User& user) {
  const SampleModel& model = user.find<SampleBrowser>()->model();
  QStringList origins;
  for (int64_t number = 0; number < model.rows().count; ++number) {
    if (!model.sample(number)) return "…";
    origins << model.sample(number)->origin.section('/', -1);
  }
  return origins.join(' ');
}

void click_finding(User& user, const QString& words) {
  auto* list = user.find<QListWidget>("findings");
  const auto found = list->findItems(words, Qt::MatchContains);
  if (found.empty()) qFatal("no finding says %s", qPrintable(words));
  QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(found.front()).center());
}

std::string function_of(User& user, const std::string& id) {
  const Value* function = user.window.design().document().parameter(id, "fn");
  return function ? function->text : "";
}

QByteArray command_line(User& user, const QStringList& arguments) {
  QProcess process;
  process.setWorkingDirectory(user.folder.path());
  process.start(HEADRACE_CLI, arguments);
  process.waitForFinished();
  return process.readAllStandardOutput() + process.readAllStandardError();
}

}  // namespace

class DataTest : public QObject {
  Q_OBJECT

 private slots:
  void the_report_leads_to_each_flaw_and_excludes_it() {
    Photographer user(true);
    open_tab(user, DataPage::Tab::Studio);
    choose(user, "Add to the pipeline", "Validation");
    QCOMPARE(user.parameter("val_photos", "path"), "photos/val");
    QCOMPARE(function_of(user, "val_augment"),
             "def augment(image, label):\n    x = center_crop(resize(decode_image(image), 55), 48)  # as in "
             "the paper\n"
             "    return {\"image\": x, \"label\": label}\n");
    QCOMPARE(user.parameter("val_mine", "input"), "val_photos");

    open_tab(user, DataPage::Tab::Report);
    user.click_button("inspect");
    QTRY_COMPARE(user.find<QListWidget>("findings")->count(), 5);
    click_finding(user, "a tenth of");
    QTRY_COMPARE(shown(user), "40.png");
    const std::string before = user.text();
    for (const auto& [words, samples] : {std::pair("cannot be read", "cut.png"),
                                         {"also in", "4.png leak.png"},
                                         {"duplicate", "wrong.png 5.png 3.png copy.png"}}) {
      click_finding(user, words);
      QTRY_COMPARE(shown(user), samples);
      user.click_button("exclude finding");
    }
    QCOMPARE(user.parameter("kept", "origins"),
             "[photos/train/cat/cut.png, photos/train/cat/4.png, photos/train/cat/wrong.png, "
             "photos/train/dog/5.png, photos/train/dog/copy.png]");
    QCOMPARE(user.parameter("mixed", "input"), "kept");
    user.click_button("inspect");
    QTRY_COMPARE(user.find<QListWidget>("findings")->count(), 2);
    for (int edit = 0; edit < 3; ++edit) user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.text(), before);
  }

  void validation_reads_both_its_own_annotations_and_its_own_images() {
    User user(
        "headrace: 1\nnodes:\n  set: {type: coco, path: instances_train2017.json, images: "
        "train2017}\n");
    user.write("instances_val2017.json", "{}");
    user.write("val2017/a.jpg", "");
    open_tab(user, DataPage::Tab::Studio);
    choose(user, "Add to the pipeline", "Validation");
    QCOMPARE(user.parameter("val_set", "path"), "instances_val2017.json");
    QCOMPARE(user.parameter("val_set", "images"), "val2017");
  }

  void a_letter_in_a_menu_is_not_the_canvas_shortcut() {
    Photographer user(true);
    user.click("photos");
    user.press(Qt::Key_D, Qt::AltModifier);
    for (const Qt::Key key : {Qt::Key_A, Qt::Key_V}) {
      QVERIFY(QApplication::activePopupWidget());
      QTest::keyClick(QApplication::activePopupWidget(), key);
    }
    QCOMPARE(user.parameter("val_photos", "path"), "photos/val");
  }

  void the_browser_searches_follows_and_excludes() {
    Photographer user;
    open_tab(user, DataPage::Tab::Browse);
    QTRY_COMPARE(user.find<SampleBrowser>()->model().rows().count, 41);
    user.type("search", "OWL");
    QTRY_COMPARE(shown(user), "40.png");
    user.click_button("follow sample");
    QTRY_COMPARE(user.find<TrailWindow>()->stops().size(), 5);
    const std::vector<TrailWindow::Stop> stops = user.find<TrailWindow>()->stops();
    QCOMPARE(stops[0].where, "element 41");
    QCOMPARE(stops[2].sample.figures.at(0).size, QSize(64, 64));
    QVERIFY(stops[4].where.startsWith("batch "));
    QCOMPARE(stops[4].sample.figures.at(0).image, stops[3].sample.figures.at(0).image);
    user.find<TrailWindow>()->close();
    user.click_button("exclude selected");
    QTRY_COMPARE(user.parameter("kept", "origins"), "[photos/train/owl/40.png]");
    QTRY_COMPARE(user.find<QLabel>("browser message")->text().left(9), "0 matches");
  }

  void a_million_rows_are_scrolled_filtered_and_sorted() {
    User user(
        "headrace: 1\nnodes:\n  numbers: {type: range, stop: 1000000}\n"
        "  rows: {type: map, input: numbers, fn: \"lambda value: {'n': value, 'rest': value % 1000}\"}\n");
    open_tab(user, DataPage::Tab::Browse);
    const SampleModel& model = user.find<SampleBrowser>()->model();
    const auto first_cell = [&](int64_t number) {
      return model.sample(number) ? model.sample(number)->cells.at(0).brief : QString();
    };
    QTRY_COMPARE(first_cell(0), "0");
    auto* table = user.find<QTableView>("samples");
    QTest::keyClick(table, Qt::Key_End, Qt::ControlModifier);
    QTRY_COMPARE(first_cell(999'999), "999999");
    QVERIFY(!model.sample(0));

    user.type("filter", "rest == 7 and n > 997000");
    QTRY_COMPARE(shown(user), "numbers element 997007 numbers element 998007 numbers element 999007");
    const QPoint heading(table->horizontalHeader()->sectionViewportPosition(1) + 10, 8);
    for (int click = 0; click < 2; ++click)
      QTest::mouseClick(table->horizontalHeader()->viewport(), Qt::LeftButton, {}, heading);
    QTRY_COMPARE(first_cell(0), "999007");
    user.type("filter", "rst == 7");
    QTRY_VERIFY(user.find<QLabel>("browser message")->text().contains("rst"));
  }

  void the_studio_rewrites_only_the_number_and_keeps_the_last_good_pictures() {
    Photographer user;
    const std::string original = function_of(user, "augment");
    open_tab(user, DataPage::Tab::Studio);
    const Draws& draws = user.find<StepPictures>()->draws();
    QTRY_COMPARE(draws.rows.size(), 3);
    QCOMPARE(draws.original.figures.at(0).size, QSize(64, 64));
    const auto picture = [&](int step) { return draws.rows.at(0).at(step).figures.at(0).image; };
    QTest::keyClick(user.find<QSlider>("random_flip p"), Qt::Key_Home);
    QTRY_COMPARE(picture(1), picture(0));
    QTest::keyClick(user.find<QSlider>("random_flip p"), Qt::Key_End);
    QTRY_COMPARE(picture(1), picture(0).mirrored(true, false));
    QCOMPARE(function_of(user, "augment"),
             QString::fromStdString(original).replace("flip(x)", "flip(x, p=1)").toStdString());
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(function_of(user, "augment"), original);

    choose(user, "Add a step", "Greyscale");
    QTRY_COMPARE(draws.rows.at(0).size(), 4);
    QVERIFY(picture(2).allGray() && !picture(1).allGray());
    QTest::mouseClick(user.find<QToolButton>("remove grayscale"), Qt::LeftButton);
    QCOMPARE(function_of(user, "augment"), original);
    QTRY_COMPARE(draws.rows.at(0).size(), 3);
    user.type("studio function", "lambda image: nonsense(image");
    QTRY_VERIFY(user.find<QLabel>("studio problem"));
    QCOMPARE(draws.rows.at(0).size(), 3);
  }

  void a_new_theme_does_not_bring_back_the_studios_old_text() {
    Photographer user;
    open_tab(user, DataPage::Tab::Studio);
    open_tab(user, DataPage::Tab::Report);
    const std::string edited = "lambda image: decode_image(image)";
    user.window.design().edit("edit fn", [&](Document& document) {
      document.set_parameter("augment", "fn", Value::scalar(edited));
    });
    for (const ThemeChoice choice : {ThemeChoice::Dark, ThemeChoice::Light, ThemeChoice::System})
      choose_theme(choice);
    QCoreApplication::processEvents();
    QCOMPARE(function_of(user, "augment"), edited);
  }

  void a_computed_size_is_enlarged_as_a_whole_for_validation() {
    QCOMPARE(without_randomness("lambda x: random_resized_crop(x, size // 2)"),
             "lambda x: center_crop(resize(x, (size // 2) * 8 // 7), size // 2)");
  }

  void every_step_can_be_added_turned_and_taken_out_of_a_sample_with_masks_and_boxes() {
    const std::string function =
        "def f(value):\n    sample = {'image': uint8(random_int(0, 255, [300, 300, 3])), 'mask': "
        "uint8(ones([300, 300])), "
        "'boxes': float32([[9, 9, 290, 290]])}\n    sample = random_flip(sample)\n"
        "    return {**sample, 'image': normalize(sample['image'], 128, 64)}\n";
    User user(
        "headrace: 1\nnodes:\n  numbers: {type: range, stop: 3}\n  made: {type: map, input: numbers, fn: "
        "'lambda value: value'}\n");
    const StudioInput input({user.window.design(), "made"}, {});
    for (const StepKind& kind : step_kinds()) {
      const std::string added = with_step(function, kind).value();
      const std::vector<RecipeStep> steps = steps_in(added);
      const RecipeStep& step =
          *std::ranges::find(steps.rbegin(), steps.rend(), kind.name, &RecipeStep::title);
      QCOMPARE(without_step(added, *step.removable), function);
      const Figure result = draw(input, added, 0, {}).rows.at(0).back().figures.at(0);
      QVERIFY2(!result.mask.isNull(), kind.name);
      for (const Knob& knob : step.knobs) {
        for (const double value : {knob.low, knob.high}) {
          const Failure failure = failure_of([&] { draw(input, with_value(added, knob, value), 0, {}); });
          QVERIFY2(failure.text.isEmpty(),
                   qPrintable(failure.text + qstring(with_value(added, knob, value))));
        }
      }
    }
  }

  void a_table_gets_ready_made_maps() {
    User user;
    user.write("rows.csv", "the age,town,label\n10,\"Os\"\"lo\",0\n30,Bern,1\n,Bern,1\n");
    user.window.open(
        user.write("pipeline.yaml",
                   "headrace: 1\nnodes:\n  rows: {type: csv, path: rows.csv, defaults: {the age: NaN}}\n"));
    open_tab(user, DataPage::Tab::Studio);
    for (const auto& [entry, id] :
         {std::pair("scales", "scale"), {"encodes", "encode"}, {"selects", "select"}}) {
      if (id == std::string("select")) user.will_answer("OK");
      choose(user, "Add to the pipeline", entry);
      QTRY_VERIFY(!function_of(user, id).empty());
    }
    user.press(Qt::Key_S, Qt::ControlModifier);
    QCOMPARE(command_line(user, {"print", "pipeline.yaml"}).replace(' ', ""),
             "{\"theage\":-1.0,\"town\":1,\"label\":0}\n{\"theage\":1.0,\"town\":0,\"label\":1}\n{\"theage\":"
             "0.0,\"town\":0,\"label\":1}\n");
  }

  void a_step_of_a_two_rank_job_is_what_the_job_received() {
    Photographer user;
    const QList<QByteArray> origins =
        command_line(user, {"print", "pipeline.yaml", "--rank", "1/2", "--epochs", "3", "--origins"})
            .split('\n');
    const QList<QByteArray> values =
        command_line(user, {"print", "pipeline.yaml", "--rank", "1/2", "--epochs", "3"}).split('\n');
    QStringList received;
    for (const auto origin : QJsonDocument::fromJson(origins.at(13))["origins"].toArray())
      received << origin.toString().section('/', -1);
    QCOMPARE(received.size(), 4);

    open_tab(user, DataPage::Tab::Step);
    user.type("step", "13\n");
    user.type("rank", "1\n");
    QTRY_COMPARE(shown(user), received.join(' '));
    const QImage picture = user.find<SampleBrowser>()->model().sample(2)->figures.at(0).image;
    const QJsonArray rows = QJsonDocument::fromJson(values.at(13))["image"][2].toArray();
    for (int y = 0; y < 48; ++y) {
      for (int x = 0; x < 48; ++x) QCOMPARE(qGreen(picture.pixel(x, y)), rows[y][x][1].toInt());
    }
  }

  void tokens_are_shown_as_text_with_their_segments_and_padding() {
    User user;
    user.write(
        "tokenizer.json",
        R"({"pre_tokenizer": {"type": "BertPreTokenizer"}, "model": {"type": "WordPiece", "unk_token": "[UNK]",
      "continuing_subword_prefix": "##", "max_input_chars_per_word": 9, "vocab": {"[UNK]": 0, "the": 1, "mill": 2, "##s": 3}}})");
    user.window.open(user.write("pipeline.yaml", R"(headrace: 1
nodes:
  texts: {type: values, fields: {text: [the mills, the mill]}}
  ids:
    type: map
    input: texts
    fn: |
      def ids(text):
          ids = tokenize(text, "tokenizer.json")
          return {"input_ids": ids, "labels": where(ids == 1, -100, ids)}
  packed: {type: pack, input: ids, length: 8}
)"));
    QTRY_VERIFY2(user.find<SampleText>(), qPrintable(labels_in(user.find<Preview>())));
    VERIFY_CONTAINS(user.find<SampleText>()->toPlainText().toStdString(),
                    "the mills the mill + 3 of padding");
    VERIFY_CONTAINS(user.find<QLabel>("preview message")->text().toStdString(),
                    "Padding wastes 38% of these 8");
    const std::vector<ShownToken>& tokens = user.find<Preview>()->samples().items.at(0).tokens.tokens;
    QVERIFY(!tokens.at(3).has_loss && tokens.at(4).has_loss && tokens.at(2).segment == 1 &&
            tokens.at(3).segment == 2);
  }

  void the_export_dialog_writes_shards() {
    Photographer user;
    user.press(Qt::Key_E, Qt::ControlModifier);
    auto* pages = user.find<QDialog>()->findChild<QListWidget*>();
    QTest::mouseClick(pages->viewport(), Qt::LeftButton, {},
                      pages->visualItemRect(pages->findItems("Shards", Qt::MatchExactly).at(0)).center());
    user.click_button("write shards");
    const QPointer<QDialog> writing = user.find<QDialog>();
    user.press(Qt::Key_E, Qt::ControlModifier);
    QVERIFY(writing);
    QTRY_VERIFY(user.find<QLabel>("shard status")->text().endsWith("has 41 elements in 1 shard."));
    QVERIFY(!user.read("shards/shard-00000.tar").empty());
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::DataTest);
#include "data_test.moc"
