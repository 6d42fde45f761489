#include "plan/data_summary.h"

#include "core/random.h"
#include "core/text.h"
#include "nodes/common/file_list.h"

namespace headrace {
namespace {

uint64_t hash_of(std::string_view name) { return RandomKey().derive(name).bits(); }

void add(Tally& tally, int64_t index, uint64_t hash) {
  tally.sum += hash;
  tally.weighted_sum += hash * static_cast<uint64_t>(index);
}

DataSummary summarise_files(const NodeSetup& node, Unlisted unlisted) {
  DataSummary summary{node.id};
  for_each_source_file(node, unlisted, [&](std::string_view name, const auto& status) {
    const int64_t file = summary.files++;
    add(summary.names, file, hash_of(name));
    if (!status) {
      ++summary.unasked;
      return;
    }
    add(summary.sizes, file, RandomKey(file).derive(status->size).bits());
    // A local file's ctime, which follows the space, is left out: a job often resumes on a faithful copy of
    // its data.
    const std::string modified = status->version.substr(0, status->version.find(' '));
    add(summary.times, file, RandomKey(file).derive(modified).bits());
  });
  return summary;
}

// The file whose hash accounts for the whole difference between the tallies; empty if there is none.
template <typename Explains>
std::string find_file(const NodeSetup& node, Explains explains) {
  const auto files = source_files(node);
  for (int64_t file = 0; file < files->size(); ++file) {
    const BytesView name = files->field(file);
    if (explains(static_cast<uint64_t>(file), name.view())) return std::string(name.view());
  }
  return {};
}

std::string changed_file(const NodeSetup& node, const Tally& before, const Tally& now) {
  return find_file(node, [&](uint64_t index, std::string_view /*name*/) {
    return (now.sum - before.sum) * index == now.weighted_sum - before.weighted_sum;
  });
}

std::string describe_file(std::string_view name, bool is_size) {
  if (is_size) return fmt::format("the size of {} has changed.", name);
  return fmt::format(
      "the modification time of {} has changed. If the data was only copied, add --ignore-file-times.", name);
}

std::string describe_change(const NodeSetup& node, const std::vector<OpenedFile>& opened, FileTimes times) {
  std::map<uint64_t, const FileStatus*> by_hash;
  for (const OpenedFile& file : opened) by_hash[file.path_hash] = &file.status;
  const auto files = source_files(node);
  std::vector<std::string> paths;
  for (int64_t file = 0; file < files->size(); ++file) {
    if (std::string path = files->name(file); !files->listed(file) && by_hash.contains(hash_of_path(path)))
      paths.push_back(std::move(path));
  }
  auto path = paths.begin();
  for (const FileStatus& now : file_statuses(paths)) {
    const FileStatus& before = *by_hash.at(hash_of_path(*path));
    if (before.size != now.size || (before.version != now.version && times == FileTimes::Compare))
      return describe_file(*path, before.size != now.size);
    ++path;
  }
  return {};
}

std::string describe_change(const NodeSetup& node, const DataSummary& before, DataSummary now,
                            FileTimes times) {
  const auto or_several = [](const std::string& name) {
    return name.empty() ? "several of its files" : name;
  };
  if (before.files != now.files) {
    const std::string added = find_file(node, [&](uint64_t /*index*/, std::string_view name) {
      return hash_of(name) == now.names.sum - before.names.sum;
    });
    return fmt::format("it had {}, and now has {}{}.", count_of(before.files, "file"),
                       format_count(now.files), added.empty() ? "" : ": " + added + " is new");
  }
  if (before.names != now.names) return "its files have other names, or another order.";
  if (before.unasked == 0 && now.unasked > 0) now = summarise_files(node, Unlisted::AskAfterAll);
  if (before.unasked != now.unasked) return {};
  if (before.sizes != now.sizes)
    return describe_file(or_several(changed_file(node, before.sizes, now.sizes)), true);
  if (before.times == now.times || times == FileTimes::Ignore) return {};
  return describe_file(or_several(changed_file(node, before.times, now.times)), false);
}

}  // namespace

DataSummary summarise_data(const NodeSetup& node) { return summarise_files(node, Unlisted::AskIfFew); }

std::string change_of_data(const NodeSetup& node, const DataSummary& before, const DataSummary& now,
                           const std::vector<OpenedFile>& opened, FileTimes times) {
  const std::string change = describe_change(node, before, now, times);
  return change.empty() && now.unasked > 0 ? describe_change(node, opened, times) : change;
}

}  // namespace headrace
