#pragma once

#include "export/export.h"
#include "pipeline/setup.h"

namespace headrace {

// One export in the making.
struct ExportJob {
  const Document& document;
  const Catalogue& catalogue;
  CheckOptions options;
  std::filesystem::path output;
  std::stop_token stop;
  CheckedPipeline pipeline;
  std::vector<ExportNote> notes;

  // Each different note is kept once.
  void note(std::string node, std::string text, bool untranslated = false);
  // The node whose elements a training loop takes. Null if it could not be checked, for want of its data or
  // of leave to run Python.
  const NodeSetup* last_stage() const;
  // The consumer's, or 1.
  int64_t epochs() const;
  // The nodes that run Python code, and the `module:function` of each.
  std::vector<std::pair<std::string, std::string>> python_nodes() const;
  // The pipeline's file name, for people.
  std::string title() const;
};

struct ExportFile {
  std::filesystem::path path;  // within the folder, for a bundle
  std::string contents;
  bool executable = false;
};

std::vector<ExportFile> bundle_files(ExportJob& job);
std::vector<ExportFile> torch_files(ExportJob& job);
std::string tf_data_module(ExportJob& job);

// `pipeline` is the file to load, as seen from the script's folder. `settled` says that it already holds what
// --set and --node asked for.
std::string torch_script(ExportJob& job, const std::filesystem::path& pipeline, bool settled);

// Notes a file that seems to hold a password, a key or a signed URL.
void note_credentials(ExportJob& job, const ExportFile& file);

// These return the paths written. What they replace is kept beside it, unless it is an export that nobody has
// edited.
std::vector<std::filesystem::path> write_scripts(ExportJob& job, const std::vector<ExportFile>& files);
std::vector<std::filesystem::path> write_bundle(ExportJob& job, std::vector<ExportFile> files);

}  // namespace headrace
