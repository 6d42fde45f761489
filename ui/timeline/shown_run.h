#pragma once

#include <QColor>
#include <QObject>
#include <memory>

#include "pipeline/descriptor.h"
#include "profile/report.h"

namespace headrace {
class Profile;
}

namespace headrace::ui {

class Design;
class Runner;

// A runner's run as the views draw it. Its nodes keep the colours that they had when it began, and have
// colours even if the design lacks them.
class ShownRun : public QObject {
  Q_OBJECT

 public:
  ShownRun(const Design& design, const Runner& runner);

  const Profile* profile() const { return profile_.get(); }  // null when there is no run
  const std::shared_ptr<const Profile>& shared_profile() const { return profile_; }
  const Report& report() const;
  bool live() const;
  bool current() const;
  bool is_bottleneck(int node) const;  // of the design as it stands

  QString name(int node) const;
  QColor colour(int node) const;
  int node_named(const std::string& id) const;  // or -1
  // `other` shows the same profile.
  void take_colours_from(const ShownRun& other) { shades_ = other.shades_; }

 signals:
  void replaced();  // by another run, or by none; `updated` follows
  void updated();

 private:
  struct Shade {
    NodeFamily family = NodeFamily::Output;
    int index = 0;
  };

  void follow_runner();
  void choose_colours();

  const Design& design_;
  const Runner& runner_;
  std::shared_ptr<const Profile> profile_;
  std::vector<Shade> shades_;  // not colours, which change with the theme
};

}  // namespace headrace::ui
