#pragma once

#include "nodes/sources/record_source.h"

// A source under an interleave sees one file at a time, so a column could be int64 in one and float32 in the
// next. These infer its types from the items' files together.
namespace headrace {

// What a format looks at to infer types.
enum class Evidence { EveryRecord, FirstRecords };

// Call it from the source's `describe`. Each of its formats must be able to open any file.
void offer_shared_types(const NodeSetup& source, MakeFormat make, Evidence evidence);
// Call it once the source and the interleave's input, `items`, are checked. The first call that succeeds
// decides.
void share_types_among_items(const NodeSetup& source, const NodeSetup& items);
// The format for all the items if it suits the request's files, and else one for those alone.
std::shared_ptr<const RecordFormat> format_with_shared_types(const RecordRequest& request, MakeFormat make);

template <MakeFormat make>
std::shared_ptr<const RecordFormat> with_shared_types(const RecordRequest& request) {
  return format_with_shared_types(request, make);
}

}  // namespace headrace
