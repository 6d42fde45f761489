#include "formats/text/survey.h"

#include <map>
#include <mutex>

#include "core/work.h"
#include "io/location.h"

namespace headrace {
namespace {

constexpr size_t kMostColumnsRemembered = 100'000;
constexpr size_t kMostWarnings = 5;

using Key = std::pair<std::string, size_t>;

// The cache key of a survey, or nothing if a change to one of the files could not be detected.
std::optional<Key> key_of(const TableFiles& files, const std::string& method) {
  std::string stamps;
  for (const std::string& path : files.paths) {
    throw_if_cancelled();
    try {
      const FileStatus status = file_status(path);
      if (status.version.empty()) return std::nullopt;
      stamps += fmt::format("{}\n{} {}\n", path, status.size, status.version);
    } catch (const Error&) {
      return std::nullopt;  // the run reports it when it reaches that file
    }
  }
  return Key(files.paths.front(), std::hash<std::string>()(method + stamps));
}

}  // namespace

std::shared_ptr<const Survey> remembered_survey(const TableFiles& files, const std::string& method,
                                                const std::function<std::shared_ptr<const Survey>()>& make) {
  static std::mutex mutex;
  static std::map<Key, std::shared_ptr<const Survey>> surveys;
  static size_t columns = 0;

  const std::optional<Key> key = key_of(files, method);
  if (key) {
    const std::lock_guard lock(mutex);
    if (const auto found = surveys.find(*key); found != surveys.end()) return found->second;
  }
  std::shared_ptr<const Survey> survey = make();
  if (key && survey->complete) {
    const std::lock_guard lock(mutex);
    if (columns > kMostColumnsRemembered) {
      surveys.clear();
      columns = 0;
    }
    columns += survey->columns() + 1;
    surveys.emplace(*key, survey);
  }
  return survey;
}

void warn_if_rounded(const std::string& name, const Occurrence& rounded, const TableFiles& files,
                     RecordFormat& format) {
  if (!rounded.exists()) return;
  add_warning(
      format, "types",
      fmt::format("{} is read as float32, which keeps about 7 digits and so changes {} at {}. Say in types "
                  "what it should be, such as float64.",
                  name, rounded.value, rounded.place(files)));
}

void add_warning(RecordFormat& format, const char* parameter, std::string message) {
  if (format.warnings.size() < kMostWarnings)
    format.warnings.push_back(
        {.message = std::move(message), .parameter = parameter, .code = "doubtful-reading"});
}

}  // namespace headrace
