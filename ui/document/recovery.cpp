#include "ui/document/recovery.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLockFile>
#include <QStandardPaths>
#include <QTimer>
#include <QUuid>

#include "io/file.h"
#include "ui/document/design.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kRecoveryVersion = 1;

std::unique_ptr<QLockFile> lock_for(const QString& file) {
  auto lock = std::make_unique<QLockFile>(file + ".lock");
  lock->setStaleLockTime(0);  // stale when its process is gone, never by age
  return lock;
}

}  // namespace

Recovery::Recovery(Design& design)
    : design_(design),
      file_(folder() + "/" + QUuid::createUuid().toString(QUuid::Id128) + ".json"),
      lock_(lock_for(file_)),
      pause_(new QTimer(this)) {
  pause_->setSingleShot(true);
  pause_->setInterval(500);
  connect(pause_, &QTimer::timeout, this, &Recovery::write);
  connect(&design, &Design::file_state_changed, this, [this] {
    if (!design_.modified()) return forget();
    if (!pause_->isActive()) pause_->start();  // not restarted, or steady typing would put it off for ever
  });
}

Recovery::~Recovery() = default;

QString Recovery::folder() {
  return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery";
}

bool Recovery::write() {
  const Document& document = design_.document();
  const QJsonObject copy{{"version", kRecoveryVersion},
                         {"title", design_.title()},
                         {"path", qstring(document.path().string())},
                         {"text", qstring(document.to_text())}};
  try {
    QDir().mkpath(folder());
    if (!lock_->isLocked()) lock_->tryLock();
    write_file_atomically(file_.toStdString(), QJsonDocument(copy).toJson().toStdString());
    failing_ = false;
  } catch (const Error& error) {
    if (!std::exchange(failing_, true)) emit failed(error.what());
  }
  return !failing_;
}

void Recovery::forget() {
  pause_->stop();
  QFile::remove(file_);
  lock_->unlock();
}

std::optional<Recovery::Orphan> Recovery::claim_orphan() const {
  for (const QFileInfo& info : QDir(folder()).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
    std::shared_ptr<QLockFile> lock = lock_for(info.filePath());
    QFile file(info.filePath());
    if (info.filePath() == file_ || !lock->tryLock() || !file.open(QIODevice::ReadOnly)) continue;
    const QJsonObject copy = QJsonDocument::fromJson(file.readAll()).object();
    if (copy["version"].toInt() != kRecoveryVersion) continue;
    try {
      Document document =
          Document::parse(copy["text"].toString().toStdString(), copy["path"].toString().toStdString());
      require_drawable(document.node_ids().size());
      return Orphan{copy["title"].toString(), info.lastModified(), std::move(document), info.filePath(),
                    std::move(lock)};
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

void Recovery::restore(const Orphan& orphan) {
  design_.reset(orphan.document, orphan.title);
  design_.mark_unsaved();
  if (write()) discard(orphan);
}

void Recovery::discard(const Orphan& orphan) { QFile::remove(orphan.file); }

}  // namespace headrace::ui
