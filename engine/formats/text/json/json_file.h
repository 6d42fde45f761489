#pragma once

#include "formats/text/json/json_grid.h"
#include "formats/text/text_file.h"

namespace headrace {

// Splits the blocks of a file that has a JSON record on each line, or that is one array of them.
class JsonRecords {
 public:
  // `flaw` is null, or says what is wrong with the array around the record.
  using Visit = std::function<void(std::string_view record, int64_t line, const char* flaw)>;

  // Tells the two apart, and has `file`, which is at its start, cut between records.
  explicit JsonRecords(TextFile& file);

  void for_each(const TextBlock& block, const Visit& visit) const;

  // The block's values, if it is a flat table.
  std::optional<JsonGrid> grid_of(const TextBlock& block) const {
    return is_array_ ? std::nullopt : JsonGrid::of(block);
  }

 private:
  bool is_array_ = false;
};

}  // namespace headrace
