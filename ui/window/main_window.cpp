#include "ui/window/main_window.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMenu>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>

#include "recording/recording.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/data/data_page.h"
#include "ui/document/outputs.h"
#include "ui/export/export_dialog.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/node_page.h"
#include "ui/preview/preview.h"
#include "ui/run/ranks_page.h"
#include "ui/run/run_panel.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"
#include "ui/window/design_files.h"
#include "ui/window/manual_window.h"
#include "ui/window/top_bar.h"
#include "ui/window/verdict_banner.h"
#include "ui/window/workspace.h"

namespace headrace::ui {

MainWindow::MainWindow(const Catalogue& catalogue)
    : design_(catalogue),
      checker_(design_),
      runner_(catalogue),
      advisor_(design_, runner_),
      estimator_(design_, checker_),
      thumbnails_(design_, checker_),
      fitter_(design_, checker_),
      menus_(new QMenuBar),
      top_bar_(new TopBar(runner_)),
      palette_(new Palette(catalogue)),
      canvas_(new Canvas(design_, checker_, runner_, estimator_, thumbnails_)),
      inspector_(new Inspector(design_, checker_)),
      run_panel_(new RunPanel(design_, checker_, runner_, estimator_)),
      verdict_(new VerdictBanner(design_, checker_, runner_, advisor_)),
      data_(new DataPage(design_)) {
  lay_out();
  add_menus();
  add_tools();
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
  connect(top_bar_, &TopBar::chains_clicked, this, [this] { choose_chain("Run", [this] { run(); }); });
  connect(&advisor_, &AdvisorJob::changed, this, &MainWindow::pause_background_work);
  connect(&runner_, &Runner::state_changed, this, &MainWindow::follow_run);
  connect(run_panel_, &RunPanel::wants_room, this, &MainWindow::raise_run_panel);
  connect(&runner_, &Runner::attached, this, &MainWindow::show_watched);
  connect(verdict_, &VerdictBanner::fix_chosen, this, &MainWindow::apply_fix);
  connect(verdict_, &VerdictBanner::comparison_wanted, run_panel_, &RunPanel::show_comparison);
  connect(verdict_, &VerdictBanner::fix_wanted, this, [this] {
    advisor_.measure();
    runner_.stop();
  });
  connect(&design_, &Design::meaning_changed, this, [this] {
    if (!design_.being_saved()) runner_.set_current(false);
    top_bar_->offer_chains(ends_of(design_.document(), design_.catalogue()).size() > 1);
    if (pages_->currentWidget() != data_) show_editor();
  });
  connect(&design_, &Design::selection_changed, this, [this] {
    if (!design_.selection().empty()) workspace_->restore_side_panels();
  });
  connect(&design_, &Design::replaced, this, [this] {
    workspace_->restore_side_panels();
    if (!opening_for_a_job_) runner_.clear();
  });
  connect(pages_, &QStackedWidget::currentChanged, this, &MainWindow::pause_background_work);
  connect(data_, &DataPage::validation_added, this, [this](const QString& sentence) {
    show_editor();
    canvas_->fit();
    canvas_->show_message(sentence);
  });
  connect(
      &run_panel_->ranks(), &RanksPage::chosen, this,
      [this](const WatchedJob& job, const std::shared_ptr<const Profile>& profile) {
        job.socket_path.empty() ? runner_.show(profile) : runner_.watch(job);
        run_panel_->show_timeline();
      },
      Qt::QueuedConnection);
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
  make_column(middle, {QMargins(), 0}, {verdict_, {canvas_, 1}});

  auto* preview = new Preview(design_, runner_);
  workspace_ = new Workspace(
      {middle, palette_, inspector_, preview, preview->header(), run_panel_, run_panel_->header()});

  auto* welcome = new Welcome(design_.catalogue(), [this] { return welcome_choices(); });
  connect(welcome, &Welcome::example_chosen, this,
          [this](const Example& example) { files_->open_example(example); });
  connect(welcome, &Welcome::dismissed, this, &MainWindow::show_editor);
  pages_ = new QStackedWidget;
  pages_->addWidget(workspace_);
  pages_->addWidget(welcome);
  pages_->addWidget(data_);

  make_column(this, {QMargins(), 0}, {top_bar_, recovery_offer, conflict, {pages_, 1}})->setMenuBar(menus_);

  files_ = std::make_unique<DesignFiles>(design_, *recovery_offer, *conflict, this);

  if (!restoreGeometry(QSettings().value("window/geometry").toByteArray()))
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize() - QSize(0, 30)));
}

void MainWindow::show_welcome() { pages_->setCurrentIndex(1); }

void MainWindow::show_data() { pages_->setCurrentWidget(data_); }

void MainWindow::show_editor() {
  if (pages_->currentIndex() == 0) return;
  pages_->setCurrentIndex(0);
  layout()->activate();  // what follows may need its sizes
  pages_->layout()->activate();
  workspace_->layout()->activate();
  canvas_->setFocus();
}

bool MainWindow::open(const QString& path) {
  if (!looks_like_trace(path.toStdString())) return files_->open(path);
  open_traces({path});
  return true;
}

void MainWindow::choose_and_open() {
  if (!files_->may_replace()) return;
  const QString path = files_->choose_file();
  if (path.isEmpty()) return;
  looks_like_trace(path.toStdString()) ? open_traces({path}) : static_cast<void>(files_->load(path));
}

void MainWindow::open_traces(const QStringList& paths) {
  if (paths.empty()) return;
  setCursor(Qt::BusyCursor);
  trace_reader_.start([this, paths](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
    QString path;
    try {
      PipelineCopy pipeline;
      std::vector<std::shared_ptr<const Profile>> profiles;
      for (const QString& each : paths.mid(0, RanksPage::kMostRanks)) {
        if (stop.stop_requested()) return;
        Recording recording = load_trace((path = each).toStdString());
        pipeline = std::move(recording.pipeline);
        profiles.push_back(recording.profile);
      }
      reply([this, path, pipeline, profiles] {
        unsetCursor();
        if (!files_->open_copy(pipeline)) return;
        DesignFiles::remember(QFileInfo(path).absoluteFilePath());
        show_editor();
        raise_run_panel();
        runner_.show(profiles.front());
        run_panel_->ranks().show_recordings(profiles.size() > 1 ? profiles : decltype(profiles)());
        if (profiles.size() > 1) run_panel_->show_ranks();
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
  opened ? runner_.set_current(true) : runner_.clear();
}

void MainWindow::apply_fix(size_t fix) {
  run_panel_->pin_baseline();
  advisor_.apply(fix);
  canvas_->fit();
  run();
}

void MainWindow::open_export() {
  design_.finish_typing();
  if (!chains_to_choose_from(design_).empty()) return choose_chain("Export", [this] { open_export(); });
  auto* earlier = findChild<ExportDialog*>();
  if (earlier && earlier->is_writing()) {
    earlier->raise();
    return earlier->activateWindow();
  }
  delete earlier;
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

void MainWindow::open_manual(const QString& page) {
  auto* manual = findChild<ManualWindow*>();
  if (!manual) manual = new ManualWindow(this);
  manual->show();
  manual->show_page(page);
  manual->raise();
  manual->activateWindow();
}

void MainWindow::raise_run_panel() {
  if (workspace_->raise_run_panel()) canvas_->fit();
}

void MainWindow::choose_chain(const QString& verb, const std::function<void()>& then) {
  auto* menu = new QMenu(this);
  menu->setObjectName("chains");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (const std::string& id : ends_of(design_.document(), design_.catalogue())) {
    menu->addAction(verb + " the chain that ends in " + menu_text(qstring(id)), this, [this, id, then] {
      if (named_output(design_.document()) != id) toggle_output(design_, id);
      then();
    });
  }
  connect(&design_, &Design::replaced, menu, &QMenu::close);
  menu->popup(top_bar_->under_run_button());
  menu->setActiveAction(menu->actions().value(0));
}

void MainWindow::pause_background_work() {
  const bool measuring = runner_.busy() || advisor_.measuring() || pages_->currentWidget() == data_;
  estimator_.set_paused(measuring);
  thumbnails_.set_paused(measuring);
}

void MainWindow::run() {
  show_editor();
  design_.finish_typing();
  if (!chains_to_choose_from(design_).empty()) return choose_chain("Run", [this] { run(); });
  if (design_.selection().empty()) workspace_->hide_side_panels();
  raise_run_panel();
  checker_.set_run_problem({});
  run_options_.network = design_.network_allowed();
  run_options_.allow_python = design_.python_allowed();
  runner_.start(design_.document(), run_options_);
}

void MainWindow::follow_run() {
  pause_background_work();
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
  show_editor();
  design_.select({problem.node});
  canvas_->reveal_selection();
  workspace_->reveal(inspector_);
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
  // Opens the file later, so that a question does not block the program that the drag came from.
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
  QSettings().setValue("window/geometry", saveGeometry());
  workspace_->remember_layout();
}

}  // namespace headrace::ui
