#pragma once

#include <functional>

#include "io/location.h"
#include "pipeline/setup.h"

namespace headrace {

class FileList;

// The files that a node names, as they were when this was first asked.
std::shared_ptr<const FileList> source_files(const NodeSetup& node);

// Calls `visit` for each file that a node names, in order: those that image_folder or list_files found, or
// those of any Files parameter. The name is relative to the pipeline file where it was written so, and holds
// no credentials. A file that is gone has a size of -1. Nothing is visited for parameters that wait for an
// item.
void for_each_source_file(const NodeSetup& node,
                          const std::function<void(std::string_view name, const FileStatus& status)>& visit);

// A run finds that a remote file is missing only when it gets there. This asks now, and throws a data Error.
void confirm_remote_files(const NodeSetup& node);

}  // namespace headrace
