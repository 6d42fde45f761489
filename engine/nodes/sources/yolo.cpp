#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/text.h"
#include "formats/annotations/yolo_labels.h"
#include "io/file.h"
#include "io/listing.h"
#include "kernels/image/codecs/decode.h"
#include "nodes/detection/source_guesses.h"
#include "nodes/sources/annotated_images.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostClasses = 100'000;
constexpr size_t kLabelFilesAtOnce = 1024;
constexpr size_t kReadingThreads = 8;

std::vector<Value> items_of(const Value& value) { return value.is_list() ? value.items : std::vector{value}; }

class YoloImages : public AnnotatedImages {
 public:
  YoloImages(const Parameters& parameters, const NamedFile& file)
      : AnnotatedImages(parameters),
        base_(parameters.directory()),
        beside_(fs::path(file.name).parent_path()) {
    if (is_remote(file.path))
      fail("yolo reads a file for each image before it starts, so {} must be local.", file.path);
    std::vector<std::string> images;
    try {
      const Bytes text = read_file_up_to(file.path, kMaxYamlBytes);
      const Value data = parse_yaml(text.view());
      read_classes(data);
      images = list_images(data, parameters.text("part"));
    } catch (const Error& error) {
      fail("{}: {}", file.path, error.what());
    }
    read_labels(images, parameters.text("on_error") == "skip");
    files.add(file.name);

    Signature fields{{"image", {DType::Bytes, {}}},
                     {"boxes", {DType::Float32, {kUnknownSize, 4}}},
                     {"labels", {DType::Int64, {kUnknownSize}}}};
    if (labels_.keypoints > 0)
      fields.push_back({"keypoints", {DType::Float32, {kUnknownSize, labels_.keypoints, 3}}});
    fields.push_back({"path", {DType::Bytes, {}}});
    signature = make_signature(std::move(fields));
  }

  const Objects& objects() const override { return labels_; }

  std::vector<Tensor> element(int64_t image, const FieldSet& unread) const override {
    Tensor contents = scalar_of(files.contents(image));
    const Tensor boxes = rows_of(image, labels_.boxes.data(), DType::Float32, {4});
    const Tensor points = rows_of(image, labels_.points.data(), DType::Float32, {labels_.keypoints, 3});
    // A file that is no image fails where it is decoded, so that it can be skipped there. Its boxes are NaN.
    std::array<float, 3> scale{NAN, NAN, 1};
    if (boxes.count() > 0 &&
        (!unread.contains("boxes") || (points.count() > 0 && !unread.contains("keypoints")))) {
      try {
        contents = loaded(contents);
        const image::Size size =
            image::EncodedImage(contents.values<BytesView>()[0].view(), {.channels = 0}).size();
        scale = {static_cast<float>(size.width), static_cast<float>(size.height), 1};
      } catch (const Error& error) {
        if (!is_bad_data(error.problem)) throw;
      }
    }
    for (int64_t i = 0; i < boxes.count(); ++i) boxes.values<float>()[i] *= scale[i % 2];
    for (int64_t i = 0; i < points.count(); ++i) points.values<float>()[i] *= scale[i % 3];
    std::vector<Tensor> values{unread.contains("image") ? scalar_of({}) : contents, boxes,
                               rows_of(image, labels_.labels.data(), DType::Int64, {})};
    if (labels_.keypoints > 0) values.push_back(points);
    values.push_back(scalar_of(files.field(image)));
    return values;
  }

 private:
  void read_classes(const Value& data) {
    const auto count = [](const std::string& text, std::string_view what, int64_t most) {
      const std::optional<int64_t> number = parse_integer(text);
      if (!number || *number < 0 || *number > most)
        fail("{} must be a whole number up to {}, not {:?}.", what, format_count(most), text);
      return *number;
    };
    std::vector<std::string>& names = labels_.class_names;
    if (const Value* given = data.find("names")) {
      for (const Value& name : given->items) names.push_back(name.text);
      for (const Value::Entry& entry : given->entries) {
        const size_t label = count(entry.key, "each key of names", kMostClasses);
        names.resize(std::max(names.size(), label + 1));
        names[label] = entry.value.text;
      }
    }
    labels_.classes = names.empty() && data.find("nc") != nullptr
                          ? count(data.find("nc")->text, "nc", kMostClasses)
                          : std::ssize(names);
    if (const Value* shape = data.find("kpt_shape")) {
      if (shape->items.size() != 2 || (shape->items[1].text != "2" && shape->items[1].text != "3"))
        fail("kpt_shape must be the number of keypoints, and 2 or 3.");
      labels_.keypoints = count(shape->items[0].text, "the number of keypoints", kMaxKeypoints);
      labels_.keypoint_values = shape->items[1].text == "2" ? 2 : 3;
    }
  }

  // `path` is often that of the machine where the set was made, and Roboflow starts each part with a `../`
  // too many.
  fs::path locate(const Value& data, std::string place) const {
    std::ranges::replace(place, '\\', '/');
    const fs::path stated = beside_ / (data.find("path") != nullptr ? data.find("path")->text : "") / place;
    for (const fs::path& each :
         {stated, beside_ / place, beside_ / (place.starts_with("../") ? place.substr(3) : place)}) {
      if (std::error_code ignored; fs::exists(base_ / each, ignored)) return each.lexically_normal();
    }
    fail("there is no {}.", (base_ / stated).lexically_normal().string());
  }

  // A part is a folder, a text file with an image on each line, or a list of those.
  std::vector<std::string> list_images(const Value& data, const std::string& part) {
    const Value* places = data.find(part);
    if (places == nullptr || places->is_null()) {
      std::vector<std::string> parts = data.keys();
      std::erase_if(parts, [&](const std::string& key) {
        return !has_word("train val valid test minival", key) || data.find(key)->is_null();
      });
      fail("it has no part called {}. {}", part,
           parts.empty() ? "A YOLO data.yaml has train and val." : suggest_name(part, parts));
    }
    std::vector<std::string> images;
    for (const Value& each : items_of(*places)) {
      const fs::path place = locate(data, each.text);
      const bool is_folder = fs::is_directory(base_ / place);
      folder = is_folder ? place : place.parent_path();
      for (const std::string& name : is_folder ? list_files_under(base_ / place) : lines_of(base_ / place)) {
        if (has_word(kPhotoExtensions, extension_of(name)))
          add_listed(images, (fs::path(folder) / name).lexically_normal());
      }
    }
    if (images.empty()) fail("its part {} has no images.", part);
    return images;
  }

  static std::vector<std::string> lines_of(const fs::path& list) {
    const Bytes text = read_file(list.string());
    std::vector<std::string> lines;
    for (const auto range : std::views::split(text.view(), '\n')) {
      std::string line(range.begin(), range.end());
      std::ranges::replace(line, '\\', '/');
      add_listed(lines, line.substr(0, line.find_last_not_of(" \r") + 1));
    }
    return lines;
  }

  struct LabelFile {
    std::string path;
    std::string name;  // as the pipeline would name it; empty if there is no such file
    Bytes text;
    std::optional<Error> fault;
  };

  // Several are read at once, as each may wait for a disk or a file server.
  std::vector<LabelFile> label_files(std::span<const std::string> images, bool are_absolute) const {
    const fs::path base = fs::absolute(base_ / ".").lexically_normal();
    std::vector<LabelFile> all(images.size());
    const auto read = [&](size_t index) {
      throw_if_cancelled();
      LabelFile& file = all[index];
      file.path = yolo::label_path((base / images[index]).lexically_normal());
      if (std::error_code ignored; !fs::exists(file.path, ignored)) return;
      file.name = are_absolute ? file.path : fs::path(file.path).lexically_relative(base).string();
      try {
        file.text = read_file(file.path);
      } catch (const Error& error) {
        file.fault = error;
      }
    };
    wait_for_all(all.size(), read, kReadingThreads);
    return all;
  }

  void read_labels(std::span<const std::string> images, bool skips) {
    std::vector<std::string> found;
    std::string first_fault;
    for (size_t next = 0; next < images.size();) {
      const auto some = images.subspan(next, std::min(kLabelFilesAtOnce, images.size() - next));
      for (const LabelFile& file : label_files(some, fs::path(images.front()).is_absolute())) {
        const std::string& image = images[next++];
        if (!file.name.empty()) found.push_back(file.name);
        try {
          if (file.fault) throw Error(*file.fault);
          labels_.add_image(file.text.view());
          files.add(image);
        } catch (const Error& error) {
          if (first_fault.empty()) first_fault = fmt::format("{}: {}", file.path, error.what());
          if (!skips) throw Error(first_fault);
        }
      }
    }
    if (!first_fault.empty())
      labels_.warnings.push_back(fmt::format("left out {} with bad labels, such as {}",
                                             count_of(std::ssize(images) - files.size(), "image"),
                                             first_fault));
    if (found.empty())
      labels_.warnings.push_back(fmt::format("no image has a label file, such as {}.",
                                             yolo::label_path(fs::absolute(base_ / images.front()))));
    for (const std::string& name : found) files.add(name);
  }

  fs::path base_;
  fs::path beside_;  // the folder of data.yaml, as the pipeline names it
  yolo::Labels labels_;
};

}  // namespace

NodeDescriptor yolo_node() {
  return {.type = "yolo",
          .title = "YOLO",
          .help =
              "Each image of a YOLO data set, as `image` (the file), `boxes` in pixels, `labels`, `path`, "
              "and for poses `keypoints`.",
          .parameters = {{.name = "path", .type = ParameterType::Files, .help = "The data.yaml."},
                         {.name = "part",
                          .type = ParameterType::Text,
                          .help = "Which of its parts to read, such as val.",
                          .default_value = "train"}},
          .traits = source_traits(kNoFiles),
          .describe = AnnotatedSource<YoloImages>::describe,
          .open = AnnotatedSource<YoloImages>::open};
}

}  // namespace headrace
