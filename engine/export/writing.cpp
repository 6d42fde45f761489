// Putting an export on disk without losing anything that was there.
#include <xxhash.h>

#include "export/job.h"
#include "export/python_text.h"
#include "io/file.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifest = ".headrace-bundle";

std::string checksum(std::string_view contents) {
  return fmt::format("{:016x}", XXH3_64bits(contents.data(), contents.size()));
}

std::string stamp(std::string_view contents) {
  return fmt::format("\n# Exported by Headrace; unedited, the lines above have the checksum {}.\n",
                     checksum(contents));
}

bool is_stamped(std::string_view contents) {
  const size_t size = stamp("").size();
  return contents.size() >= size && contents.ends_with(stamp(contents.substr(0, contents.size() - size)));
}

[[noreturn]] void refuse(std::string message) {
  throw Error(Problem{.message = std::move(message), .kind = ProblemKind::Data});
}

void require_replaceable(const ExportJob& job, const fs::path& path) {
  std::error_code absent;
  if (fs::equivalent(path, job.document.path(), absent))
    refuse(fmt::format("{} is the pipeline itself. Export to another place.", path.string()));
  if (fs::is_directory(path)) refuse(fmt::format("{} is a folder. Name a file.", path.string()));
}

void keep_a_copy(ExportJob& job, const fs::path& path, std::string_view contents) {
  fs::path copy = path.string() + ".old";
  for (int number = 2; fs::exists(fs::symlink_status(copy)); ++number)
    copy = fmt::format("{}.old{}", path.string(), number);
  write_file_atomically(copy, contents);
  fs::permissions(copy, fs::status(path).permissions());
  job.note("", fmt::format("{} was there already, and is kept as {}.", path.string(), copy.string()));
}

template <typename IsOurs>
void replace(ExportJob& job, const fs::path& path, const ExportFile& file, IsOurs is_ours) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  try {
    if (fs::is_regular_file(path) && !fs::is_empty(path)) {
      const Bytes before = read_file(path.string());
      if (before.view() != file.contents && !is_ours(before.view())) keep_a_copy(job, path, before.view());
    }
    write_file_atomically(path, file.contents);
  } catch (const Error& error) {
    refuse(error.what());
  }
  if (file.executable)
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
}

}  // namespace

std::vector<fs::path> write_scripts(ExportJob& job, const std::vector<ExportFile>& files) {
  for (const ExportFile& file : files) require_replaceable(job, file.path);
  std::vector<fs::path> written;
  for (const ExportFile& file : files) {
    replace(job, file.path, {.contents = file.contents + stamp(file.contents)}, is_stamped);
    written.push_back(file.path);
  }
  return written;
}

std::vector<fs::path> write_bundle(ExportJob& job, std::vector<ExportFile> files) {
  const fs::path folder = job.output.has_filename() ? job.output : job.output.parent_path();
  const bool is_new = !fs::exists(fs::symlink_status(folder));
  if (!is_new && !fs::is_directory(folder))
    refuse(fmt::format("{} is a file, and a bundle is a folder. Choose another name.", folder.string()));

  std::vector<fs::path> written;
  std::string manifest = "headrace bundle 1\n";
  const auto entry = [](const fs::path& path, std::string_view contents) {
    return fmt::format("{} {}\n", checksum(contents), python_string(path.string()));
  };
  for (const ExportFile& file : files) {
    written.push_back(folder / file.path);
    require_replaceable(job, written.back());
    manifest += entry(file.path, file.contents);
  }
  files.push_back({kManifest, manifest});
  const Bytes earlier = fs::exists(folder / kManifest) ? read_file((folder / kManifest).string()) : Bytes();

  // A new folder appears complete or not at all.
  const fs::path draft = is_new ? draft_beside(folder) : folder;
  try {
    for (const ExportFile& file : files) {
      replace(job, draft / file.path, file, [&](std::string_view before) {
        return file.path == kManifest ||
               earlier.view().find(entry(file.path, before)) != std::string_view::npos;
      });
    }
    if (is_new) fs::rename(draft, folder);
  } catch (...) {
    std::error_code ignored;
    if (is_new) fs::remove_all(draft, ignored);
    throw;
  }
  return written;
}

}  // namespace headrace
