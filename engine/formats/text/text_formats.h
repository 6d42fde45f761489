#pragma once

#include "formats/text/columns.h"
#include "formats/text/survey.h"

namespace headrace {

std::shared_ptr<RecordFormat> lines_format(const TextOptions& options);
// A warning if the file's start is not UTF-8. Throws Error if it cannot be read.
std::optional<std::string> doubt_about_encoding(const std::string& path, const TextOptions& options);

// It looks through the files for whatever `columns` leaves open, and throws Error if that cannot be settled.
std::shared_ptr<RecordFormat> jsonl_format(const TableFiles& files, const TextOptions& options,
                                           const ColumnOptions& columns);

}  // namespace headrace
