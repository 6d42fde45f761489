#include "nodes/source_files.h"

#include <algorithm>

#include "core/work.h"
#include "nodes/file_list.h"

namespace headrace {

std::shared_ptr<const FileList> source_files(const NodeSetup& node) {
  // A node that lists for itself has left its FileList here while it was checked.
  return node.state->get<FileList>("", [&] {
    auto named = std::make_shared<FileList>(node.parameters.directory());
    for (const ParameterSpec& spec : node.descriptor->parameters) {
      if (spec.type != ParameterType::Files || !node.parameters.has(spec.name)) continue;
      for (const NamedFile& file : node.parameters.files(spec.name)) named->add(file.name);
    }
    return named;
  });
}

void for_each_source_file(const NodeSetup& node,
                          const std::function<void(std::string_view name, const FileStatus& status)>& visit) {
  const auto files = source_files(node);
  constexpr int64_t kAtOnce = 1024;
  for (int64_t first = 0; first < files->size(); first += kAtOnce) {
    throw_if_cancelled();
    std::vector<std::string> paths;
    for (int64_t file = first; file < std::min(first + kAtOnce, files->size()); ++file)
      paths.push_back(files->name(file));
    int64_t file = first;
    for (const FileStatus& status : file_statuses(paths)) visit(files->field(file++).view(), status);
  }
}

void confirm_remote_files(const NodeSetup& node) {
  for (const ParameterSpec& spec : node.descriptor->parameters) {
    if (spec.type != ParameterType::Files || !node.parameters.has(spec.name)) continue;
    const std::vector<std::string> patterns = node.parameters.texts(spec.name);
    if (std::none_of(patterns.begin(), patterns.end(), is_remote)) continue;
    about_parameter(spec.name, ProblemKind::Data, [&] {
      for_each_source_file(node, [](std::string_view name, const FileStatus& status) {
        if (status.size < 0) fail("the file {} does not exist.", name);
      });
    });
  }
}

}  // namespace headrace
