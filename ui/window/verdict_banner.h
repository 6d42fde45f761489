#pragma once

#include "ui/window/banner.h"

class QAction;
class QMenu;

namespace headrace::ui {

class AdvisorJob;
class Checker;
class Design;
class Runner;

// Shows the most important message: why the pipeline cannot run, or what limits it and what would help.
class VerdictBanner : public Banner {
  Q_OBJECT

 public:
  VerdictBanner(Design& design, const Checker& checker, const Runner& runner, const AdvisorJob& advisor);

  // The actions of its buttons, for a menu. Each is enabled while its button shows.
  QList<QAction*> button_actions() const;

 signals:
  void fix_wanted();
  void fix_chosen(size_t fix);
  void comparison_wanted();

 private:
  struct Offer {
    QAction* action = nullptr;
    QPushButton* button = nullptr;
  };

  Offer add_offer(const QString& text, const std::function<void()>& act);
  void refresh();
  // These return the buttons that go with what they show.
  std::vector<const Offer*> show_status();
  std::vector<const Offer*> show_verdict();
  void show_readiness();
  size_t recommended_fix() const;
  void list_fixes(QMenu& menu);

  const Design& design_;
  const Checker& checker_;
  const Runner& runner_;
  const AdvisorJob& advisor_;
  Offer allow_network_, allow_python_, compare_, find_fix_, all_fixes_, apply_;
};

}  // namespace headrace::ui
