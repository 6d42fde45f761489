#include "formats/annotations/coco.h"

#include <simdjson.h>

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <unordered_map>

#include "core/error.h"
#include "core/text.h"
#include "formats/annotations/instance_mask.h"
#include "formats/annotations/json_lists.h"
#include "io/location.h"

namespace headrace::coco {
namespace {

using Json = simdjson::dom::element;

constexpr int64_t kMaxMaskPixels = int64_t{1} << 28;
constexpr int64_t kMostNamedClasses = 100'000;

// `text` must be padded. The result lasts until this thread's next call.
Json parsed(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  Json object;
  if (const auto error = parser.parse(text.data(), text.size(), false).get(object))
    fail("it is not valid JSON: {}", simdjson::error_message(error));
  return object;
}

std::optional<Json> find(Json object, std::string_view key) {
  Json value;
  return object[key].get(value) == simdjson::SUCCESS && !value.is_null() ? std::optional(value)
                                                                         : std::nullopt;
}

template <typename T>
T as(std::optional<Json> value, std::string_view key, std::string_view expected) {
  if (!value) fail("it has no {}.", key);
  T result;
  if (value->get(result) != simdjson::SUCCESS) fail("{} must be {}.", key, expected);
  return result;
}

// Some tools write 3.0 or true.
int64_t whole(std::optional<Json> value, std::string_view key) {
  if (value && value->is_bool()) return as<bool>(value, key, "") ? 1 : 0;
  if (value && value->is_int64()) return as<int64_t>(value, key, "");
  const auto number = as<double>(value, key, "a whole number");
  if (number != std::floor(number) || std::abs(number) > 1e15)
    fail("{} must be a whole number, not {}.", key, number);
  return static_cast<int64_t>(number);
}

const std::vector<double>& numbers(std::optional<Json> value, std::string_view key) {
  thread_local std::vector<double> all;
  all.clear();
  for (const Json item : as<simdjson::dom::array>(value, key, "a list of numbers")) {
    all.push_back(as<double>(item, key, "a list of numbers"));
    if (std::abs(all.back()) > kMaxCoordinate) fail("{} has {}, which is in no image.", key, all.back());
  }
  return all;
}

std::string id_in(Json object, std::string_view key) {
  const std::optional<Json> id = find(object, key);
  return id && id->is_string() ? std::string(as<std::string_view>(id, key, ""))
                               : std::to_string(whole(id, key));
}

// Checks a segmentation, and draws it unless the mask has no pixels. Returns the size that it states, if any.
std::array<int64_t, 2> draw(Json shape, const Mask& mask) {
  if (shape.is_array()) {
    const auto polygons = as<simdjson::dom::array>(shape, "segmentation", "");
    const auto draw_one = [&](Json polygon) {
      const std::vector<double>& coordinates = numbers(polygon, "a polygon");
      if (mask.pixels != nullptr) draw_polygon(coordinates, mask);
    };
    if (polygons.size() > 0 && (*polygons.begin()).is_number()) {
      draw_one(shape);
    } else {
      for (const Json polygon : polygons) draw_one(polygon);
    }
    return {};
  }
  const std::vector<double> size = numbers(find(shape, "size"), "size");
  if (size.size() != 2 || std::min(size[0], size[1]) < 1) fail("size must be [height, width].");
  const std::array sides{static_cast<int64_t>(size[0]), static_cast<int64_t>(size[1])};
  const std::optional<Json> counts = find(shape, "counts");
  std::vector<int64_t> runs;
  if (counts && counts->is_string()) {
    runs = unpack_runs(as<std::string_view>(counts, "counts", ""));
  } else {
    for (const Json run : as<simdjson::dom::array>(counts, "counts", "a list or text"))
      runs.push_back(whole(run, "counts"));
  }
  int64_t left = sides[0] * sides[1];
  for (const int64_t run : runs) {
    if (run < 0 || run > left) fail("counts does not fit a mask of [{}, {}].", sides[0], sides[1]);
    left -= run;
  }
  if (mask.pixels != nullptr && sides == std::array{mask.height, mask.width}) draw_runs(runs, mask);
  return sides;
}

// LVIS has only a URL, which ends with the folder and the name.
std::string_view file_name_in(Json image) {
  if (find(image, "file_name") || !find(image, "coco_url"))
    return as<std::string_view>(find(image, "file_name"), "file_name", "text");
  const auto url = as<std::string_view>(find(image, "coco_url"), "coco_url", "text");
  return url.substr(url.rfind('/', url.rfind('/') - 1) + 1);
}

}  // namespace

class Annotations::Indexer {
 public:
  Indexer(Annotations& result, Parts parts, bool skips) : result_(result), parts_(parts), skips_(skips) {}

  void read() {
    const std::unique_ptr<Reader> file = open_reader(result_.path_);
    if (!file->compressed() && !is_remote(result_.path_)) result_.file_ = open_random_access(result_.path_);
    std::array<int64_t, 3> seen{};
    for_each_listed_object(*file, [&](std::string_view list, std::string_view text, int64_t offset) {
      const size_t kind = list == "annotations" ? 0 : list == "images" ? 1 : list == "categories" ? 2 : 3;
      if (kind == 3) return;
      Slot* owner = nullptr;
      try {
        const Json object = parsed(text);
        if (kind == 0) add_annotation(object, *(owner = &slot_of(id_in(object, "image_id"))), text, offset);
        if (kind == 1) add_image(object);
        if (kind == 2) add_category(object);
      } catch (const Error& error) {
        refuse(owner, fmt::format("{}[{}]: {}", list, seen[kind], error.what()));
      }
      if (++seen[kind] % 4096 == 0)
        working_.set(entries_.size() * sizeof(Entry) + slots_.size() * 2 * sizeof(Slot) +
                     result_.texts_.size());
    });
    if (listed_.empty()) fail("it lists no images. A COCO file has `images` and `annotations`.");
    if (parts_.masks && !has_masks_ && !entries_.empty())
      fail("no annotation has a segmentation. Take masks out of `with`.");
    if (parts_.keypoints && result_.keypoints == 0)
      fail("no annotation has keypoints. Take them out of `with`.");
  }

  void finish(const std::function<void(std::string_view)>& add_image) {
    int64_t total = 0;
    for (Slot* slot : listed_) {
      if (parts_.masks) check_mask_size(*slot);
      if (slot->is_bad) continue;
      slot->next = total;
      result_.ends.push_back(total += slot->count);
      result_.images.push_back(slot->image);
      add_image(slot->name);
    }
    const bool has_details = parts_.masks || parts_.keypoints || parts_.captions;
    result_.boxes.resize(total);
    result_.labels.resize(total);
    result_.crowds.resize(total);
    result_.places_.resize(has_details ? total : 0);
    int64_t orphans = 0;
    for (; !entries_.empty(); entries_.pop_front()) {
      const Entry& entry = entries_.front();
      orphans += entry.slot->name.empty() ? 1 : 0;
      if (entry.slot->name.empty() || entry.slot->is_bad) continue;
      const int64_t object = entry.slot->next++;
      result_.boxes[object] = entry.box;
      result_.labels[object] = entry.label;
      result_.crowds[object] = entry.is_crowd ? 1 : 0;
      if (has_details) result_.places_[object] = {entry.offset, entry.size};
    }
    if (orphans > 0)
      result_.warnings.push_back(
          fmt::format("left out {} whose image_id is that of no image.", count_of(orphans, "annotation")));
    if (const int64_t skipped = std::ssize(listed_) - std::ssize(result_.images); skipped > 0)
      result_.warnings.push_back(fmt::format("left out {} with bad annotations, such as {}",
                                             count_of(skipped, "image"), first_fault_));
    result_.charge.set(total * (sizeof(Box) + sizeof(int64_t) + 1) + result_.places_.size() * sizeof(Place) +
                       result_.images.size() * (sizeof(Image) + sizeof(int64_t)) + result_.texts_.size());
  }

 private:
  // An image, which its annotations may come before.
  struct Slot {
    Image image;
    std::string name;
    std::array<int64_t, 2> mask_size{};
    int64_t count = 0;
    int64_t next = 0;
    bool is_bad = false;
  };
  struct Entry {
    Slot* slot;
    Box box{};
    int64_t label = 0;
    int64_t offset;
    uint32_t size;
    bool is_crowd = false;
  };

  Slot& slot_of(const std::string& id) { return slots_[id]; }

  void refuse(Slot* owner, const std::string& reason) {
    if (!skips_ || owner == nullptr) throw Error(reason);
    owner->is_bad = true;
    if (first_fault_.empty()) first_fault_ = reason;
  }

  void add_image(Json image) {
    const std::string id = id_in(image, "id");
    Slot& slot = slot_of(id);
    if (!slot.name.empty()) fail("another image has the id {} too.", id);
    slot.name = file_name_in(image);
    if (slot.name.empty()) fail("file_name is empty.");
    std::ranges::replace(slot.name, '\\', '/');
    slot.image.id = id;
    result_.has_text_ids = result_.has_text_ids || image["id"].is_string();
    if (parts_.masks)
      slot.image = {id, whole(find(image, "height"), "height"), whole(find(image, "width"), "width")};
    listed_.push_back(&slot);
  }

  void add_category(Json category) {
    const int64_t id = whole(find(category, "id"), "id");
    const std::optional<Json> name = find(category, "name");
    if (id < 0 || id > kMostNamedClasses || !name || !name->is_string()) return;
    result_.class_names.resize(std::max<size_t>(result_.class_names.size(), id + 1));
    result_.class_names[id] = as<std::string_view>(name, "name", "");
  }

  void add_annotation(Json annotation, Slot& slot, std::string_view text, int64_t offset) {
    Entry entry{.slot = &slot, .offset = offset, .size = static_cast<uint32_t>(text.size())};
    if (parts_.boxes) {
      if (!find(annotation, "bbox") && find(annotation, "caption"))
        fail("it has no bbox. For captions, write with: [captions].");
      const std::vector<double>& box = numbers(find(annotation, "bbox"), "bbox");
      if (box.size() != 4 || box[2] < 0 || box[3] < 0)
        fail("bbox must be x, y, width and height, not [{}].", fmt::join(box, ", "));
      entry.box = {static_cast<float>(box[0]), static_cast<float>(box[1]),
                   static_cast<float>(box[0] + box[2]), static_cast<float>(box[1] + box[3])};
    }
    if (parts_.has_objects()) {
      entry.label = whole(find(annotation, "category_id"), "category_id");
      const std::optional<Json> crowd = find(annotation, "iscrowd");
      entry.is_crowd = crowd && whole(crowd, "iscrowd") != 0;
    }
    if (const auto shape = parts_.masks ? find(annotation, "segmentation") : std::nullopt)
      note_mask(*shape, slot);
    if (const auto points = parts_.keypoints ? find(annotation, "keypoints") : std::nullopt)
      note_keypoints(std::ssize(numbers(points, "keypoints")));
    if (parts_.captions) as<std::string_view>(find(annotation, "caption"), "caption", "text");
    if (!result_.file_ && (parts_.masks || parts_.keypoints || parts_.captions)) {
      entry.offset = std::ssize(result_.texts_);
      result_.texts_ += text;
    }
    entries_.push_back(entry);
    ++slot.count;
  }

  void note_mask(Json shape, Slot& slot) {
    const std::array<int64_t, 2> size = draw(shape, {});
    has_masks_ = has_masks_ || size[0] > 0 || shape.at(0).error() == simdjson::SUCCESS;
    if (size[0] > 0 && slot.mask_size[0] > 0 && size != slot.mask_size)
      fail("its mask's size is not that of the image's other masks.");
    if (size[0] > 0) slot.mask_size = size;
  }

  void note_keypoints(int64_t values) {
    if (values == 0) return;
    if (result_.keypoints == 0) result_.keypoints = std::min(values / 3, kMaxKeypoints);
    if (values != 3 * result_.keypoints)
      fail("keypoints has {} numbers, not x, y and visibility for each of {}.", values, result_.keypoints);
  }

  void check_mask_size(Slot& slot) {
    const auto& [id, height, width] = slot.image;
    if (height < 1 || width < 1 || height > kMaxMaskPixels / width ||
        height * width * slot.count > kMaxTensorBytes) {
      refuse(&slot, fmt::format("image {}: it cannot have {} of [{}, {}].", id, count_of(slot.count, "mask"),
                                height, width));
    } else if (slot.mask_size[0] > 0 && slot.mask_size != std::array{height, width}) {
      refuse(&slot, fmt::format("image {}: it is [{}, {}], but a mask of it is [{}].", id, height, width,
                                fmt::join(slot.mask_size, ", ")));
    }
  }

  Annotations& result_;
  Parts parts_;
  bool skips_;
  std::unordered_map<std::string, Slot> slots_;
  std::vector<Slot*> listed_;
  std::deque<Entry> entries_;
  bool has_masks_ = false;
  std::string first_fault_;
  MemoryCharge working_;
};

Annotations::Annotations(std::string path, Parts parts, bool skips,
                         const std::function<void(std::string_view)>& add_image)
    : path_(std::move(path)) {
  try {
    Indexer indexer(*this, parts, skips);
    indexer.read();
    indexer.finish(add_image);
  } catch (Error& error) {
    if (error.problem.message.find(path_) == std::string::npos) error.problem.message.insert(0, path_ + ": ");
    throw;
  }
}

Annotations::Details Annotations::details(int64_t image, Parts wanted) const {
  const auto& [id, height, width] = images[image];
  const auto zeros = [](DType dtype, const Shape& shape) {
    Tensor tensor = Tensor::empty(dtype, shape);
    std::fill_n(tensor.data(), tensor.byte_size(), std::byte{});
    return tensor;
  };
  Details found;
  if (wanted.masks) found.masks = zeros(DType::UInt8, {count(image), height, width});
  if (wanted.keypoints) found.keypoints = zeros(DType::Float32, {count(image), keypoints, 3});
  if (wanted.captions) found.captions = Tensor::empty(DType::Bytes, {count(image)});
  if (!wanted.masks && !wanted.keypoints && !wanted.captions) return found;

  BytesArena arena;
  std::string text;
  try {
    for (int64_t row = 0; row < count(image); ++row) {
      const auto [offset, size] = places_[first(image) + row];
      text.assign(size + simdjson::SIMDJSON_PADDING, ' ');
      file_ ? file_->read_at(offset, std::as_writable_bytes(std::span(text).first(size)))
            : texts_.copy(text.data(), size, offset);
      const Json annotation = parsed(std::string_view(text).substr(0, size));
      if (id_in(annotation, "image_id") != id) fail("an annotation has moved.");
      if (const auto shape = wanted.masks ? find(annotation, "segmentation") : std::nullopt)
        draw(*shape, {found.masks.row(row).values<uint8_t>().data(), height, width});
      if (const auto points = wanted.keypoints ? find(annotation, "keypoints") : std::nullopt) {
        const std::vector<double>& values = numbers(points, "keypoints");
        if (std::ssize(values) == 3 * keypoints)
          std::ranges::copy(values, found.keypoints.row(row).values<float>().begin());
      }
      if (wanted.captions)
        found.captions.values<BytesView>()[row] =
            arena.copy(as<std::string_view>(find(annotation, "caption"), "caption", "text"));
    }
  } catch (const Error& error) {
    fail_as("data-changed", "{} has changed since it was checked: {}", path_, error.what());
  }
  if (wanted.captions) found.captions.keep_contents();
  return found;
}

}  // namespace headrace::coco
