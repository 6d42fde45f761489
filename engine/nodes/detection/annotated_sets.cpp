#include "nodes/detection/annotated_sets.h"

#include <algorithm>

#include "formats/annotations/json_lists.h"
#include "io/file.h"
#include "io/listing.h"
#include "nodes/detection/source_guesses.h"

namespace headrace::data_sets {
namespace {

namespace fs = std::filesystem;

// A folder with more has one for each image, and they are of another kind.
constexpr size_t kMostLookedInto = 32;

std::vector<AnnotatedSet> yolo_sets(const std::string& file) {
  const Bytes text = read_file_up_to(file, kMaxYamlBytes);
  const Value data = parse_yaml(text.view());
  std::vector<AnnotatedSet> sets;
  for (const char* part : {"train", "val", "test"}) {
    if (const Value* places = data.find(part);
        places != nullptr && !places->is_null() && (data.find("names") || data.find("nc")))
      sets.push_back({"yolo", part, file, "", {{"part", Value::scalar(part)}}});
  }
  return sets;
}

// Beside the file, or in a folder near it. Where the parts' images have the same names, the folder that is
// named like the file is taken.
std::string folder_of_images(const fs::path& file, const std::string& image) {
  std::vector<fs::path> places{file.parent_path()};
  for (const fs::path& above : {file.parent_path(), file.parent_path().parent_path()}) {
    for (const fs::path& folder : {above, above / "images"}) {
      if (std::error_code ignored; !fs::is_directory(folder, ignored)) continue;
      places.push_back(folder);
      for (const std::string& name : list_folder(folder).folders) places.push_back(folder / name);
    }
  }
  std::erase_if(places, [&](const fs::path& place) {
    std::error_code ignored;
    return !fs::exists(place / image, ignored);
  });
  if (places.empty() || places.front() == file.parent_path()) return {};
  const auto named = std::ranges::find_if(places, [&](const fs::path& place) {
    return file.stem().string().find(place.filename()) != std::string::npos;
  });
  return named != places.end() ? *named : places.front();
}

std::vector<AnnotatedSet> coco_sets(const std::string& file) {
  struct SeenEnough {};
  std::map<std::string, Value, std::less<>> firsts;
  try {
    for_each_listed_object(*open_reader(file),
                           [&](std::string_view list, std::string_view text, int64_t /*offset*/) {
                             if ((list == "images" || list == "annotations") && !firsts.contains(list))
                               firsts.emplace(list, parse_yaml(text));
                             if (firsts.size() == 2) throw SeenEnough();
                           });
    return {};
  } catch (const SeenEnough&) {
    const Value* name = firsts["images"].find("file_name");
    if (name == nullptr) return {};
    Value with = Value::list();
    for (const auto& [key, word] : {std::pair{"bbox", "boxes"},
                                    {"segmentation", "masks"},
                                    {"keypoints", "keypoints"},
                                    {"caption", "captions"}}) {
      const Value* value = firsts["annotations"].find(key);
      if (value != nullptr && !value->is_null() && *value != Value::list())
        with.items.push_back(Value::scalar(word));
    }
    const fs::path path(file);
    const std::vector<std::string> words = words_of((path.parent_path().filename() / path.stem()).string());
    const auto split = std::ranges::find_if(words, names_a_split);
    return {{"coco",
             split != words.end() ? *split : "",
             file,
             folder_of_images(path, name->text),
             {{"with", with}}}};
  }
}

}  // namespace

std::vector<AnnotatedSet> annotated_sets(const Files& files) {
  std::vector<AnnotatedSet> sets;
  for (const auto& [extensions, sets_in] : {std::pair{"yaml yml", &yolo_sets}, {"json", &coco_sets}}) {
    Files found;
    std::ranges::copy_if(files, std::back_inserter(found), [&, wanted = extensions](const std::string& file) {
      return has_word(wanted, extension_of(file));
    });
    if (!sets.empty() || found.size() > kMostLookedInto) continue;
    for (const std::string& file : found) {
      try {
        std::ranges::move(sets_in(file), std::back_inserter(sets));
      } catch (const Error&) {
        continue;  // it is some other file
      }
    }
  }
  return sets;
}

}  // namespace headrace::data_sets
