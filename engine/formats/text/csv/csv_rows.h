#pragma once

#include "formats/text/columns.h"
#include "formats/text/csv/csv_file.h"

namespace headrace {

struct CsvField {
  std::string column;  // as the first file spells it
  std::optional<Fallback> fallback;
  bool may_be_absent;
  bool is_guess = false;  // its type comes from a sample
  std::string refusal;    // why it cannot be read, if so
};

// How one file's cells go into the fields.
struct CsvLayout {
  CsvDialect dialect;
  std::vector<int> field_of_column;  // -1 for one that is not read
  std::vector<int> absent_fields;
};

// The block's elements, with a failure for each bad row.
std::vector<Chunk> parse_csv_block(const TextBlock& block, const CsvLayout& layout,
                                   const SignaturePtr& signature, std::span<const CsvField> fields,
                                   const CsvOptions& options);

}  // namespace headrace
