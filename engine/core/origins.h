#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace headrace {

// Puts a source's record numbers into words, which happens only when something goes wrong.
class RecordNames {
 public:
  virtual ~RecordNames() = default;
  virtual std::string name(int64_t record) const = 0;
};

using RecordNamesPtr = std::shared_ptr<const RecordNames>;

// Names records "`prefix` 0", "`prefix` 1", and so on.
RecordNamesPtr numbered_records(std::string prefix);

// Where each element of a chunk came from, as runs of evenly spaced records.
class Origins {
 public:
  Origins() = default;
  Origins(RecordNamesPtr source, int64_t first_record, int64_t count);

  void append(const RecordNamesPtr& source, int64_t record);
  // Appends `count` of another chunk's elements: `first`, `first + stride`, ...
  void append(const Origins& other, int64_t first, int64_t count, int64_t stride = 1);

  // Empty, and 0, for an element that has no origin.
  std::string name(int64_t element) const;
  int64_t record(int64_t element) const;

 private:
  struct Run {
    RecordNamesPtr source;
    int64_t first_record;
    int64_t record_step;
    int64_t first_element;
    int64_t count;

    int64_t record(int64_t element) const { return first_record + (element - first_element) * record_step; }
  };

  const Run* run_of(int64_t element) const;
  void append_run(const RecordNamesPtr& source, int64_t first_record, int64_t record_step, int64_t count);

  std::vector<Run> runs_;
};

}  // namespace headrace
