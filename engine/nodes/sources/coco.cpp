#include "formats/annotations/coco.h"

#include <algorithm>

#include "core/text.h"
#include "nodes/sources/annotated_images.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

coco::Parts parts_of(const Parameters& parameters) {
  const std::vector<std::string> words = parameters.texts("with");
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  return {has("boxes"), has("masks"), has("keypoints"), has("captions")};
}

class CocoImages : public AnnotatedImages {
 public:
  CocoImages(const Parameters& parameters, const NamedFile& file)
      : AnnotatedImages(parameters), parts_(parts_of(parameters)) {
    folder = parameters.has("images") ? parameters.folder("images").name
                                      : fs::path(file.name).parent_path().string();
    annotations_ = std::make_unique<coco::Annotations>(
        file.path, parts_, parameters.text("on_error") == "skip",
        [&](std::string_view name) { files.add(resolve_path(folder, name)); });
    // A few may be missing from a download, but none at all means another folder.
    const auto is_there = [&](int64_t image) {
      return is_remote(files.name(image)) || fs::exists(files.name(image));
    };
    if (files.size() > 0 && !is_there(0) && !is_there(files.size() / 2) && !is_there(files.size() - 1))
      fail("there is no {}. Set images to the folder that each file_name starts from.", files.name(0));
    files.add(file.name);

    constexpr int64_t kAny = kUnknownSize;
    Signature fields{{"image", {DType::Bytes, {}}}};
    if (parts_.boxes) fields.push_back({"boxes", {DType::Float32, {kAny, 4}}});
    if (parts_.has_objects())
      fields.insert(fields.end(), {{"labels", {DType::Int64, {kAny}}}, {"iscrowd", {DType::Bool, {kAny}}}});
    if (parts_.masks) fields.push_back({"masks", {DType::UInt8, {kAny, kAny, kAny}}});
    if (parts_.keypoints)
      fields.push_back({"keypoints", {DType::Float32, {kAny, annotations_->keypoints, 3}}});
    if (parts_.captions) fields.push_back({"captions", {DType::Bytes, {kAny}}});
    fields.insert(fields.end(), {{"image_id", {annotations_->has_text_ids ? DType::Bytes : DType::Int64, {}}},
                                 {"path", {DType::Bytes, {}}}});
    signature = make_signature(std::move(fields));
  }

  const Objects& objects() const override { return *annotations_; }

  std::vector<Tensor> element(int64_t image, const FieldSet& unread) const override {
    const coco::Annotations& all = *annotations_;
    const bool draws_masks = parts_.masks && !unread.contains("masks");
    const auto details = all.details(
        image, {.masks = draws_masks, .keypoints = parts_.keypoints, .captions = parts_.captions});
    std::vector<Tensor> values{scalar_of(unread.contains("image") ? BytesView() : files.contents(image))};
    if (parts_.boxes) values.push_back(rows_of(image, all.boxes.data(), DType::Float32, {4}));
    if (parts_.has_objects()) {
      values.push_back(rows_of(image, all.labels.data(), DType::Int64, {}));
      values.push_back(rows_of(image, all.crowds.data(), DType::Bool, {}));
    }
    if (parts_.masks) values.push_back(draws_masks ? details.masks : Tensor::empty(DType::UInt8, {0, 0, 0}));
    if (parts_.keypoints) values.push_back(details.keypoints);
    if (parts_.captions) values.push_back(details.captions);
    const std::string& id = all.images[image].id;
    values.push_back(all.has_text_ids ? Tensor::scalar(Bytes(id))
                                      : Tensor::scalar(parse_integer(id).value_or(0)));
    values.push_back(scalar_of(files.field(image)));
    return values;
  }

 private:
  coco::Parts parts_;
  std::unique_ptr<coco::Annotations> annotations_;
};

}  // namespace

NodeDescriptor coco_node() {
  return {.type = "coco",
          .title = "COCO",
          .help =
              "Each image of a COCO annotation file, as `image` (the file, read at first use), `image_id` "
              "and `path`. Its objects come as `labels`, `iscrowd` and what `with` names.",
          .parameters = {{.name = "path", .type = ParameterType::Files, .help = "The JSON file."},
                         {.name = "images",
                          .type = ParameterType::Folder,
                          .help = "The folder that each file_name starts from.",
                          .when_absent = "the file's own"},
                         {.name = "with",
                          .type = ParameterType::TextList,
                          .help = "What to read: any of boxes, masks, keypoints and captions.",
                          .default_value = "boxes",
                          .words = {"boxes", "masks", "keypoints", "captions"}}},
          .traits = source_traits(kNoFiles),
          .describe = AnnotatedSource<CocoImages>::describe,
          .open = AnnotatedSource<CocoImages>::open};
}

}  // namespace headrace
