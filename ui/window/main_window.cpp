#include "ui/window/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

#include "recording/trace_import.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/export/export_dialog.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/node_page.h"
#include "ui/preview/preview.h"
#include "ui/run/run_panel.h"
#include "ui/style/text.h"
#include "ui/window/design_files.h"
#include "ui/window/top_bar.h"
#include "ui/window/verdict_banner.h"

namespace headrace::ui {
namespace {

constexpr const char* kRunPanelKey = "window/run_panel_share";

QSplitter* split(const char* name, Qt::Orientation orientation, QWidget* first, QWidget* second,
                 const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setObjectName(name);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setSizes(sizes);
  return splitter;
}

QVBoxLayout* stack(QWidget* parent) {
  auto* layout = new QVBoxLayout(parent);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  return layout;
}

}  // namespace

MainWindow::MainWindow(const Catalogue& catalogue)
    : design_(catalogue),
      checker_(design_),
      runner_(catalogue),
      adviser_(design_, runner_),
      top_bar_(new TopBar(runner_)),
      palette_(new Palette(catalogue)),
      canvas_(new Canvas(design_, checker_, runner_)),
      inspector_(new Inspector(design_, checker_)),
      run_panel_(new RunPanel(design_, checker_, runner_)),
      verdict_(new VerdictBanner(design_, checker_, runner_, adviser_)) {
  lay_out();
  add_menus();
  show_title();
  setAcceptDrops(true);
  canvas_->setFocus();

  connect(palette_, &Palette::chosen, this, [this](const NodeDescriptor* type) { canvas_->append(*type); });
  connect(palette_, &Palette::dragged, this,
          [this](const NodeDescriptor* type, QPoint at) { canvas_->hover_node(*type, at); });
  connect(palette_, &Palette::dropped, this,
          [this](const NodeDescriptor* type, QPoint at) { canvas_->drop_node(*type, at); });
  connect(top_bar_, &TopBar::run_clicked, this, [this] { runner_.busy() ? runner_.stop() : run(); });
  connect(run_panel_, &RunPanel::problem_chosen, this, &MainWindow::go_to);
  connect(run_panel_, &RunPanel::tabBarClicked, this, &MainWindow::raise_run_panel);
  connect(&runner_, &Runner::state_changed, this, &MainWindow::follow_run);
  connect(run_panel_, &RunPanel::wants_room, this, &MainWindow::raise_run_panel);
  connect(&runner_, &Runner::attached, this, &MainWindow::show_watched);
  connect(verdict_, &VerdictBanner::fix_chosen, this, &MainWindow::apply_fix);
  connect(verdict_, &VerdictBanner::comparison_wanted, run_panel_, &RunPanel::show_comparison);
  connect(verdict_, &VerdictBanner::fix_wanted, this, [this] {
    adviser_.measure();
    runner_.stop();
  });
  connect(&design_, &Design::meaning_changed, this, &MainWindow::show_editor);
  connect(&design_, &Design::replaced, this, [this] {
    if (!opening_for_a_job_) runner_.clear();
  });
  connect(&design_, &Design::file_state_changed, this, &MainWindow::show_title);
}

// The views refer to the members, which QWidget's own destructor would outlive.
MainWindow::~MainWindow() {
  setFocus();
  files_.reset();
  qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
}

void MainWindow::lay_out() {
  auto* recovery_offer = new Banner;
  recovery_offer->setObjectName("recovery");
  auto* conflict = new Banner;
  conflict->setObjectName("conflict");
  auto* middle = new QWidget;
  QVBoxLayout* column = stack(middle);
  column->addWidget(verdict_);
  column->addWidget(canvas_, 1);

  const QSize size = QSize(1600, 1000).boundedTo(screen()->availableSize() - QSize(0, 30));
  const int inspector_width = size.width() / 4;
  const int rest = size.width() - inspector_width;
  QSplitter* editor = split("palette", Qt::Horizontal, palette_, middle, {176, rest - 176});
  QSplitter* work = split("run_panel", Qt::Vertical, editor, run_panel_, {10000, 1});
  QSplitter* details =
      split("preview", Qt::Vertical, inspector_, new Preview(design_, runner_), {5800, 4200});
  QSplitter* whole = split("inspector", Qt::Horizontal, work, details, {rest, inspector_width});
  editor->setStretchFactor(1, 1);
  whole->setStretchFactor(0, 1);
  work->setStretchFactor(0, 1);
  run_splitter_ = work;
  splitters_ = {editor, details, whole};

  auto* welcome = new Welcome([this] { return welcome_choices(); });
  connect(welcome, &Welcome::dismissed, this, &MainWindow::show_editor);
  pages_ = new QStackedWidget;
  pages_->addWidget(whole);
  pages_->addWidget(welcome);

  QVBoxLayout* layout = stack(this);
  layout->addWidget(top_bar_);
  layout->addWidget(recovery_offer);
  layout->addWidget(conflict);
  layout->addWidget(pages_, 1);
  files_ = std::make_unique<DesignFiles>(design_, *recovery_offer, *conflict, this);

  const QSettings settings;
  if (!restoreGeometry(settings.value("window/geometry").toByteArray())) resize(size);
  for (QSplitter* splitter : splitters_)
    splitter->restoreState(settings.value("window/" + splitter->objectName()).toByteArray());
}

void MainWindow::show_welcome() { pages_->setCurrentIndex(1); }

void MainWindow::show_editor() {
  if (pages_->currentIndex() == 0) return;
  pages_->setCurrentIndex(0);
  layout()->activate();  // what follows may need its sizes
  pages_->layout()->activate();
  canvas_->setFocus();
}

bool MainWindow::open(const QString& path) {
  if (!looks_like_trace(path.toStdString())) return files_->open(path);
  open_trace(path);
  return true;
}

void MainWindow::choose_and_open() {
  if (!files_->may_replace()) return;
  const QString path = files_->choose_file();
  if (path.isEmpty()) return;
  looks_like_trace(path.toStdString()) ? open_trace(path) : static_cast<void>(files_->load(path));
}

void MainWindow::open_trace(const QString& path) {
  setCursor(Qt::BusyCursor);
  trace_reader_.start([this, path](const std::stop_token& /*stop*/, const Background::Reply& reply) {
    try {
      reply([this, path, recording = load_trace(path.toStdString())] {
        unsetCursor();
        if (!files_->open_copy(recording.pipeline)) return;
        DesignFiles::remember(QFileInfo(path).absoluteFilePath());
        show_editor();
        raise_run_panel();
        runner_.show(recording.profile);
      });
    } catch (const std::exception& error) {
      reply([this, path, reason = QString(error.what())] {
        unsetCursor();
        show_error(this, QFileInfo(path).fileName() + " could not be opened.", reason);
      });
    }
  });
}

void MainWindow::watch(const WatchedJob& job) {
  show_editor();
  raise_run_panel();
  checker_.set_run_problem({});
  runner_.watch(job);
}

void MainWindow::show_watched(const PipelineCopy& pipeline) {
  opening_for_a_job_ = true;
  const bool opened = files_->open_copy(pipeline);
  opening_for_a_job_ = false;
  opened ? adviser_.take_run_as_current() : runner_.clear();
}

void MainWindow::apply_fix(size_t fix) {
  run_panel_->pin_baseline();
  adviser_.apply(fix);
  canvas_->fit();
  run();
}

void MainWindow::open_export() {
  design_.finish_typing();
  delete findChild<ExportDialog*>();
  const auto options = [this] {
    CheckOptions chosen = run_options_;
    chosen.allow_python = design_.python_allowed();
    return chosen;
  };
  const auto table = [this] { return runner_.profile() ? run_panel_->node_table_csv() : ""; };
  auto* dialog =
      new ExportDialog(design_,
                       {[this] { return files_->save(); }, options, [this] { return canvas_->picture(); },
                        [this] { return run_panel_->charts_picture(); }, table},
                       this);
  dialog->show();
}

// The panel starts low, to leave room for drawing, and rises once it has something to show.
void MainWindow::raise_run_panel() {
  if (run_panel_->height() > run_splitter_->height() / 4) return;
  const int height =
      run_splitter_->height() * std::clamp(QSettings().value(kRunPanelKey, 0.46).toDouble(), 0.26, 0.9);
  run_splitter_->setSizes({run_splitter_->height() - height, height});
  canvas_->fit();
}

void MainWindow::run() {
  show_editor();
  raise_run_panel();
  design_.finish_typing();
  checker_.set_run_problem({});
  run_options_.network = design_.network_allowed();
  run_options_.allow_python = design_.python_allowed();
  runner_.start(design_.document(), run_options_);
}

void MainWindow::follow_run() {
  const bool refused = runner_.state() == Runner::State::Refused;
  if (refused || runner_.state() == Runner::State::Failed) checker_.set_run_problem(runner_.problem());
  if (refused) {
    run_panel_->show_problems();
    go_to(runner_.problem());
  }
  if (runner_.state() == Runner::State::Failed && design_.selection().empty())
    design_.select({runner_.problem().node});
  // The data may have changed since the last check.
  if (refused || (runner_.state() == Runner::State::Done && !checker_.problems().empty()))
    checker_.check_now();
}

void MainWindow::go_to(const Problem& problem) {
  design_.select({problem.node});
  canvas_->reveal_selection();
  if (NodePage* page = inspector_->node_page()) page->focus_parameter(problem.parameter);
}

void MainWindow::show_title() {
  setWindowTitle(design_.title().replace("[*]", "[*][*]") + "[*] – Headrace");
  setWindowModified(design_.modified());
}

// The file, or a missing folder, may have been put right in another program.
void MainWindow::changeEvent(QEvent* event) {
  QWidget::changeEvent(event);
  if (event->type() != QEvent::ActivationChange || !isActiveWindow() || !files_) return;
  files_->reload_if_changed();
  if (!checker_.problems().empty()) checker_.check_now();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->urls().value(0).isLocalFile()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  const QStringList data = Canvas::data_paths(*event->mimeData());
  const QString path = event->mimeData()->urls().value(0).toLocalFile();
  // Later, so that a question does not hold up the program that the drag came from.
  QMetaObject::invokeMethod(
      this,
      [this, data, path] {
        show_editor();
        data.isEmpty() ? static_cast<void>(open(path)) : static_cast<void>(canvas_->add_sources(data));
      },
      Qt::QueuedConnection);
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!files_->close()) return event->ignore();
  runner_.stop();  // it winds down after the window has gone
  QSettings settings;
  const double share = 1.0 * run_panel_->height() / run_splitter_->height();
  if (share > 0.25 && pages_->currentIndex() == 0) settings.setValue(kRunPanelKey, share);
  settings.setValue("window/geometry", saveGeometry());
  for (const QSplitter* splitter : splitters_)
    settings.setValue("window/" + splitter->objectName(), splitter->saveState());
}

}  // namespace headrace::ui
