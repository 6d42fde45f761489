#include "formats/record_format.h"

namespace headrace {

std::vector<Chunk> with_bad_records(Chunk rows, std::span<const BadRecord> bad, const RecordNamesPtr& names) {
  std::vector<Chunk> chunks;
  int64_t given = 0;
  for (const BadRecord& record : bad) {
    if (record.after > given) chunks.push_back(rows.slice(given, record.after - given));
    chunks.push_back(Chunk::failure({.message = names->name(record.record) + ": " + record.why}));
    chunks.back().origins.append(names, record.record);
    given = record.after + (record.has_row ? 1 : 0);
  }
  if (rows.size > given)
    chunks.push_back(given == 0 ? std::move(rows) : rows.slice(given, rows.size - given));
  return chunks;
}

}  // namespace headrace
