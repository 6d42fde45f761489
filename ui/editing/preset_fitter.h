#pragma once

#include <QTimer>
#include <set>

#include "pipeline/document/document.h"

namespace headrace::ui {

class Checker;
class Design;

// Adapts what the designer filled in for a new node, once the check knows the node's input: a preset map's
// field names, a reader's ${item.path}, and the type of a "Sharded files" reader. The change joins the undo
// step that caused it. Anything that the user wrote is left alone.
class PresetFitter : public QObject {
 public:
  PresetFitter(Design& design, const Checker& checker);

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
