#include "inspect/measures.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "core/data/label_names.h"
#include "core/text.h"
#include "inspect/node_reader.h"
#include "io/file.h"
#include "io/location.h"
#include "kernels/audio/decode.h"
#include "kernels/image/codecs/decode.h"
#include "kernels/video/video.h"
#include "nodes/detection/source_guesses.h"

namespace headrace::inspect {
namespace {

using Role = FieldRoles::Role;

constexpr std::string_view kIdentifiers =
    "id idx index key __key__ path file filename file_name url uuid guid image_id";
constexpr std::string_view kImages = "image img photo encoded";
constexpr std::string_view kSounds = "audio sound wav flac ogg opus mp3 m4a aac";
constexpr std::string_view kVideos = "video mp4 mov avi mkv webm";
// Rows with less than this may be equal by chance, so for them the label and the id count too.
constexpr size_t kBytesThatIdentify = 32;

enum class Medium { Unknown, Image, Sound, Video };

// What a field's name, or a file's extension, says that it holds.
Medium medium_named(std::string_view name) {
  for (const auto& word : words_of(std::string(name))) {
    if (has_word(kSounds, word)) return Medium::Sound;
    if (has_word(kVideos, word)) return Medium::Video;
    if (has_word(kImages, word) || has_word(kPhotoExtensions, word)) return Medium::Image;
  }
  return Medium::Unknown;
}

bool is_picture(const TensorType& type) {
  const Shape& shape = type.shape;
  return type.dtype == DType::UInt8 &&
         (shape.rank() == 2 || (shape.rank() == 3 && shape[2] >= 1 && shape[2] <= 4));
}

Role role_of(const Field& field, const Column& column) {
  const std::string name = lower_ascii(field.name);
  if (has_word(kIdentifiers, name)) return Role::Identifier;
  if (is_picture(field.type)) return Role::Array;
  if (field.type != TensorType{DType::Bytes, {}}) return Role::Value;
  const BytesView& first = text_of(values_of(column, 0));
  if (first.is_deferred() || has_word(kPhotoExtensions, name)) return Role::File;
  return looks_binary(first.view()) ? Role::File : Role::Value;
}

// Whether a field holds the name of an image, a sound or a video.
bool names_media(const Field& field, const Column& column) {
  return field.type == TensorType{DType::Bytes, {}} &&
         medium_named(extension_of(std::string(text_of(values_of(column, 0)).identity()))) != Medium::Unknown;
}

class Measurer {
 public:
  Measurer(const Chunk& chunk, const FieldRoles& fields)
      : chunk_(chunk), fields_(fields), rest_(chunk.size), bytes_(chunk.size) {
    found_.hashes.resize(chunk.size);
  }

  Measures run() {
    const bool has_media = fields_.has_media();
    for (size_t field = 0; field < chunk_.columns.size(); ++field) {
      const Role role = fields_.roles[field];
      if (role == Role::File || role == Role::Path) {
        for (int64_t row = 0; row < chunk_.size; ++row) add_file(field, row);
      } else {
        add_values(field, role == Role::Array || role == Role::Value);
      }
    }
    for (int64_t row = 0; row < chunk_.size; ++row) {
      uint64_t& hash = found_.hashes[row];
      if (!has_media && bytes_[row] < kBytesThatIdentify) hash ^= rest_[row];
      hash = found_.broken.contains(row) ? 0 : hash | 1;
    }
    return std::move(found_);
  }

 private:
  void add_values(size_t index, bool is_content) {
    const auto& [name, type] = (*chunk_.signature)[index];
    const Column& column = chunk_.columns[index];
    const bool is_text = type == TensorType{DType::Bytes, {}};
    const bool has_lengths = fields_.roles[index] == Role::Value && (is_text || !type.shape.is_known());
    std::vector<int64_t>* lengths =
        has_lengths ? &found_.sizes[name + (is_text ? ": bytes" : ": length")] : nullptr;
    for (int64_t row = 0; row < chunk_.size; ++row) {
      const std::span<const std::byte> values = values_of(column, row);
      uint64_t& hash = is_content ? found_.hashes[row] : rest_[row];
      size_t size = type.dtype == DType::Bytes ? 0 : values.size();
      if (type.dtype != DType::Bytes) hash = XXH3_64bits_withSeed(values.data(), size, hash);
      for (size_t at = 0; type.dtype == DType::Bytes && at < values.size(); at += sizeof(BytesView)) {
        const std::string_view text = text_of(values.subspan(at)).identity();
        hash = XXH3_64bits_withSeed(text.data(), text.size(), hash);
        size += text.size();
      }
      if (size == 0 || has_nan(type.dtype, values)) found_.gaps[name].push_back(row);
      if (lengths != nullptr)
        lengths->push_back(is_text ? static_cast<int64_t>(size) : column.row(row).shape()[0]);
      if (fields_.roles[index] == Role::Array) add_array(name, column.row(row), row);
      if (!is_content || fields_.has_media()) continue;
      // A text stands for its sample only if it is most of it.
      if (is_text && size > kBytesThatIdentify && size > 2 * bytes_[row])
        set_likeness(row, likeness_of(text_of(values).view()));
      else if (!found_.likenesses.empty() && 2 * size > bytes_[row])
        found_.likenesses[row] = {};
      bytes_[row] += size;
    }
  }

  static bool has_nan(DType dtype, std::span<const std::byte> values) {
    const auto any = [&]<typename T>(T /*type*/) {
      const std::span numbers(reinterpret_cast<const T*>(values.data()), values.size() / sizeof(T));
      return std::ranges::any_of(numbers, [](T number) { return std::isnan(number); });
    };
    return dtype == DType::Float32 ? any(0.0F) : dtype == DType::Float64 && any(0.0);
  }

  void set_likeness(int64_t row, const Likeness& likeness) {
    if (likeness == Likeness() && found_.likenesses.empty()) return;
    found_.likenesses.resize(chunk_.size);
    found_.likenesses[row] = likeness;
  }

  // A mask comes after its image, and says less.
  void add_picture(const std::string& name, image::Size size, const image::Image* pixels, int64_t row) {
    found_.sizes[name + ": width"].push_back(size.width);
    found_.sizes[name + ": height"].push_back(size.height);
    if (std::min(size.width, size.height) < kTinySide && (found_.tiny.empty() || found_.tiny.back() != row))
      found_.tiny.push_back(row);
    if (pixels != nullptr && (found_.likenesses.empty() || found_.likenesses[row] == Likeness()))
      set_likeness(row, likeness_of(*pixels));
  }

  void add_array(const std::string& name, const Tensor& tensor, int64_t row) {
    if (tensor.count() == 0 || std::max(tensor.shape()[0], tensor.shape()[1]) > image::kMaxSide ||
        tensor.count() > image::kMaxPixels)
      return;
    const image::Image pixels = image::Image::of(tensor);
    add_picture(name, pixels.size, &pixels, row);
  }

  void add_file(size_t index, int64_t row) {
    const std::string& name = (*chunk_.signature)[index].name;
    const BytesView& value = text_of(values_of(chunk_.columns[index], row));
    const bool is_path = fields_.roles[index] == Role::Path;
    try {
      const Bytes file = is_path ? read_file(resolve_path(fields_.directory, value.view())) : value.loaded();
      found_.hashes[row] = XXH3_64bits_withSeed(file.view().data(), file.view().size(), found_.hashes[row]);
      found_.sizes[(is_path ? "file" : name) + ": bytes"].push_back(std::ssize(file.view()));
      add_media(is_path ? "file" : name, file.view(),
                medium_named(is_path ? extension_of(std::string(value.view())) : name), row);
    } catch (const Error& error) {
      found_.broken.emplace(row, error.problem.message);
    }
  }

  void add_media(const std::string& name, std::string_view file, Medium named, int64_t row) {
    if (video::is_video_file(file) && add_video(name, file, row)) return;
    if (audio::is_sound_file(file)) return add_sound(name, file, row);
    std::optional<image::EncodedImage> encoded;
    try {
      encoded.emplace(file, image::DecodeOptions{.channels = 1});
      const image::Size size = encoded->size();
      encoded->draft(image::Rect::all_of(size), {2 * kTinySide, 2 * kTinySide});
      const image::Image pixels = encoded->decode();
      add_picture(name, size, &pixels, row);
    } catch (const Error&) {
      if (!encoded && named == Medium::Unknown) return;
      // The decoder that its name calls for says best what is wrong.
      if (!encoded && named == Medium::Video && add_video(name, file, row)) return;
      if (!encoded && named == Medium::Sound) return add_sound(name, file, row);
      // Some files have no 8-bit grey form. This throws if the file is at fault.
      add_picture(name, image::EncodedImage(file, {.channels = 0, .dtype = DType::Float32}).decode().size,
                  nullptr, row);
    }
  }

  // A sound is like only the same file, whatever other fields go with it.
  void add_sound(const std::string& name, std::string_view file, int64_t row) {
    const audio::Sound sound = audio::decode(file);
    const XXH128_hash_t hash = XXH3_128bits(file.data(), file.size());
    if (found_.likenesses.empty() || found_.likenesses[row] == Likeness())
      set_likeness(row, {hash.low64, hash.high64});
    found_.sizes[name + ": milliseconds"].push_back(sound.samples.count() * 1000 / sound.rate);
  }

  // A clip's worth of it is decoded: its first frame and its middle one.
  bool add_video(const std::string& name, std::string_view file, int64_t row) {
    try {
      video::Video clip(ffmpeg::File::of(file));
      const std::array<int64_t, 2> numbers{0, clip.frames() / 2};
      clip.decode(numbers, [&](size_t place, const video::Frame& frame) {
        if (place == 0) return;
        const image::Image pixels = frame.pixels(image::Rect::all_of(frame.size));
        add_picture(name, frame.size, &pixels, row);
      });
      found_.sizes[name + ": frames"].push_back(clip.frames());
      return true;
    } catch (const Error&) {
      if (!audio::is_sound_file(file)) throw;
      return false;  // MP4 also holds sound alone
    }
  }

  const Chunk& chunk_;
  const FieldRoles& fields_;
  Measures found_;
  std::vector<uint64_t> rest_;  // a hash of what is not content
  std::vector<size_t> bytes_;   // of the content
};

}  // namespace

FieldRoles::FieldRoles(const Chunk& first, const std::string& label_name,
                       std::optional<std::filesystem::path> start) {
  const Signature& signature = *first.signature;
  for (size_t field = 0; field < signature.size(); ++field)
    roles.push_back(role_of(signature[field], first.columns[field]));
  if (start && signature.size() == 1) {
    roles = {Role::Path};
    directory = std::move(*start);
  }
  if (!label_name.empty()) {
    label = find_field(signature, label_name);
    if (label < 0)
      fail("there is no field {} to take the classes from. {}", label_name,
           suggest_name(label_name, field_names(signature)));
  }
  const auto consider = [&](std::string_view name) {
    const auto found = std::ranges::find_if(signature, [&](const Field& field) {
      return lower_ascii(field.name) == name && !is_float(field.type.dtype) && field.type.shape.rank() <= 1;
    });
    if (label < 0 && found != signature.end()) label = static_cast<int>(found - signature.begin());
  };
  std::ranges::for_each(kLabelNames, consider);
  std::ranges::for_each(kTargetNames, consider);
  // A file's name tells samples apart only where the file itself is not read.
  for (size_t field = 0; field < signature.size(); ++field) {
    if (roles[field] < Role::File && names_media(signature[field], first.columns[field]))
      roles[field] = has_media() ? Role::Identifier : Role::Value;
  }
  if (label >= 0) roles[label] = Role::Label;
}

bool FieldRoles::has_media() const {
  return std::ranges::any_of(roles, [](Role role) { return role >= Role::File; });
}

Measures measure(const Chunk& chunk, const FieldRoles& fields) { return Measurer(chunk, fields).run(); }

}  // namespace headrace::inspect
