#include <ctime>
#include <set>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "cache/cache_file.h"
#include "core/text.h"
#include "nodes/buffer/cache_streams.h"
#include "nodes/catalogue.h"
#include "pipeline/node_reader.h"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;
using State = cache::Entry::State;

// The folder itself, or those that a pipeline file's caches name. The pipeline's data is not looked at.
std::set<fs::path> folders_named(const Arguments& arguments) {
  if (fs::is_directory(arguments.file)) return {arguments.file};
  const WorkScope offline({.files = network_guard(false)});
  const Document document = Document::load(arguments.file);
  std::vector<Problem> problems;
  std::set<fs::path> folders;
  for (const NodeDraft& node :
       read_nodes(document, builtin_catalogue(), arguments.check.overrides, problems)) {
    if (node.descriptor == nullptr || node.descriptor->role() != NodeRole::Cache || !node.parameters)
      continue;
    if (node.parameters->need_item())
      log_line(node.id + ": warning: its folder depends on the item, so name that folder itself.");
    if (node.parameters->has("path") && fs::exists(cache_folder(*node.parameters)))
      folders.insert(cache_folder(*node.parameters));
  }
  for (const Problem& problem : problems) {
    if (!needs_network(problem)) throw Error(document.describe(problem));
  }
  return folders;
}

std::string time_of(const FileStatus& status) {
  const std::time_t seconds = std::strtoll(status.version.c_str(), nullptr, 10);
  std::tm parts{};
  std::string text(32, '\0');
  text.resize(std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", localtime_r(&seconds, &parts)));
  return text;
}

std::vector<std::string> row_for(const cache::Entry& entry) {
  std::string what = entry.state == State::BeingWritten ? "(being written)" : "(abandoned)";
  std::string elements;
  try {
    if (entry.state == State::Complete) {
      const cache::CacheFile file(entry.path, entry.key);
      what = file.description();
      elements = format_count(file.size());
    }
  } catch (const Error& error) {
    what = fmt::format("(damaged: {})", error.what());
  }
  return {printable(entry.path.string()), printable(what), time_of(entry.status), elements,
          format_bytes(entry.status.size)};
}

}  // namespace

ExitStatus cache_command(const Arguments& arguments, bool clear) {
  std::set<fs::path> folders;
  try {
    folders = folders_named(arguments);
  } catch (const Error& error) {
    log_line(fmt::format("headrace: {} Name a cache's folder, or a pipeline file.", error.what()));
    return kInvalid;
  }
  std::vector<std::vector<std::string>> rows{{"file", "of", "written", "elements", "size"}};
  int64_t count = 0;
  int64_t bytes = 0;
  for (const fs::path& folder : folders) {
    for (const cache::Entry& entry : cache::entries_in(folder)) {
      if (!clear) {
        rows.push_back(row_for(entry));
      } else if (!cache::remove_entry(entry)) {
        log_line(fmt::format("headrace: left {}, which a run is writing.", entry.path.string()));
        continue;
      }
      ++count;
      bytes += entry.status.size;
    }
  }
  if (rows.size() > 1) write_output(format_table(rows, 3));
  write_output(
      fmt::format("{}{}, {}\n", clear ? "Removed " : "", count_of(count, "cache"), format_bytes(bytes)));
  return kDone;
}

}  // namespace headrace::cli
