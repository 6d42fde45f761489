#include <unistd.h>

#include <thread>

#include "app/cli/checkpointing.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "app/cli/npz_folder.h"
#include "core/data/digest.h"
#include "core/json_writer.h"
#include "core/process_memory.h"
#include "core/text.h"
#include "io/descriptor.h"
#include "io/file.h"
#include "io/location.h"
#include "nodes/catalogue.h"
#include "recording/broadcast.h"
#include "runtime/scheduling/control.h"

namespace headrace::cli {

namespace fs = std::filesystem;

constexpr size_t kSpansInATrace = 1'000'000;

RunOutcome showing_progress(const Profile& profile, const std::function<RunOutcome()>& execute) {
  const std::jthread progress = showing_status([&] {
    const Report report = profile.report();
    return report.epoch > 0 ? format_progress(report) : "";
  });
  return execute();
}

// This is checked before the run, so that an hour's work is not lost to a wrong path.
void check_writable(const std::string& path, const std::string& pipeline_file) {
  if (path.empty() || path == "-") return;
  std::error_code ignored;
  if (fs::equivalent(path, pipeline_file, ignored)) fail("cannot write {}: it is the pipeline file.", path);
  if (fs::is_directory(path, ignored)) fail("cannot write {}: it is a folder.", path);
  const fs::path target = fs::exists(path, ignored) ? fs::path(path) : fs::path(path).parent_path() / ".";
  if (access(target.c_str(), W_OK) != 0) fail_with_errno("write", path);
}

void write_to(const std::string& path, const std::string& text) {
  if (path == "-") return write_output(text);
  write_file_atomically(path, text);
}

ExitStatus conclude(const LoadedFile& file, const Report& report, const RunOutcome& outcome) {
  const int64_t skipped = report.skipped_count();
  for (const std::string& line : file.describe_skipped(report)) log_line(line);
  if (skipped > std::ssize(report.skipped))
    log_line(fmt::format("{} skipped in all.", count_of(skipped, "element")));

  if (outcome.status == RunOutcome::Status::Done) return kDone;
  const bool failed = outcome.status == RunOutcome::Status::Failed;
  log_line(failed ? file.describe(outcome.problem) : "Interrupted.");
  return failed ? kFailed : kInterrupted;
}

namespace {

void print_digests(const Chunk& chunk) {
  std::string lines;
  for (int64_t element = 0; element < chunk.size; ++element) lines += digest(chunk, element) + '\n';
  write_output(lines);
}

void print_origins(const Chunk& chunk) {
  JsonWriter json(JsonWriter::Style::Readable);
  for (int64_t element = 0; element < chunk.size; ++element) {
    std::vector<std::string> names = chunk.origins.samples(element);
    for (std::string& name : names) name = without_credentials(name);
    json.object_of("origins", names);
    json.end_line();
  }
  write_output(json.text);
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const std::stop_token& stop) {
  watch_process_memory();
  LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  check_writable(arguments.report, arguments.file);
  check_writable(arguments.trace, arguments.file);
  check_writable(arguments.checkpoint, arguments.file);
  Checkpointing checkpointing(arguments, file.pipeline, stop);
  if (checkpointing.status() != kDone) return checkpointing.status();
  std::optional<NpzFolder> folder;
  Run::Sink sink;
  if (!arguments.save.empty()) {
    folder.emplace(arguments.save, checkpointing.elements_before() + arguments.run.first_step);
    sink = [&](const Chunk& chunk) { folder->save(chunk); };
  }

  RunOptions options = checkpointing.run_options();
  PipelineCopy copy;
  if (!arguments.trace.empty() || arguments.watch) {
    options.detail = {.flow = true, .spans = arguments.trace.empty() ? 0 : kSpansInATrace};
    copy = copy_of(file.document, builtin_catalogue(), arguments.check);
  }
  Run run(std::move(file.pipeline), options);
  const auto profile = run.profile();
  std::optional<Broadcast> broadcast;
  if (arguments.watch) {
    broadcast.emplace(copy).show(profile);
    log_line("To watch it: headrace-designer --watch. Its socket is " + broadcast->socket_path());
  }
  const RunOutcome outcome = showing_progress(*profile, [&] { return run.execute(sink, stop); });

  checkpointing.save(run);

  const Report report = profile->report();
  if (outcome.status != RunOutcome::Status::Failed) {
    std::string summary = format_summary(report);
    if (arguments.report == "-" || arguments.trace == "-") {
      summary.pop_back();
      log_line(summary);
    } else {
      write_output(summary);
    }
  }
  const ExitStatus status = conclude(file, report, outcome);
  if (folder && folder->has_leftovers())
    log_line(fmt::format("warning: {} also holds later files from an earlier run.", arguments.save));
  if (!arguments.report.empty()) write_to(arguments.report, to_json(report));
  if (!arguments.trace.empty()) write_to(arguments.trace, to_trace_json(*profile, copy));
  return status;
}

ExitStatus print_command(const Arguments& arguments, const std::stop_token& stop) {
  LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  check_writable(arguments.checkpoint, arguments.file);
  Checkpointing checkpointing(arguments, file.pipeline, stop);
  if (checkpointing.status() != kDone) return checkpointing.status();
  Run run(std::move(file.pipeline), checkpointing.run_options());
  const auto print = [&](const Chunk& chunk) {
    const int64_t before = lines_written();
    try {
      (arguments.digest              ? print_digests
       : arguments.run.names_samples ? print_origins
                                     : print_elements)(chunk);
    } catch (const Cancelled&) {
      throw PartlyDelivered(lines_written() - before);
    }
  };
  const RunOutcome outcome = run.execute(print, stop);
  checkpointing.save(run);
  return conclude(file, run.profile()->report(), outcome);
}

}  // namespace headrace::cli
