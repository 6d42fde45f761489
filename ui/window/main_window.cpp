#include "ui/window/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QSplitter>

#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/document/commands.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/node_page.h"
#include "ui/preview/preview.h"
#include "ui/run/run_panel.h"
#include "ui/window/banner.h"
#include "ui/window/design_files.h"
#include "ui/window/top_bar.h"

namespace headrace::ui {
namespace {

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
      top_bar_(new TopBar(runner_)),
      palette_(new Palette(catalogue)),
      canvas_(new Canvas(design_, checker_, runner_)),
      inspector_(new Inspector(design_, checker_)),
      run_panel_(new RunPanel(design_, checker_, runner_)) {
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
  connect(&design_, &Design::replaced, &runner_, &Runner::clear);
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
  auto* middle = new QWidget;
  QVBoxLayout* column = stack(middle);
  column->addWidget(recovery_offer);
  column->addWidget(new VerdictBanner(design_, checker_, runner_));
  column->addWidget(canvas_, 1);
  column->addWidget(new NoteBanner(design_));

  const QSize size = QSize(1600, 1000).boundedTo(screen()->availableSize() - QSize(0, 30));
  const int inspector_width = size.width() / 4;
  const int rest = size.width() - inspector_width;
  QSplitter* editor = split("palette", Qt::Horizontal, palette_, middle, {176, rest - 176});
  QSplitter* work = split("run_panel", Qt::Vertical, editor, run_panel_, {10000, 1});
  QSplitter* details = split("preview", Qt::Vertical, inspector_, new Preview(design_), {5800, 4200});
  QSplitter* whole = split("inspector", Qt::Horizontal, work, details, {rest, inspector_width});
  editor->setStretchFactor(1, 1);
  whole->setStretchFactor(0, 1);
  work->setStretchFactor(0, 1);
  run_splitter_ = work;
  splitters_ = {editor, details, whole};

  QVBoxLayout* layout = stack(this);
  layout->addWidget(top_bar_);
  layout->addWidget(whole, 1);
  files_ = std::make_unique<DesignFiles>(design_, *recovery_offer, this);

  const QSettings settings;
  if (!restoreGeometry(settings.value("window/geometry").toByteArray())) resize(size);
  for (QSplitter* splitter : splitters_)
    splitter->restoreState(settings.value("window/" + splitter->objectName()).toByteArray());
}

bool MainWindow::open(const QString& path) { return files_->open(path); }

// The panel starts low, to leave room for drawing, and rises once it has something to show.
void MainWindow::raise_run_panel() {
  if (run_panel_->height() > run_splitter_->height() / 4) return;
  const int height = run_splitter_->height() * 0.45;
  run_splitter_->setSizes({run_splitter_->height() - height, height});
  canvas_->fit();
}

void MainWindow::run() {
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
  const QString path = event->mimeData()->urls().value(0).toLocalFile();
  // Later, so that a question does not hold up the program that the drag came from.
  QMetaObject::invokeMethod(
      this,
      [this, path] {
        if (QFileInfo(path).isDir()) {
          add_folder_source(design_, path.toStdString(), canvas_->to_scene({40, 40}));
          canvas_->reveal_selection();
        } else {
          open(path);
        }
      },
      Qt::QueuedConnection);
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!files_->close()) return event->ignore();
  runner_.stop();  // it winds down after the window has gone
  QSettings settings;
  settings.setValue("window/geometry", saveGeometry());
  for (const QSplitter* splitter : splitters_)
    settings.setValue("window/" + splitter->objectName(), splitter->saveState());
}

}  // namespace headrace::ui
