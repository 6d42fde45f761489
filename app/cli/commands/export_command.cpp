#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "core/text.h"
#include "export/export.h"
#include "nodes/catalogue.h"

namespace headrace::cli {

ExitStatus export_command(const Arguments& arguments, const std::string& kind, const std::string& output,
                          const std::stop_token& stop) {
  const LoadedFile file(arguments.file, arguments.check);  // the export does its own check
  file.log_problems();
  if (file.worst_error() != nullptr) return kInvalid;
  Exported exported;
  try {
    exported = export_pipeline(file.document, builtin_catalogue(), file.options(),
                               kind == "bundle"  ? ExportKind::Bundle
                               : kind == "torch" ? ExportKind::Torch
                                                 : ExportKind::TfData,
                               output, stop);
  } catch (const Error& error) {
    const Problem& problem = error.problem;
    const bool in_pipeline = problem.kind == ProblemKind::Design || !problem.node.empty();
    log_line(in_pipeline ? file.describe(problem) : "headrace: " + problem.message);
    return status_for(problem);
  }
  for (const ExportNote& note : exported.notes) {
    log_line(fmt::format("{}: {}{}{}", note.untranslated ? "not translated" : "note", note.node,
                         note.node.empty() ? "" : ": ", note.text));
  }
  const std::string written =
      exported.files.size() == 1 ? output : count_of(std::ssize(exported.files), "file");
  write_output(printable(fmt::format("Wrote {}. To run it: {}\n", written, exported.command)));
  return kDone;
}

}  // namespace headrace::cli
