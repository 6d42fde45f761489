#pragma once

#include "formats/text/columns.h"
#include "formats/text/survey.h"
#include "formats/text/text_file.h"

namespace headrace {

struct JsonField {
  std::string key;  // as the files spell it
  std::optional<Fallback> fallback;
};

// Settles what is read from JSON Lines files, and gives `format` its signature, count and warnings.
std::vector<JsonField> infer_json_fields(const TableFiles& files, const TextOptions& options,
                                         const ColumnOptions& columns, RecordFormat& format);

}  // namespace headrace
