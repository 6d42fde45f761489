#include "core/origins.h"

#include <algorithm>

namespace headrace {
namespace {

class NumberedRecords : public RecordNames {
 public:
  explicit NumberedRecords(std::string prefix) : prefix_(std::move(prefix)) {}
  std::string name(int64_t record) const override { return prefix_ + ' ' + std::to_string(record); }

 private:
  std::string prefix_;
};

}  // namespace

RecordNamesPtr numbered_records(std::string prefix) {
  return std::make_shared<NumberedRecords>(std::move(prefix));
}

Origins::Origins(RecordNamesPtr source, int64_t first_record, int64_t count) {
  runs_.push_back({std::move(source), first_record, 1, 0, count});
}

void Origins::append(const RecordNamesPtr& source, int64_t record) { append_run(source, record, 1, 1); }

void Origins::append(const Origins& other, int64_t first, int64_t count, int64_t stride) {
  while (count > 0) {
    const Run* run = other.run_of(first);
    if (run == nullptr) return append_run(nullptr, 0, 0, count);
    const int64_t taken = std::min(count, (run->first_element + run->count - first + stride - 1) / stride);
    append_run(run->source, run->record(first), run->record_step * stride, taken);
    first += taken * stride;
    count -= taken;
  }
}

void Origins::append_run(const RecordNamesPtr& source, int64_t first_record, int64_t record_step,
                         int64_t count) {
  int64_t element = 0;
  if (!runs_.empty()) {
    Run& last = runs_.back();
    element = last.first_element + last.count;
    if (last.source == source && last.record(element) == first_record &&
        (count == 1 || last.record_step == record_step)) {
      last.count += count;
      return;
    }
  }
  runs_.push_back({source, first_record, record_step, element, count});
}

const Origins::Run* Origins::run_of(int64_t element) const {
  const auto run = std::partition_point(runs_.begin(), runs_.end(), [&](const Run& earlier) {
    return earlier.first_element + earlier.count <= element;
  });
  return run == runs_.end() ? nullptr : &*run;
}

std::string Origins::name(int64_t element) const {
  const Run* run = run_of(element);
  return run != nullptr && run->source ? run->source->name(run->record(element)) : std::string();
}

int64_t Origins::record(int64_t element) const {
  const Run* run = run_of(element);
  return run != nullptr ? run->record(element) : 0;
}

}  // namespace headrace
