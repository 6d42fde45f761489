#include "ui/window/design_files.h"

#include <QFileDialog>
#include <QFileSystemWatcher>
#include <QLocale>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QTimer>

#include "pipeline/document/references.h"
#include "pipeline/variable_uses.h"
#include "profile/trace_export.h"
#include "ui/document/design.h"
#include "ui/document/examples.h"
#include "ui/style/text.h"
#include "ui/window/banner.h"

namespace headrace::ui {
namespace {

constexpr const char* kFileTypes = "Pipelines (*.yaml *.yml *.json);;All files (*)";
constexpr const char* kRecentKey = "recent_files";

bool is_as_on_disk(const Document& copy) {
  try {
    // A trace can name any path, and opening one reaches no network.
    return copy.path().is_absolute() && Document::load(copy.path()).to_text() == copy.to_text();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

DesignFiles::DesignFiles(Design& design, Banner& offer, Banner& conflict, QWidget* window)
    : design_(design),
      offer_(offer),
      conflict_(conflict),
      watcher_(new QFileSystemWatcher(this)),
      window_(window),
      recovery_(design) {
  conflict.hide();
  connect(conflict.add_button("Reload"), &QPushButton::clicked, this,
          [this] { load(qstring(design_.document().path().string())); });
  connect(conflict.add_button("Keep mine"), &QPushButton::clicked, this, [this] {
    synced_at_ = file_time();
    conflict_.hide();
  });
  connect(&design, &Design::replaced, &conflict, &Banner::hide);
  connect(&design, &Design::replaced, this, &DesignFiles::watch_file);
  // Reloads after a pause, in which the other program can finish writing.
  connect(watcher_, &QFileSystemWatcher::fileChanged, this,
          [this] { QTimer::singleShot(250, this, &DesignFiles::reload_if_changed); });

  connect(offer.add_button("Restore"), &QPushButton::clicked, this, [this] {
    if (!may_replace()) return;
    recovery_.restore(*orphan_);
    synced_at_ = std::min(file_time(), orphan_->written);
    offer_next_orphan();
  });
  connect(offer.add_button("Discard"), &QPushButton::clicked, this, [this] {
    Recovery::discard(*orphan_);
    offer_next_orphan();
  });
  connect(offer.add_button("Later"), &QPushButton::clicked, this, [this] {
    orphan_.reset();
    offer_.hide();
  });
  connect(
      &recovery_, &Recovery::failed, this,
      [this](const QString& reason) {
        show_error(window_, "No recovery copy of your changes can be kept, so save often.", reason);
      },
      Qt::QueuedConnection);
  offer_next_orphan();
}

void DesignFiles::offer_next_orphan() {
  orphan_ = recovery_.claim_orphan();
  if (!orphan_) return offer_.hide();
  offer_.show_message(
      &Theme::accent, "Unsaved work was recovered.",
      orphan_->title + ", as it was at " + QLocale().toString(orphan_->written, QLocale::ShortFormat) + ".");
}

void DesignFiles::remember(const QString& path) {
  QStringList recent = recent_files();
  recent.removeAll(path);
  recent.prepend(path);
  QSettings().setValue(kRecentKey, recent.mid(0, 8));
}

QStringList DesignFiles::recent_files() { return QSettings().value(kRecentKey).toStringList(); }

QString DesignFiles::starting_folder() const {
  return QDir(qstring(design_.document().directory().string())).absolutePath();
}

bool DesignFiles::may_replace() {
  design_.finish_typing();
  if (!design_.modified()) return true;
  QMessageBox box(QMessageBox::NoIcon, "Headrace", "Save the changes to " + design_.title() + "?",
                  QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, window_);
  box.setTextFormat(Qt::PlainText);
  box.setDefaultButton(QMessageBox::Save);
  box.button(QMessageBox::Discard)->setText("&Don't save");
  const int answer = box.exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

void DesignFiles::create() {
  if (may_replace()) design_.reset({});
}

bool DesignFiles::close() {
  if (!may_replace()) return false;
  recovery_.forget();
  return true;
}

QString DesignFiles::choose_file() {
  return QFileDialog::getOpenFileName(window_, "Open a pipeline or a trace", starting_folder(),
                                      "Pipelines and traces (*.yaml *.yml *.json);;All files (*)");
}

bool DesignFiles::open_copy(const PipelineCopy& pipeline) {
  const Document& current = design_.document();
  if (current.path() == pipeline.path && current.to_text() == pipeline.text) return true;
  if (!may_replace()) return false;
  Document copy;
  try {
    if (!pipeline.text.empty()) copy = Document::parse(pipeline.text, pipeline.path);
    require_drawable(copy.node_ids().size());
  } catch (const Error& error) {
    show_error(window_, "The run is shown without its pipeline.", error.what());
    copy = {};
  }
  if (is_as_on_disk(copy)) return load(qstring(pipeline.path));
  move_document(copy, design_.catalogue(), {});
  design_.reset(std::move(copy),
                pipeline.text.empty() ? "" : QFileInfo(qstring(pipeline.path)).fileName() + " as it ran");
  return true;
}

bool DesignFiles::load(const QString& path) {
  const QString absolute =
      qstring(std::filesystem::absolute(path.isEmpty() ? "." : path.toStdString()).string());
  try {
    design_.reset(Document::load(absolute.toStdString()));
  } catch (const Error& error) {
    const TextPosition place = error.problem.in_file;
    const QString where =
        place.known() ? QString("Line %1, column %2: ").arg(place.line).arg(place.column) : "";
    show_error(window_, QFileInfo(path).fileName() + " could not be opened.", where + error.what());
    return false;
  }
  synced_at_ = file_time();
  remember(absolute);
  return true;
}

void DesignFiles::open_example(const Example& example) {
  if (!may_replace()) return;
  Document document = Document::parse(unpack(example));
  if (!example.folder_variable.empty()) {
    const QString folder = QFileDialog::getExistingDirectory(window_, example.title, starting_folder());
    if (folder.isEmpty()) return;
    set_variable(document, example.folder_variable, Value::scalar(escape_references(folder.toStdString())));
  }
  design_.reset(std::move(document), QString(example.title).remove("…"));
}

QDateTime DesignFiles::file_time() const {
  return QFileInfo(qstring(design_.document().path().string())).lastModified();
}

// An earlier time is a change too: a backup that is put back keeps its own.
bool DesignFiles::changed_on_disk() const {
  const QDateTime time = file_time();
  return time.isValid() && time != synced_at_;
}

// Saving replaces the file, and the watch goes with the old one.
void DesignFiles::watch_file() {
  if (!watcher_->files().isEmpty()) watcher_->removePaths(watcher_->files());
  const QString path = qstring(design_.document().path().string());
  if (QFileInfo::exists(path)) watcher_->addPath(path);
}

void DesignFiles::reload_if_changed() {
  watch_file();
  if (!changed_on_disk()) return;
  design_.finish_typing();
  if (!design_.modified()) return reload();
  conflict_.show_message(&Theme::warning, "Another program has changed " + design_.title() + ".",
                         "Reloading drops the changes that you have made here.");
  conflict_.show();
}

void DesignFiles::reload() {
  const QString path = qstring(design_.document().path().string());
  try {
    design_.reset(Document::load(path.toStdString()));
    synced_at_ = file_time();
  } catch (const Error&) {  // half-edited there; saving from here will ask first
  }
}

bool DesignFiles::save() {
  if (design_.document().path().empty()) return save_as();
  if (changed_on_disk()) {
    QMessageBox box(QMessageBox::NoIcon, "Headrace",
                    "Another program has changed " + design_.title() + ". Save over its changes?",
                    QMessageBox::Save | QMessageBox::Cancel, window_);
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(QMessageBox::Cancel);
    if (box.exec() != QMessageBox::Save) return false;
  }
  return save_to(qstring(design_.document().path().string()));
}

bool DesignFiles::save_as() {
  QFileDialog dialog(window_, "Save the pipeline", starting_folder(), kFileTypes);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix("yaml");
  dialog.selectFile(design_.document().path().empty() ? "pipeline.yaml" : design_.title());
  return dialog.exec() == QDialog::Accepted && save_to(dialog.selectedFiles().first());
}

bool DesignFiles::save_to(const QString& path) {
  try {
    design_.save_to(path.toStdString());
  } catch (const Error& error) {
    show_error(window_, "The pipeline was not saved. It is still open here; try Save As.", error.what());
    return false;
  }
  synced_at_ = file_time();
  conflict_.hide();
  watch_file();
  remember(path);
  return true;
}

}  // namespace headrace::ui
