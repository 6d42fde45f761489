#include "advisor/advisor.h"
#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "core/text.h"
#include "nodes/catalogue.h"
#include "pipeline/edits.h"

namespace headrace::cli {
namespace {

std::string describe(const Fix& fix, size_t number) {
  std::string text =
      fmt::format("{:>3}. {}\n     {:.2f}× as fast: {}, with {} of memory.\n", number, fix.summary,
                  fix.speedup, format_seconds(fix.seconds), format_bytes(fix.peak_bytes));
  if (!fix.assumes.empty()) text += fmt::format("     Not measured: this assumes {}.\n", fix.assumes);
  if (!fix.keeps_elements()) text += fmt::format("     Changes the elements: {}.\n", fix.changes);
  return text;
}

std::string as_text(const Advice& advice, const Arguments& arguments) {
  std::string text = fmt::format("{}\nAs it is, {} about {}, with {} of memory.\n", advice.verdict,
                                 advice.endless ? "a hundred passes take" : "the run takes",
                                 format_seconds(advice.seconds), format_bytes(advice.peak_bytes));
  for (const std::string& note : advice.notes) text += note + '\n';
  if (!advice.shards.empty()) text += advice.shards + '\n';
  if (advice.fixes.empty()) return text + "\nThere is no edit to suggest.\n";

  text += "\nFixes, each on top of those before it:\n";
  for (size_t index = 0; index < advice.fixes.size(); ++index)
    text += describe(advice.fixes[index], index + 1);
  text += '\n';
  if (advice.last_fix(false) != nullptr)
    text += fmt::format("With the same elements: {:.2f}× as fast. Then: {}\n",
                        advice.predicted_speedup(false), advice.outlook);
  const bool some_change = !advice.fixes.back().keeps_elements();
  if (some_change) {
    text += fmt::format("With other elements: {:.2f}× as fast.{}\n", advice.predicted_speedup(true),
                        arguments.allow_changes ? "" : " Those fixes are applied only with --allow-changes.");
  }
  if (arguments.apply.empty()) text += "To save the edited pipeline, add --apply OUT.yaml.\n";
  return text;
}

// A function computes its paths as it runs, so they cannot be rewritten when the file moves.
void warn_of_paths_in_functions(const Document& original, const Document& moved) {
  std::error_code unknown;
  if (std::filesystem::equivalent(original.directory() / ".", moved.directory() / ".", unknown)) return;
  for (const std::string& id : moved.node_ids()) {
    const Value* function = moved.parameter(id, "fn");
    if (function == nullptr || function->text.find("read_file") == std::string::npos) continue;
    log_line(
        fmt::format("warning: {} calls read_file, whose relative paths now start from the folder of {}. "
                    "Correct any that the function spells out, or save beside {}.",
                    id, moved.path().string(), original.path().string()));
  }
}

void save_edited(const LoadedFile& file, const Advice& advice, const Arguments& arguments) {
  const Fix* last = advice.last_fix(arguments.allow_changes);
  Document edited = last != nullptr ? last->document : file.document;
  move_document(edited, builtin_catalogue(), arguments.apply);
  edited.save();
  log_line(fmt::format(
      "Wrote {}, with {}.", arguments.apply,
      last != nullptr ? count_of(last - advice.fixes.data() + 1, "fix", "fixes") : "nothing changed"));
  warn_of_paths_in_functions(file.document, edited);
}

}  // namespace

ExitStatus advise_command(const Arguments& arguments, const std::stop_token& stop) {
  const LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  if (!arguments.checkpoint.empty() || !arguments.resume.empty())
    log_line("warning: advise measures from the start, and neither reads nor writes a checkpoint.");
  AdviceOptions options{.run = arguments.run};
  options.seconds = arguments.advice_seconds.value_or(options.seconds);
  Advice advice;
  show_status("Measuring...");
  try {
    advice = advise(file.document, builtin_catalogue(), file.pipeline, options, stop);
  } catch (const Error& error) {
    show_status("");
    log_line(file.describe(error.problem));
    return status_for(error.problem);
  }
  show_status("");
  write_output(arguments.format == Format::Json ? to_json(advice, arguments.allow_changes)
                                                : printable(as_text(advice, arguments)));
  if (!arguments.apply.empty()) save_edited(file, advice, arguments);
  return kDone;
}

}  // namespace headrace::cli
