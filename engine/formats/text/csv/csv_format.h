#pragma once

#include "formats/text/columns.h"
#include "formats/text/csv/csv_file.h"
#include "formats/text/survey.h"

namespace headrace {

// It looks through the files for whatever `columns` leaves open, and throws Error if that cannot be settled.
std::shared_ptr<RecordFormat> csv_format(const TableFiles& files, const CsvOptions& options,
                                         const ColumnOptions& columns);

}  // namespace headrace
