#include "ui/editing/presets.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/json_writer.h"
#include "function/syntax/lexer.h"
#include "nodes/catalogue.h"
#include "nodes/common/common.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

enum class Medium { Photo, Sound };

// A preset's function assigns its input to `x`, runs the steps, and returns `x` as the field `result`.
struct Preset {
  const char* name;
  const char* title;
  const char* help;
  Medium medium;
  const char* steps;
  const char* result;
};

constexpr Preset kPresets[] = {
    {"augment", "Augment photos",
     "A map with the usual augmentation for training: decode each image, crop and flip it at random, and "
     "normalize it.",
     Medium::Photo, R"(    x = random_resized_crop(x, 224)
    x = random_flip(x)
    x = normalize(x, [124, 116, 104],
                     [58, 57, 57])
)",
     "image"},
    {"center", "Resize photos",
     "A map for validation: decode each image, resize it, crop its center, and normalize it.", Medium::Photo,
     R"(    x = resize(x, 256)
    x = center_crop(x, 224)
    x = normalize(x, [124, 116, 104],
                     [58, 57, 57])
)",
     "image"},
    {"log_mel", "Spectrogram", "A map that turns audio of 16,000 samples a second into 80 log-mel bands.",
     Medium::Sound,
     R"(    x = mel_spectrogram(
        x, 16000, 400, 160, 80)
    x = log(maximum(x, 1e-5))
)",
     "mel"}};

bool is_file(const Field& field) { return field.type == TensorType{DType::Bytes, {}}; }

// Finds the field by the words of its name, as in `jpg`, `image/encoded` or `audio.bytes`.
const Field* field_for(Medium medium, const Signature& signature) {
  static const QRegularExpression kPhoto(
      "(^|[^a-z])(images?|img|photo|picture|jpe?g|png|webp|bmp|tiff?)($|[^a-z])");
  static const QRegularExpression kSound(
      "(^|[^a-z])(audio|sound|speech|waveform|wav|flac|ogg|mp3)($|[^a-z])");
  static const QRegularExpression kAbout(
      "(^|[^a-z])(path|file|name|filename|id|url|format|class|label|mask|seg|text|colorspace)($|[^a-z])");
  const bool photo = medium == Medium::Photo;
  const auto is_decoded = [photo](const Field& field) {
    return photo ? field.type.dtype == DType::UInt8 && field.type.shape.rank() == 3
                 : is_float(field.type.dtype) && field.type.shape.rank() == 1;
  };
  auto found = std::ranges::find_if(signature, [&](const Field& field) {
    const QString name = qstring(field.name).toLower();
    return (is_file(field) || is_decoded(field)) && name.contains(photo ? kPhoto : kSound) &&
           !name.contains(kAbout);
  });
  if (found == signature.end()) found = std::ranges::find_if(signature, is_decoded);
  return found == signature.end() ? nullptr : &*found;
}

std::string function_for(const Preset& preset, const Signature& input) {
  const Field* field = field_for(preset.medium, input);
  const int path = find_field(input, "path");
  if (!field && (path < 0 || !is_file(input[path]))) return {};

  const bool by_name = field && fn::is_name(field->name);
  std::string parameters = by_name ? field->name + ", " : "";
  std::string x = by_name ? field->name
                  : field ? "rest[" + json_string(field->name) + "]"
                          : "read_file(rest[\"path\"])";
  if (!field || is_file(*field))
    x = preset.medium == Medium::Photo ? "decode_image(" + x + ")" : "decode_audio(" + x + ", 16000)";
  // A WebDataset keeps a sample's class as a number in a text file.
  const int cls = find_field(input, "cls");
  const bool has_class = cls >= 0 && is_file(input[cls]) && find_field(input, "label") < 0;
  return fmt::format("def {}({}{}**rest):\n    x = {}\n{}    return {{\"{}\": x,{} **rest}}\n", preset.name,
                     parameters, has_class ? "cls, " : "", x, preset.steps, preset.result,
                     has_class ? "\n            \"label\": int(cls)," : "");
}

NodeDescriptor map_of(const Preset& preset) {
  NodeDescriptor map = *builtin_catalogue().find("map");
  map.title = preset.title;
  map.help = preset.help;
  const Field usual = preset.medium == Medium::Photo ? Field{"image", {DType::Bytes, {}}}
                                                     : Field{"sound", {DType::Float32, {kUnknownSize}}};
  std::ranges::find(map.parameters, "fn", &ParameterSpec::name)->starter = function_for(preset, {usual});
  return map;
}

}  // namespace

// The maps come in the order of kPresets.
const std::vector<NodeDescriptor>& preset_nodes() {
  static const std::vector<NodeDescriptor> nodes = [] {
    std::vector<NodeDescriptor> all;
    std::ranges::transform(kPresets, std::back_inserter(all), map_of);
    all.push_back({.type = "interleave",
                   .title = "Sharded files",
                   .help =
                       "A list of files, a reader for them, and an interleave that reads several at once: "
                       "for tar, TFRecord, Parquet, CSV or JSON Lines shards.",
                   .traits = source_traits(kNoFiles)});
    return all;
  }();
  return nodes;
}

const NodeDescriptor& sharded_files() { return preset_nodes().back(); }

const NodeDescriptor& any_dataset() {
  static const NodeDescriptor dataset{
      .type = "dataset",
      .title = "Dataset…",
      .help = "Any source of data: drop it, and choose the kind. Or drop the data itself on the canvas.",
      .traits = source_traits(kNoFiles)};
  return dataset;
}

std::string name_for(const NodeDescriptor& descriptor) {
  for (size_t index = 0; index < std::size(kPresets); ++index) {
    if (&preset_nodes()[index] == &descriptor) return kPresets[index].name;
  }
  return descriptor.type;
}

QString icon_of(const NodeDescriptor& descriptor) {
  return &descriptor == &sharded_files() ? "list_files" : qstring(descriptor.type);
}

const Field* photo_field(const Signature& signature) { return field_for(Medium::Photo, signature); }

std::string fitted_function(const std::string& function, const Signature& input) {
  for (const Preset& preset : kPresets) {
    if (function.starts_with(fmt::format("def {}(", preset.name))) return function_for(preset, input);
  }
  return {};
}

}  // namespace headrace::ui
