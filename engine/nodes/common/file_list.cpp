#include "nodes/common/file_list.h"

#include <algorithm>

#include "core/error.h"
#include "core/work.h"
#include "io/file.h"
#include "io/location.h"

namespace headrace {
namespace {

constexpr size_t kLargestPage = 1 << 20;

}  // namespace

FileList::FileList(const std::filesystem::path& directory) : prefix_((directory / "").string()) {}

void FileList::add(std::string_view name) {
  const std::string_view prefix = name.starts_with('/') || is_remote(name) ? std::string_view() : prefix_;
  const size_t size = prefix.size() + name.size();
  if (size > UINT16_MAX) fail("a path is too long: the limit is {} bytes.", UINT16_MAX);
  if (pages_.empty() || page_used_ + size > pages_.back()->size()) {
    pages_.push_back(std::make_shared<Buffer>(std::clamp(page_used_ * 4, size, kLargestPage)));
    pages_.back()->pin_to(current_work().memory);
    pages_.back()->loader = read_file;
    page_used_ = 0;
  }
  char* out = reinterpret_cast<char*>(pages_.back()->data()) + page_used_;
  name.copy(out + prefix.copy(out, prefix.size()), name.size());
  entries_.push_back({static_cast<uint32_t>(pages_.size() - 1), static_cast<uint32_t>(page_used_),
                      static_cast<uint16_t>(size), static_cast<uint16_t>(name.size())});
  page_used_ += size;
  if (entries_.size() % 1024 == 0)
    charge_.set(entries_.size() * sizeof(Entry) + listed_.size() * sizeof(PackedStatus));
  if (!prefix.empty() || !is_remote(name)) return;
  if (const auto status = listed_status(name)) {
    listed_.resize(entries_.size());
    listed_.back() = PackedStatus(*status);
  } else {
    ++unlisted_;
  }
}

std::optional<FileStatus> FileList::listed(int64_t file) const {
  if (file >= std::ssize(listed_) || listed_[file].size < 0) return std::nullopt;
  return listed_[file].unpacked();
}

std::string_view FileList::path(int64_t file) const {
  const Entry& entry = entries_[file];
  return {reinterpret_cast<const char*>(pages_[entry.page]->data()) + entry.begin, entry.path_size};
}

BytesView FileList::field(int64_t file) const {
  const Entry& entry = entries_[file];
  return {*pages_[entry.page], path(file).substr(entry.path_size - entry.name_size)};
}

BytesView FileList::contents(int64_t file) const {
  return BytesView::deferred(*pages_[entries_[file].page], path(file));
}

std::shared_ptr<const FileList> source_files(const NodeSetup& node) {
  // A node that lists for itself has left its FileList here while it was checked.
  return node.state->get_shared<FileList>([&] {
    auto named = std::make_shared<FileList>(node.parameters.directory());
    for (const ParameterSpec& spec : node.descriptor->parameters) {
      if (spec.type != ParameterType::Files || !node.parameters.has(spec.name)) continue;
      node.parameters.for_each_file(spec.name, [&](const std::string& name) { named->add(name); });
    }
    return named;
  });
}

void remember_remote_files(const NodeSetup& node, const std::vector<NamedFile>& files) {
  if (files.empty() || !is_remote(files.front().path)) return;
  node.state->get_shared<FileList>([&] {
    auto named = std::make_shared<FileList>(node.parameters.directory());
    for (const NamedFile& file : files) named->add(file.name);
    return named;
  });
}

void for_each_source_file(
    const NodeSetup& node, Unlisted unlisted,
    const std::function<void(std::string_view name, const std::optional<FileStatus>& status)>& visit) {
  const auto files = source_files(node);
  const bool asks = unlisted == Unlisted::AskAfterAll || files->unlisted() <= kMostFilesAsked;
  constexpr int64_t kAtOnce = 1024;
  for (int64_t first = 0; first < files->size(); first += kAtOnce) {
    throw_if_cancelled();
    std::vector<std::optional<FileStatus>> statuses;
    std::vector<std::string> paths;
    std::vector<size_t> places;
    for (int64_t file = first; file < std::min(first + kAtOnce, files->size()); ++file) {
      if (statuses.emplace_back(files->listed(file))) continue;
      std::string path = files->name(file);
      if (!asks && is_remote(path)) continue;
      paths.push_back(std::move(path));
      places.push_back(statuses.size() - 1);
    }
    auto place = places.begin();
    for (FileStatus& status : file_statuses(paths)) statuses[*place++] = std::move(status);
    int64_t file = first;
    for (const std::optional<FileStatus>& status : statuses) {
      const BytesView name = files->field(file++);
      visit(name.view(), status);
    }
  }
}

void confirm_remote_files(const NodeSetup& node) {
  for (const ParameterSpec& spec : node.descriptor->parameters) {
    if (spec.type != ParameterType::Files || !node.parameters.has(spec.name)) continue;
    const std::vector<std::string> patterns = node.parameters.texts(spec.name);
    if (std::none_of(patterns.begin(), patterns.end(), is_remote)) continue;
    about_parameter(spec.name, ProblemKind::Data, [&] {
      for_each_source_file(node, Unlisted::AskAfterAll, [](std::string_view name, const auto& status) {
        if (status && status->size < 0) fail("the file {} does not exist.", name);
      });
    });
  }
}

}  // namespace headrace
