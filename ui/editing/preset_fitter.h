#pragma once

#include <QTimer>
#include <set>

#include "pipeline/document.h"

namespace headrace::ui {

class Checker;
class Design;

// Once the check knows what a fresh node reads, rewrites what the designer itself put into that node to suit
// it: a ready-made map's field names, a reader's ${item.path}, and the type of a "Sharded files" reader. That
// becomes part of the edit that caused it. Whatever the user has written is left alone.
class Fitter : public QObject {
 public:
  Fitter(Design& design, const Checker& checker);

 private:
  void fit();
  void fit_function(Document& document, const std::string& id);
  void fit_reader(Document& document, const std::string& id, const std::string& items) const;

  Design& design_;
  const Checker& checker_;
  QTimer later_;
  std::set<std::string> own_functions_;
};

}  // namespace headrace::ui
