#pragma once

#include "export/job.h"

namespace headrace {

// A pipeline that can be moved: --set and --node are written into it, and its data's place is in variables.
struct PortablePipeline {
  Document document;
  std::vector<std::string> path_variables;
  std::vector<ExportFile> loaded_files;  // copies of the files of `{file: ...}` variables
};

PortablePipeline make_portable(ExportJob& job);

}  // namespace headrace
