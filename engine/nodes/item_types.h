#pragma once

#include "nodes/record_source.h"

namespace headrace {

// A source under an interleave sees one file at a time, so a column could be int64 in one and float32 in the
// next. Where the items come from list_files, these three infer its types from all the files together.

// While the source is checked. Its formats must be able to open any file.
void offer_shared_types(const NodeSetup& source, MakeFormat make);
// While the interleave is checked.
void share_types_among_items(const NodeSetup& interleave);
// The format for all the items if it gives the same fields as `own`, which is for the request's files alone.
std::shared_ptr<const RecordFormat> with_shared_types(const RecordRequest& request,
                                                      std::shared_ptr<const RecordFormat> own);

}  // namespace headrace
