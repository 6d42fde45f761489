#include "nodes/source_files.h"

#include "core/work.h"
#include "nodes/file_list.h"

namespace headrace {

void for_each_source_file(const NodeSetup& node,
                          const std::function<void(std::string_view name, const FileStatus& status)>& visit) {
  // A node that lists for itself has left its FileList here while it was checked.
  const auto files = node.state->get<FileList>("", [&] {
    auto named = std::make_shared<FileList>(node.parameters.directory());
    for (const ParameterSpec& spec : node.descriptor->parameters) {
      if (spec.type != ParameterType::Files || !node.parameters.has(spec.name)) continue;
      for (const NamedFile& file : node.parameters.files(spec.name)) named->add(file.name);
    }
    return named;
  });
  for (int64_t file = 0; file < files->size(); ++file) {
    throw_if_cancelled();
    FileStatus status{.size = -1};
    try {
      status = file_status(files->name(file));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever reads the file reports it
    }
    visit(files->field(file).view(), status);
  }
}

}  // namespace headrace
