#include "nodes/sources/annotated_images.h"

#include <cstring>

#include "core/text.h"

namespace headrace {
namespace {

class AnnotatedImagesStream : public IndexedSource {
 public:
  AnnotatedImagesStream(std::shared_ptr<AnnotatedImages> images, FieldSet unread)
      : IndexedSource(std::ssize(images->objects().ends)),
        images_(std::move(images)),
        records_(images_, &images_->files),
        unread_(std::move(unread)) {}

  // An element may take megabytes.
  Chunk next(int64_t most) override { return IndexedSource::next(std::min<int64_t>(most, 8)); }

  std::optional<RandomAccess> random_access() override {
    std::optional<RandomAccess> access = IndexedSource::random_access();
    access->glance = [this](std::span<const int64_t> positions, const FieldSet& wanted) {
      FieldSet unread;
      for (const Field& field : *images_->signature) {
        if (!wanted.contains(field.name)) unread.insert(field.name);
      }
      return elements(positions, unread);
    };
    return access;
  }

 private:
  Chunk fetch(std::span<const int64_t> positions) override { return elements(positions, unread_); }

  Chunk elements(std::span<const int64_t> positions, const FieldSet& unread) const {
    Chunk chunk{images_->signature, std::ssize(positions)};
    std::vector<std::vector<Tensor>> fields(chunk.signature->size());
    for (const int64_t position : positions) {
      throw_if_cancelled();
      auto field = fields.begin();
      for (Tensor& value : images_->element(position, unread)) (field++)->push_back(std::move(value));
      chunk.origins.append(records_, position);
    }
    for (std::vector<Tensor>& rows : fields) {
      const bool are_scalars = !rows.empty() && rows.front().shape().rank() == 0;
      chunk.columns.push_back(are_scalars ? joined_rows(rows) : Column(std::move(rows)));
    }
    return chunk;
  }

  std::shared_ptr<AnnotatedImages> images_;
  RecordNamesPtr records_;
  FieldSet unread_;
};

}  // namespace

Tensor AnnotatedImages::rows_of(int64_t image, const void* table, DType dtype, const Shape& row) const {
  Tensor rows = Tensor::empty(dtype, row.with_leading(objects().count(image)));
  if (rows.count() > 0)
    std::memcpy(rows.data(), static_cast<const std::byte*>(table) + objects().first(image) * rows.row_bytes(),
                rows.byte_size());
  return rows;
}

NamedFile annotation_file(const Parameters& parameters) {
  std::vector<NamedFile> files = parameters.files("path");
  if (files.size() != 1)
    fail("path names {}, but this node reads one. Join several nodes with concatenate.",
         count_of(std::ssize(files), "file"));
  return std::move(files.front());
}

Tensor scalar_of(const BytesView& value) {
  Tensor scalar = Tensor::empty(DType::Bytes, {});
  scalar.values<BytesView>()[0] = value;
  scalar.keep_contents();
  return scalar;
}

void describe_annotated_images(const NodeSetup& node, const std::shared_ptr<AnnotatedImages>& images,
                               NodeFacts& facts) {
  const Objects& objects = images->objects();
  node.state->get_shared<FileList>([&] { return std::shared_ptr<FileList>(images, &images->files); });
  facts.signature = images->signature;
  facts.source = {.class_names = objects.class_names, .path_prefixes = {images->folder}};
  facts.count = std::ssize(objects.ends);
  facts.summary =
      count_of(*facts.count, "image") + " · " + count_of(std::ssize(objects.labels), "annotation");
  for (const std::string& warning : objects.warnings)
    facts.warnings.push_back({.message = warning, .parameter = "path", .code = "files-left-out"});
}

StreamPtr open_annotated_images(const StreamContext& context, std::shared_ptr<AnnotatedImages> images) {
  if (context.node().parameters.need_item()) {  // the check could not see these
    for (const std::string& warning : images->objects().warnings) context.warn(warning);
  }
  return std::make_unique<AnnotatedImagesStream>(std::move(images), context.unread_fields());
}

}  // namespace headrace
