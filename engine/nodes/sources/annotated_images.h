#pragma once

#include "formats/annotations/objects.h"
#include "nodes/common/common.h"
#include "nodes/common/file_list.h"

// What the coco and yolo nodes share.
namespace headrace {

class AnnotatedImages {
 public:
  explicit AnnotatedImages(const Parameters& parameters) : files(parameters.directory()) {}
  virtual ~AnnotatedImages() = default;

  virtual const Objects& objects() const = 0;
  // One tensor for each field. Those that are `unread` need not hold their values.
  virtual std::vector<Tensor> element(int64_t image, const FieldSet& unread) const = 0;

  FileList files;  // the images, and then the files that describe them
  SignaturePtr signature;
  std::string folder;  // that the images' names start with

 protected:
  // An image's rows of a table that has one for each object.
  Tensor rows_of(int64_t image, const void* table, DType dtype, const Shape& row) const;
};

// The one file that `path` names.
NamedFile annotation_file(const Parameters& parameters);
Tensor scalar_of(const BytesView& value);

void describe_annotated_images(const NodeSetup& node, const std::shared_ptr<AnnotatedImages>& images,
                               NodeFacts& facts);
StreamPtr open_annotated_images(const StreamContext& context, std::shared_ptr<AnnotatedImages> images);

// A node whose `Images` are made from its parameters and the file that `path` names.
template <typename Images>
struct AnnotatedSource {
  static void describe(const NodeSetup& node, NodeFacts& facts) {
    facts.access = Access::Random;
    if (!node.parameters.need_item())
      describe_annotated_images(node, images_of(node, node.parameters), facts);
  }

  static StreamPtr open(const StreamContext& context) {
    return open_annotated_images(context, images_of(context.node(), context.parameters()));
  }

 private:
  static std::shared_ptr<Images> images_of(const NodeSetup& node, const Parameters& resolved) {
    return node.prepared<Images>(resolved, [](const Parameters& parameters) {
      return about_parameter("path", ProblemKind::Data, [&] {
        return std::make_shared<Images>(parameters, annotation_file(parameters));
      });
    });
  }
};

}  // namespace headrace
