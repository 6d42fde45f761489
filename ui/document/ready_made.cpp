#include "ui/document/ready_made.h"

#include <algorithm>

#include "nodes/catalogue.h"

namespace headrace::ui {
namespace {

NodeDescriptor map_with(const char* title, const char* help, const char* function) {
  NodeDescriptor map = *builtin_catalogue().find("map");
  map.title = title;
  map.help = help;
  std::ranges::find(map.parameters, "fn", &ParameterSpec::name)->starter = function;
  return map;
}

}  // namespace

const std::vector<NodeDescriptor>& ready_made_maps() {
  static const std::vector<NodeDescriptor> maps{
      map_with(
          "Augment photos",
          "A map with the usual augmentation for training: decode each image, crop and flip it at random, "
          "and normalize it.",
          R"(def augment(image, **rest):
    x = decode_image(image)
    x = random_resized_crop(x, 224)
    x = random_flip(x)
    x = normalize(x, [124, 116, 104],
                     [58, 57, 57])
    return {"image": x, **rest}
)"),
      map_with("Resize photos",
               "A map for validation: decode each image, resize it, crop its center, and normalize it.",
               R"(def center(image, **rest):
    x = decode_image(image)
    x = resize(x, 256)
    x = center_crop(x, 224)
    x = normalize(x, [124, 116, 104],
                     [58, 57, 57])
    return {"image": x, **rest}
)"),
      map_with("Spectrogram", "A map that turns audio of 16,000 samples a second into 80 log-mel bands.",
               R"(def log_mel(sound, **rest):
    power = mel_spectrogram(
        sound, 16000, 400, 160, 80)
    mel = log(maximum(power, 1e-5))
    return {"mel": mel, **rest}
)")};
  return maps;
}

std::string name_for(const NodeDescriptor& descriptor) {
  for (const NodeDescriptor& map : ready_made_maps()) {
    if (&map != &descriptor) continue;
    const std::string& function = map.find("fn")->starter;
    const size_t begin = function.find(' ') + 1;
    return function.substr(begin, function.find('(') - begin);
  }
  return descriptor.type;
}

}  // namespace headrace::ui
