#include "nodes/item_types.h"

#include <algorithm>
#include <unordered_set>

#include "core/work.h"
#include "io/location.h"
#include "io/witness.h"
#include "pipeline/fingerprint.h"

namespace headrace {
namespace {

// People interleave larger sets so as not to wait for all of them.
constexpr int64_t kMostBytes = int64_t{1} << 30;
constexpr int64_t kMostFiles = 10'000;

struct SharedTypes {
  MakeFormat make = nullptr;
  std::unordered_set<std::string> paths;
  std::shared_ptr<const RecordFormat> format;
};

SharedTypes& shared_types_of(const NodeSetup& source) {
  return *source.state->get<SharedTypes>("", [] { return std::make_shared<SharedTypes>(); });
}

// None unless they are few, small and local. They are taken before any shard, so that all ranks agree.
std::vector<NamedFile> files_behind(const NodeSetup& items) {
  std::vector<NamedFile> files;
  for (const NodeSetup* node : upstream_of(items)) {
    if (node->descriptor->type != "list_files") continue;
    if (node->parameters.need_item() || node->facts.count > kMostFiles - std::ssize(files) ||
        std::ranges::any_of(node->parameters.texts("pattern"), is_remote))
      return {};
    std::ranges::move(node->parameters.files("pattern"), std::back_inserter(files));
  }
  int64_t bytes = 0;
  for (const NamedFile& file : files) bytes += file_status(file.path).size;
  return bytes <= kMostBytes ? files : std::vector<NamedFile>();
}

std::vector<std::string> sorted_names(const RecordFormat& format) {
  std::vector<std::string> names = field_names(*format.signature);
  std::ranges::sort(names);
  return names;
}

}  // namespace

void offer_shared_types(const NodeSetup& source, MakeFormat make) {
  const auto& fields = source.parameters.item_fields();
  if (fields.size() == 1 && fields.begin()->first == "path" && fields.begin()->second == "path")
    shared_types_of(source).make = make;
}

void share_types_among_items(const NodeSetup& interleave) {
  for (const NodeSetup* source : upstream_of(*interleave.branch)) {
    if (!source->parameters.need_item()) continue;
    SharedTypes& shared = shared_types_of(*source);
    if (shared.make == nullptr || shared.format) continue;
    try {
      const std::vector<NamedFile> files = files_behind(*interleave.inputs.front());
      if (files.size() < 2) continue;
      shared.format = shared.make({*source, source->parameters, files, nullptr});
      for (const NamedFile& file : files) shared.paths.insert(file.path);
    } catch (const Error&) {
      // They are not one table. Whatever is wrong with a file is its own item's error.
    }
  }
}

std::shared_ptr<const RecordFormat> with_shared_types(const RecordRequest& request,
                                                      std::shared_ptr<const RecordFormat> own) {
  const SharedTypes& shared = shared_types_of(request.node);
  const bool listed = std::ranges::all_of(
      request.files, [&](const NamedFile& file) { return shared.paths.contains(file.path); });
  return shared.format && listed && own->signature && sorted_names(*own) == sorted_names(*shared.format)
             ? shared.format
             : own;
}

}  // namespace headrace
