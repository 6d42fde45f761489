#include "nodes/sources/item_types.h"

#include <algorithm>
#include <unordered_set>

#include "formats/text/columns.h"
#include "io/location.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/upstream.h"

namespace headrace {
namespace {

using Format = std::shared_ptr<const RecordFormat>;

// Inference stops here, since larger data sets are interleaved in order not to wait for all their files.
constexpr int64_t kMostItems = 10'000;

struct SharedTypes {
  MakeFormat make = nullptr;
  Evidence evidence = Evidence::EveryRecord;
  Format format;
  std::unordered_set<std::string> paths;  // the files that the format was inferred from
};

SharedTypes& shared_types_of(const NodeSetup& source) {
  return *source.state->get_shared<SharedTypes>([] { return std::make_shared<SharedTypes>(); });
}

// The first items' local files, as they come with no shuffle or shard, so that all epochs and ranks agree.
std::vector<NamedFile> first_files(const NodeSetup& items, const NodeSetup& source) {
  std::vector<NamedFile> files;
  int64_t seen = 0;
  show_first_elements(items, [&](const Chunk& item) {
    try {
      const Parameters parameters = source.parameters.with_item(item);
      if (std::ranges::any_of(parameters.texts("path"), is_remote)) return true;
      for (NamedFile& file : parameters.files("path")) files.push_back(std::move(file));
    } catch (const Error&) {  // the error is reported when the file is read
    }
    return ++seen == kMostItems;
  });
  return files;
}

// Whether all that was inferred to be `own` can be read as `shared`.
bool holds(const TensorType& shared, const TensorType& own, Evidence evidence) {
  const bool is_text = evidence == Evidence::EveryRecord;
  const bool widens =
      shared.dtype == DType::Bytes || (shared.dtype == DType::Float32 && own.dtype == DType::Int64) ||
      (shared.dtype == DType::Float64 && (own.dtype == DType::Int64 || own.dtype == DType::Float32));
  if (shared.dtype != own.dtype && !(is_text && widens)) return false;
  if (!is_text && shared.shape == Shape{kUnknownSize}) return true;
  return shared.shape.admits(own.shape);
}

// Files with other fields are not parts of one table, and the branch may well make them agree.
bool suits(const SharedTypes& shared, const Signature& own, bool was_seen, bool has_defaults) {
  const Signature& all = *shared.format->signature;
  const NameIndex index(field_names(all));
  std::vector<bool> present(all.size());
  for (const Field& field : own) {
    const int place = index.find(field.name);
    if (place < 0 || !(was_seen || holds(all[place].type, field.type, shared.evidence))) return false;
    present[place] = true;
  }
  for (size_t place = 0; place < all.size(); ++place) {
    const bool may_be_empty = shared.evidence == Evidence::FirstRecords && !all[place].type.shape.is_known();
    if (!present[place] && !has_defaults && !may_be_empty) return false;
  }
  return true;
}

}  // namespace

void offer_shared_types(const NodeSetup& source, MakeFormat make, Evidence evidence) {
  const auto& fields = source.parameters.item_fields();
  if (fields.empty() || fields.count("path") < fields.size()) return;
  shared_types_of(source) = {make, evidence};
}

void share_types_among_items(const NodeSetup& source, const NodeSetup& items) {
  if (!source.parameters.need_item()) return;
  SharedTypes& shared = shared_types_of(source);
  if (shared.make == nullptr || shared.format || depends_on_item(items) || depends_on_python(items)) return;
  try {
    const std::vector<NamedFile> files = first_files(items, source);
    if (files.empty()) return;
    shared.format = shared.make({source, source.parameters, files, nullptr});
    if (shared.evidence == Evidence::FirstRecords) return;
    for (const NamedFile& file : files) shared.paths.insert(file.path);
  } catch (const Error&) {
    return;  // They are not one table. Whatever is wrong with a file is its own item's error.
  }
}

Format format_with_shared_types(const RecordRequest& request, MakeFormat make) {
  const SharedTypes& shared = shared_types_of(request.node);
  if (!shared.format) return make(request);
  const bool was_seen = std::ranges::all_of(
      request.files, [&](const NamedFile& file) { return shared.paths.contains(file.path); });
  Format own;
  try {
    own = make(request);
  } catch (const Error&) {
    if (!was_seen) throw;
    return shared.format;  // `defaults` may name a column that only the others have
  }
  return suits(shared, *own->signature, was_seen, request.parameters.has("defaults")) ? shared.format : own;
}

}  // namespace headrace
