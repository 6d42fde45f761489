#pragma once

#include <unordered_map>

#include "formats/text/text_file.h"

namespace headrace {

// A table's files, and a way to go through them all.
struct TableFiles {
  std::vector<std::string> paths;
  bool skip_errors = false;
  bool may_be_empty = false;  // true in an interleave, where one item may have no fields
  // Runs a format over them in parallel, and drops what it gives. False if anything failed.
  std::function<bool(const std::shared_ptr<const RecordFormat>& format)> scan;
  int64_t most_surveyed = int64_t{1} << 30;  // unpacked bytes, past which a sample has to do
};

// Maps a path to its index among the files.
class FileNumbers {
 public:
  explicit FileNumbers(const TableFiles& files) {
    for (size_t file = 0; file < files.paths.size(); ++file) numbers_.emplace(files.paths[file], file);
  }
  size_t of(std::string_view path) const { return numbers_.at(path); }

 private:
  std::unordered_map<std::string_view, size_t> numbers_;
};

// Where a value was seen. Messages show the earliest in file order, whichever thread found it first.
struct Occurrence {
  size_t file = SIZE_MAX;
  int64_t line = 0;
  std::string value;  // an excerpt

  bool exists() const { return file != SIZE_MAX; }
  bool is_before(const Occurrence& other) const {
    return std::pair(file, line) < std::pair(other.file, other.line);
  }
  std::string place(const TableFiles& files) const {
    if (line >= kAfterJump) return fmt::format("{} after byte {}", files.paths[file], line - kAfterJump);
    return fmt::format("{} line {}", files.paths[file], line);
  }
};

// What the records hold, from which types are inferred.
struct Survey {
  virtual ~Survey() = default;
  virtual size_t columns() const = 0;

  // The number of elements that reading the files will give, if that is known.
  std::optional<int64_t> count(const TableFiles& files) const {
    return sound && !sampled && !files.skip_errors ? std::optional(records) : std::nullopt;
  }

  int64_t records = 0;
  bool sound = false;    // no file failed
  bool sampled = false;  // some records were not looked at
};

// Opens a file so that parsing its blocks, on any thread and in any order, adds them to a survey.
using OpenToSurvey = std::function<std::unique_ptr<TextFile>(const std::string& path)>;
// Goes through all the files, or a spread sample that depends only on them, and says which in `survey`.
void run_survey(const TableFiles& files, const OpenToSurvey& open, Survey& survey);

// Calls `make`, or returns its earlier result for the same `method` and unchanged files. That saves the
// designer's checks, and an interleave's later epochs, from reading the files again.
std::shared_ptr<const Survey> remembered_survey(const TableFiles& files, const std::string& method,
                                                const std::function<std::shared_ptr<const Survey>()>& make);

// Adds a warning about `parameter`, unless there are enough already.
void add_warning(RecordFormat& format, const char* parameter, std::string message);

}  // namespace headrace
