#pragma once

#include <QDateTime>
#include <QObject>
#include <memory>
#include <optional>

#include "pipeline/document/document.h"

class QLockFile;
class QTimer;

namespace headrace::ui {

class Design;

// Keeps a copy of the design on disk while it is unsaved, and finds the copies of windows that died. Each
// copy has a lock file, which a living window holds.
class Recovery : public QObject {
  Q_OBJECT

 public:
  struct Orphan {
    QString title;
    QDateTime written;
    Document document;
    QString file;
    std::shared_ptr<QLockFile> lock;  // keeps other windows from offering it too
  };

  explicit Recovery(Design& design);
  ~Recovery() override;

  static QString folder();

  // Claims the newest copy that a dead window left. Copies that this version cannot read are left alone.
  std::optional<Orphan> claim_orphan() const;
  void restore(const Orphan& orphan);
  static void discard(const Orphan& orphan);

  // Call this when the user chooses to drop the changes. Nothing else removes the copy of unsaved work.
  void forget();

 signals:
  void failed(const QString& reason);

 private:
  bool write();

  Design& design_;
  QString file_;
  std::unique_ptr<QLockFile> lock_;
  QTimer* pause_;
  bool failing_ = false;
};

}  // namespace headrace::ui
