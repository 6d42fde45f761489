#pragma once

#include "formats/text/csv/csv_file.h"

namespace headrace {

// Whether the first row of `text`, which suits a CsvScanner, is more like the rows below it than like a
// header.
bool starts_with_data(std::string_view text, const CsvDialect& dialect, const CsvOptions& options);

}  // namespace headrace
