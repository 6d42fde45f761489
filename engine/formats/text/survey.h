#pragma once

#include <cmath>
#include <unordered_map>

#include "formats/record_format.h"

namespace headrace {

// A table's files, and a way to go through them all.
struct TableFiles {
  std::vector<std::string> paths;
  bool skip_errors = false;
  bool may_be_empty = false;  // true in an interleave, where one item may have no fields
  // Runs a format over them in parallel, and drops what it gives. False if anything failed.
  std::function<bool(const std::shared_ptr<const RecordFormat>& format)> scan;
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
    return fmt::format("{} line {}", files.paths[file], line);
  }
};

// The result of scanning every record, from which types are inferred.
struct Survey {
  virtual ~Survey() = default;
  virtual size_t columns() const = 0;

  int64_t records = 0;
  bool complete = false;  // every file could be read to its end
};

// Calls `make`, or returns its earlier result for the same `method` and unchanged files. That saves the
// designer's checks, and an interleave's later epochs, from reading the files again.
std::shared_ptr<const Survey> remembered_survey(const TableFiles& files, const std::string& method,
                                                const std::function<std::shared_ptr<const Survey>()>& make);

// Whether float32 would change a number's whole part, as it does that of an id or a timestamp.
inline bool is_too_long_for_float32(double number) {
  const double whole = std::trunc(number);
  return std::abs(whole) < 0x1p63 && static_cast<float>(whole) != whole;
}
// Warns if a column inferred as float32 has a number too long for it. `rounded` is the first such number, if
// any.
void warn_if_rounded(const std::string& name, const Occurrence& rounded, const TableFiles& files,
                     RecordFormat& format);

// Adds a warning about `parameter`, unless there are enough already.
void add_warning(RecordFormat& format, const char* parameter, std::string message);

}  // namespace headrace
