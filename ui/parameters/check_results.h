#pragma once

#include <QString>
#include <vector>

#include "core/data/signature.h"
#include "core/error.h"

class QLabel;

// What the check found about one node, as the inspector's pages show it.
namespace headrace::ui {

class Checker;
class Design;

std::vector<Problem> problems_of(const Checker& checker, const std::string& id);
// Null hides the label.
void show_problem(QLabel& label, const Problem* problem);

// A line for each field, under the heading.
QString fields_text(const QString& heading, const Signature& signature);
// Describes the fields that the node takes from each input, and those that it gives.
QString signatures_text(const Design& design, const Checker& checker, const std::string& id);

}  // namespace headrace::ui
