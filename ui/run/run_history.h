#pragma once

#include <QObject>

#include "pipeline/document/document.h"
#include "ui/run/differences.h"

namespace headrace {
class Profile;
}

namespace headrace::ui {

class Design;
class Runner;

// The runs of a pipeline file, each with what had changed since the one before. They outlast the window, in a
// file among the user's application data.
class RunHistory : public QObject {
  Q_OBJECT

 public:
  struct Entry {
    QString version;  // a hash of the pipeline, without its layout
    QStringList changes;
    bool is_whole = true;
    Report report;
    std::shared_ptr<const Profile> profile;  // only the last few keep theirs
  };

  RunHistory(const Design& design, const Runner& runner);

  const std::vector<Entry>& entries() const { return entries_; }  // the oldest first
  // How much two runs may differ by chance. Either may be under way, or from elsewhere.
  Noise noise_between(const Report& one, const Report& other) const;

 signals:
  void changed();

 private:
  void follow_runner();
  QString version_of(const Report& report) const;
  QString file() const;
  void load();
  void save() const;

  const Design& design_;
  const Runner& runner_;
  std::vector<Entry> entries_;
  std::string last_text_;               // of the last entry's pipeline, without secrets
  std::optional<std::string> running_;  // the same, of the run under way
};

// "batch_size of batches: 32 → 64", and so on.
QStringList changes_between(const Document& before, const Document& after);

}  // namespace headrace::ui
