#include "formats/records/record_formats.h"

#include "nodes/sources/binary_source.h"
#include "pipeline/training_warnings.h"

namespace headrace {
namespace {

std::shared_ptr<const RecordFormat> make_webdataset(const RecordRequest& request) {
  const Parameters& parameters = request.parameters;
  auto format = webdataset_format(paths_of(request), columns_of(parameters), defaults_of(parameters));
  // One item's file may well lack an extension that has a default.
  if (request.running == nullptr) check_default_names(parameters, *format->signature);
  return format;
}

std::optional<Settings> pin_extensions(const NodeSetup& source) {
  if (source.parameters.has("columns")) return Settings();
  // Naming its columns would let through the samples that it now skips for having others.
  if (skips_errors(source)) return std::nullopt;
  std::optional<Settings> settings = pin_columns(source);
  std::erase(settings->front().second.items, Value::scalar("key"));
  return settings;
}

bool has_webdataset_magic(std::string_view start) {
  return start.size() > 257 && start.substr(257).starts_with("ustar");
}

constexpr FileKind kWebdatasetFiles[] = {{FileContent::Records, "tar", "tar tgz", has_webdataset_magic}};

}  // namespace

NodeDescriptor webdataset_node() {
  return record_source<make_webdataset>(
      {.type = "webdataset",
       .title = "WebDataset",
       .help = "The samples of tar files: key, and the bytes of each file that shares it, named by its "
               "extension.",
       .parameters = {{.name = "columns",
                       .type = ParameterType::TextList,
                       .help = "The extensions to read.",
                       .when_absent = "those of the first samples"},
                      binary_defaults_parameter("The text that stands in for a file that a sample lacks.")},
       .recognises = kWebdatasetFiles,
       .pin_fields = pin_extensions});
}

}  // namespace headrace
