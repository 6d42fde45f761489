#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "core/text.h"
#include "pipeline/check.h"

namespace headrace {

enum class ExportKind {
  Bundle,  // a folder: the pipeline, what it loads, and scripts that run it
  TfData,  // a Python file that needs only TensorFlow
  Torch,   // a Python training script that loads the pipeline through the headrace package
};

struct ExportNote {
  std::string node;  // empty when it is about the whole pipeline
  std::string text;  // a sentence or two
  // The result raises an error there. Any other note tells of a difference, or of something to do.
  bool untranslated = false;
};

struct Exported {
  std::vector<std::filesystem::path> files;
  std::string command;  // runs the result from a shell, in the current folder
  std::vector<ExportNote> notes;
};

// Checks the document, which need not have a file, and writes `output`: a folder for a bundle, else a file.
// It may read the start of the data, so keep it off a GUI thread.
//
// A file that it replaces is kept as NAME.old, unless it is an unedited export, and each file is written
// whole or not at all. Throws Error, for the pipeline's first problem too, and Cancelled.
Exported export_pipeline(const Document& document, const Catalogue& catalogue, const CheckOptions& options,
                         ExportKind kind, const std::filesystem::path& output,
                         const std::stop_token& stop = {});

}  // namespace headrace
