#include "core/data/origins.h"

#include <algorithm>

namespace headrace {
namespace {

class NumberedRecords : public RecordNames {
 public:
  explicit NumberedRecords(std::string prefix) : prefix_(std::move(prefix)) {}
  std::string name(int64_t record) const override { return prefix_ + ' ' + std::to_string(record); }
  bool is_numbered() const override { return true; }

 private:
  std::string prefix_;
};

}  // namespace

RecordNamesPtr numbered_records(std::string prefix) {
  return std::make_shared<NumberedRecords>(std::move(prefix));
}

Origins::Origins(RecordNamesPtr source, int64_t first_record, int64_t count)
    : first_source_(std::move(source)) {
  if (count > 0) runs_.push_back({first_record + (count - 1), 1, count - 1, 0});
}

void Origins::append(const RecordNamesPtr& source, int64_t record) { append_run(source, record, 1, 1); }

void Origins::append(const Origins& other, int64_t first, int64_t count, int64_t stride) {
  while (count > 0) {
    const Run* run = other.run_of(first);
    if (run == nullptr) return append_run(nullptr, 0, 0, count);
    const int64_t following = run->last_element - first;
    const int64_t taken = std::min(count, (stride == 1 ? following : following / stride) + 1);
    append_run(other.source_at(run->source), run->record(first), run->record_step * stride, taken);
    first += taken * stride;
    count -= taken;
  }
}

// Only the latest sources are searched, for speed. At worst a source is listed twice.
size_t Origins::index_of(const RecordNamesPtr& source) {
  constexpr size_t kLatest = 16;
  if (runs_.empty()) first_source_ = source;
  if (source == first_source_) return 0;
  for (size_t index = later_sources_.size(); index > 0 && index + kLatest > later_sources_.size(); --index) {
    if (source_at(index) == source) return index;
  }
  later_sources_.push_back(source);
  return later_sources_.size();
}

void Origins::append_run(const RecordNamesPtr& source, int64_t first_record, int64_t record_step,
                         int64_t count) {
  const Run run{first_record + (count - 1) * record_step, record_step,
                runs_.empty() ? count - 1 : runs_.back().last_element + count, index_of(source)};
  if (!runs_.empty()) {
    Run& last = runs_.back();
    if (last.source == run.source && first_record - last.last_record == last.record_step &&
        (count == 1 || last.record_step == record_step)) {
      last.last_record = run.last_record;
      last.last_element = run.last_element;
      return;
    }
  }
  runs_.push_back(run);
}

const Origins::Run* Origins::run_of(int64_t element) const {
  // Where each element has its own run, there is no need to search.
  if (element < std::ssize(runs_) && runs_[element].last_element == element) return &runs_[element];
  const auto run = std::partition_point(runs_.begin(), runs_.end(),
                                        [&](const Run& earlier) { return earlier.last_element < element; });
  return run == runs_.end() ? nullptr : &*run;
}

std::string Origins::name(int64_t element) const {
  const Run* run = run_of(element);
  if (run == nullptr || !source_at(run->source)) return {};
  return source_at(run->source)->name(run->record(element));
}

std::vector<std::string> Origins::samples(int64_t element) const {
  const Run* run = run_of(element);
  if (run == nullptr || !source_at(run->source)) return {};
  return source_at(run->source)->samples(run->record(element));
}

int64_t Origins::record(int64_t element) const {
  const Run* run = run_of(element);
  return run != nullptr ? run->record(element) : 0;
}

Origins::Stretch Origins::stretch(size_t index) const {
  const Run& run = runs_[index];
  const int64_t first = index == 0 ? 0 : runs_[index - 1].last_element + 1;
  return {source_at(run.source).get(), run.record(first), run.record_step, run.last_element - first + 1};
}

size_t Origins::byte_size() const {
  return runs_.capacity() * sizeof(Run) + later_sources_.capacity() * sizeof(RecordNamesPtr);
}

}  // namespace headrace
