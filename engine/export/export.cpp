#include "export/export.h"

#include <algorithm>

#include "core/text.h"
#include "export/job.h"
#include "export/python_text.h"
#include "io/location.h"
#include "pipeline/storing/secrets.h"
#include "runtime/scheduling/control.h"

namespace headrace {
namespace {

void review_problems(ExportJob& job, ExportKind kind) {
  for (const Problem& problem : job.pipeline.problems) {
    if (needs_python(problem)) continue;
    // A bundle is for another machine, which may be the only one with the data.
    const bool stops = problem.kind == ProblemKind::Design ||
                       (problem.kind == ProblemKind::Data && kind != ExportKind::Bundle);
    if (stops) throw Error(problem);
    job.note(problem.node, problem.message);
  }
  if (job.pipeline.output.empty()) fail("several nodes have no reader. Choose one with `output` or --node.");
}

// Spells a path so that a shell takes it for neither an option nor a program on the PATH.
std::string as_argument(const std::filesystem::path& path) {
  return shell_quoted(path.string().starts_with('-') || !path.has_parent_path() ? ("." / path).string()
                                                                                : path.string());
}

}  // namespace

void ExportJob::note(std::string node, std::string text, bool untranslated) {
  const auto same = [&](const ExportNote& each) { return each.node == node && each.text == text; };
  if (std::none_of(notes.begin(), notes.end(), same))
    notes.push_back({std::move(node), std::move(text), untranslated});
}

const NodeSetup* ExportJob::last_stage() const {
  const NodeSetup* last = pipeline.find(pipeline.output)->setup.get();
  if (last == nullptr) return nullptr;
  return &(last->descriptor->is_consumer() ? last->inputs.front() : last)->effective();
}

int64_t ExportJob::epochs() const {
  const NodeSetup* last = pipeline.find(pipeline.output)->setup.get();
  return last != nullptr && last->descriptor->is_consumer() ? last->parameters.integer("epochs") : 1;
}

std::vector<std::pair<std::string, std::string>> ExportJob::python_nodes() const {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string& id : document.node_ids()) {
    if (const Value* callable = document.parameter(id, "callable")) found.emplace_back(id, callable->text);
  }
  return found;
}

std::string ExportJob::title() const {
  return document.path().empty() ? "an unsaved pipeline" : document.path().filename().string();
}

void note_credentials(ExportJob& job, const ExportFile& file) {
  int number = 0;
  for (const std::string_view line : lines_of(file.contents)) {
    ++number;
    const bool in_url = line.find("://") != std::string_view::npos && without_credentials(line) != line;
    if (!in_url && !assigns_a_secret(line)) continue;
    job.note("", fmt::format("line {} of {} may hold a password, a key or a signed URL. Look at the file "
                             "before you share it.",
                             number, file.path.string()));
    return;
  }
}

Exported export_pipeline(const Document& document, const Catalogue& catalogue, const CheckOptions& options,
                         ExportKind kind, const std::filesystem::path& output, const std::stop_token& stop) {
  if (output.empty()) fail("the export needs a place to go. Name a file, or a folder for a bundle.");
  ExportJob job{document, catalogue, options, output, stop};
  job.options.explaining = true;
  job.options.eager = false;
  job.pipeline = check_document(document, catalogue, job.options, stop);
  review_problems(job, kind);

  StopControl control(stop);
  const WorkScope scope({&control});
  try {
    std::vector<ExportFile> files = kind == ExportKind::Bundle ? bundle_files(job)
                                    : kind == ExportKind::Torch
                                        ? torch_files(job)
                                        : std::vector<ExportFile>{{output, tf_data_module(job)}};
    for (const ExportFile& file : files) note_credentials(job, file);
    throw_if_cancelled();
    const bool is_bundle = kind == ExportKind::Bundle;
    return {.files = is_bundle ? write_bundle(job, std::move(files)) : write_scripts(job, files),
            .command = is_bundle ? as_argument(output / "run.sh") : "python3 " + as_argument(output),
            .notes = std::move(job.notes)};
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Problem{.message = fmt::format("cannot export to {}: {}: {}.", output.string(),
                                               error.path1().string(), error.code().message()),
                        .kind = ProblemKind::Data});
  }
}

}  // namespace headrace
