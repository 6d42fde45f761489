#include "ui/parameters/check_results.h"

#include <QStringList>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/jobs/checker.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {

std::vector<Problem> problems_of(const Checker& checker, const std::string& id) {
  std::vector<Problem> problems = checker.problems();
  std::erase_if(problems, [&id](const Problem& problem) { return problem.node != id; });
  return problems;
}

void show_problem(QLabel& label, const Problem* problem) {
  show_note(label, problem ? message_of(*problem) : QString(),
            problem && problem->kind == ProblemKind::Warning ? "warning" : "error");
}

QString fields_text(const QString& heading, const Signature& signature) {
  constexpr int64_t kMaxFields = 100;
  QStringList lines{heading};
  for (int64_t i = 0; i < std::min(std::ssize(signature), kMaxFields); ++i)
    lines << qstring("  " + signature[i].name + ": " + to_string(signature[i].type));
  if (std::ssize(signature) > kMaxFields)
    lines << qstring("  and " + format_count(std::ssize(signature) - kMaxFields) + " more");
  return lines.join('\n');
}

QString signatures_text(const Design& design, const Checker& checker, const std::string& id) {
  QStringList parts;
  const auto add = [&](const QString& heading, const NodeFacts* facts) {
    if (!facts || !facts->signature) return;
    parts << fields_text(heading + (facts->count ? " (" + count_text(*facts->count) + ")" : ""),
                         *facts->signature);
  };
  for (const Wire& wire : wires_of(design.document(), design.catalogue())) {
    if (wire.to == id) add("from " + qstring(wire.from), checker.facts_of(wire.from));
  }
  add("gives", checker.facts_of(id));
  return parts.join('\n');
}

}  // namespace headrace::ui
