#pragma once

#include "export/export.h"
#include "pipeline/setup.h"

namespace headrace {

// The state of one export.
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
  // The node whose elements a training loop takes. It is null if it could not be checked, because its data is
  // missing or Python is not allowed.
  const NodeSetup* last_stage() const;
  // The consumer's number of epochs, or 1.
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

// These return the paths written. A file that they replace is backed up beside it, unless it is an unedited
// export.
std::vector<std::filesystem::path> write_scripts(ExportJob& job, const std::vector<ExportFile>& files);
std::vector<std::filesystem::path> write_bundle(ExportJob& job, std::vector<ExportFile> files);

}  // namespace headrace
