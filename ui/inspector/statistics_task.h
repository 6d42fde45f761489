#pragma once

#include <QPushButton>
#include <string>

#include "pipeline/document/document.h"

// `headrace stats` without leaving the window, for a variable written `{file: path}`.
namespace headrace::ui {

class Checker;
class Design;

// The input of the first node that uses the variable; empty if there is none.
std::string node_described_by(const Document& document, const std::string& variable);

// Reads all of the node's elements on another thread, with a progress window, and writes the variable's file.
// It replaces no file but one of statistics.
void compute_statistics(Design& design, const std::string& node, const std::string& variable,
                        QWidget* window);
// Like compute_statistics(), but for a new variable, which is added only once its file is written.
void add_statistics(Design& design, const std::string& node, QWidget* window);

// A button that computes statistics. It shows while the file of a variable is missing; with `user`, only for
// a variable that this node uses.
class StatisticsOffer : public QPushButton {
 public:
  StatisticsOffer(Design& design, const Checker& checker, std::string user = {});

 private:
  void follow_check(const Design& design, const Checker& checker);

  std::string user_;
  std::string node_;
  std::string variable_;
};

}  // namespace headrace::ui
