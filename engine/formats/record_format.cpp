#include "formats/record_format.h"

namespace headrace {

Chunk bad_record(const RecordNamesPtr& names, int64_t record, const std::string& why) {
  Chunk failure = Chunk::failure({.message = names->name(record) + ": " + why});
  failure.origins.append(names, record);
  return failure;
}

std::vector<Chunk> with_bad_records(const Chunk& good, std::span<const BadRecord> bad,
                                    const RecordNamesPtr& names) {
  std::vector<Chunk> chunks;
  int64_t given = 0;
  const auto give_up_to = [&](int64_t end) {
    if (end > given) chunks.push_back(good.slice(given, end - given));
    given = end;
  };
  for (const BadRecord& record : bad) {
    give_up_to(record.after);
    chunks.push_back(bad_record(names, record.record, record.why));
  }
  give_up_to(good.size);
  return chunks;
}

}  // namespace headrace
