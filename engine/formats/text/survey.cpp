#include "formats/text/survey.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/text.h"
#include "core/work.h"
#include "formats/source_paths.h"
#include "io/location.h"

namespace headrace {
namespace {

constexpr size_t kMostColumnsRemembered = 100'000;
constexpr size_t kMostWarnings = 5;

using Key = std::pair<std::string, size_t>;

// The size of a sample. A piece is one block.
struct SampleSize {
  size_t files;
  int64_t pieces;
};
constexpr SampleSize kLocalSample{128, 256};
constexpr SampleSize kRemoteSample{16, 16};
constexpr int64_t kMostRemoteBytes = int64_t{32} << 20;
constexpr size_t kSamplingThreads = 8;

bool has_remote(const TableFiles& files) { return std::ranges::any_of(files.paths, is_remote); }

// The files that a survey may read. Even the size of a remote file may cost a request.
std::vector<std::string> within_reach(const TableFiles& files) {
  return has_remote(files) ? evenly_spaced(files.paths, kRemoteSample.files) : files.paths;
}

// A size of -1 stands for any failure, which the run reports when it reaches that file.
std::vector<FileStatus> statuses_of(const std::vector<std::string>& paths) {
  try {
    return file_statuses(paths);
  } catch (const Error&) {
    return std::vector<FileStatus>(paths.size(), {.size = -1});
  }
}

// The cache key of a survey, or nothing if a change to one of the files could not be detected.
std::optional<Key> key_of(const TableFiles& files, const std::string& method) {
  std::string stamps = fmt::format("{}\n{}\n", files.most_surveyed, join(files.paths, "\n"));
  for (const FileStatus& status : statuses_of(within_reach(files))) {
    if (status.version.empty()) return std::nullopt;
    stamps += fmt::format("{} {}\n", status.size, status.version);
  }
  return Key(files.paths.front(), std::hash<std::string>()(method + stamps));
}

// Stops once too many bytes have been unpacked. Files are cut in order, so it always stops at the same place.
class BoundedFormat : public RecordFormat {
 public:
  BoundedFormat(const OpenToSurvey& open, int64_t bytes) : open_(open), left_(bytes) {}

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    return std::make_unique<File>(ran_out() ? nullptr : open_(path), left_);
  }
  bool ran_out() const { return left_ < 0; }

 private:
  class File : public RecordFile {
   public:
    File(std::unique_ptr<RecordFile> file, int64_t& left) : file_(std::move(file)), left_(left) {}

    std::optional<RecordBlock> next_block() override {
      std::optional<RecordBlock> block = left_ < 0 ? std::nullopt : file_->next_block();
      if (block) left_ -= static_cast<int64_t>(block->bytes);
      return block;
    }

   private:
    std::unique_ptr<RecordFile> file_;
    int64_t& left_;
  };

  const OpenToSurvey& open_;
  mutable int64_t left_;
};

// The pieces run from the file's start to its end. If it cannot seek, they are its first blocks.
void sample_file(TextFile& file, int64_t pieces) {
  const int64_t size = pieces > 1 ? file_status(file.path()).size : 0;
  const int64_t last = size - static_cast<int64_t>(kBlockBytes);
  for (int64_t piece = 0; piece < pieces; ++piece) {
    if (piece > 0 && size > 2 * pieces * static_cast<int64_t>(kBlockBytes))
      file.jump_near(last / (pieces - 1) * piece);
    const std::optional<RecordBlock> block = file.next_block();
    if (!block) return;
    block->parse();
  }
}

// Returns whether no file failed.
bool sample_files(const TableFiles& files, const OpenToSurvey& open) {
  const SampleSize size = has_remote(files) ? kRemoteSample : kLocalSample;
  const std::vector<std::string> paths = evenly_spaced(files.paths, size.files);
  std::atomic<bool> sound = true;
  const auto sample = [&](size_t file) {
    try {
      sample_file(*open(paths[file]), size.pieces / std::ssize(paths));
    } catch (const Error&) {
      sound = false;
    }
  };
  wait_for_all(paths.size(), sample, kSamplingThreads);
  return sound;
}

}  // namespace

void run_survey(const TableFiles& files, const OpenToSurvey& open, Survey& survey) {
  const std::vector<std::string> paths = within_reach(files);
  int64_t stored = 0;
  for (const FileStatus& status : statuses_of(paths)) stored += std::max<int64_t>(status.size, 0);
  const int64_t most = std::min(files.most_surveyed, has_remote(files) ? kMostRemoteBytes : INT64_MAX);
  survey.sampled = paths.size() < files.paths.size() || stored > most;
  survey.sound = true;
  if (!survey.sampled) {
    const auto format = std::make_shared<BoundedFormat>(open, files.most_surveyed);
    survey.sound = files.scan(format);
    survey.sampled = format->ran_out();
  }
  if (survey.sampled) survey.sound = sample_files(files, open) && survey.sound;
}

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
  if (key && survey->sound) {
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

void add_warning(RecordFormat& format, const char* parameter, std::string message) {
  if (format.warnings.size() < kMostWarnings)
    format.warnings.push_back(
        {.message = std::move(message), .parameter = parameter, .code = "doubtful-reading"});
}

}  // namespace headrace
