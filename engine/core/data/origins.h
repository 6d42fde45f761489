#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace headrace {

// Turns a source's record numbers into names. It is called only when a name has to be shown.
class RecordNames {
 public:
  virtual ~RecordNames() = default;
  virtual std::string name(int64_t record) const = 0;
  // Whether each name ends with a space and the record's own number.
  virtual bool is_numbered() const { return false; }
  // If the record is a batch that kept its origins, the names of its samples.
  virtual std::vector<std::string> samples(int64_t record) const { return {name(record)}; }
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

  // For an element that has no origin, the name is empty and the record is 0.
  std::string name(int64_t element) const;
  int64_t record(int64_t element) const;
  std::vector<std::string> samples(int64_t element) const;

  // Evenly spaced records of one source.
  struct Stretch {
    const RecordNames* source;
    int64_t first_record;
    int64_t record_step;
    int64_t count;
  };
  size_t stretch_count() const { return runs_.size(); }
  Stretch stretch(size_t index) const;

  // Makes room for this many elements that are in no order.
  void reserve(size_t elements) { runs_.reserve(elements); }
  // The heap memory that it uses.
  size_t byte_size() const;

 private:
  // A shuffled chunk has a run for each element, so a run holds only plain numbers, which are quick to copy.
  struct Run {
    int64_t last_record;
    int64_t record_step;
    int64_t last_element;
    size_t source;

    int64_t record(int64_t element) const { return last_record - (last_element - element) * record_step; }
  };

  const RecordNamesPtr& source_at(size_t index) const {
    return index == 0 ? first_source_ : later_sources_[index - 1];
  }
  size_t index_of(const RecordNamesPtr& source);
  const Run* run_of(int64_t element) const;
  void append_run(const RecordNamesPtr& source, int64_t first_record, int64_t record_step, int64_t count);

  std::vector<Run> runs_;
  RecordNamesPtr first_source_;
  std::vector<RecordNamesPtr> later_sources_;
};

}  // namespace headrace
