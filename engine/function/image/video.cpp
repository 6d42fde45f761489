#include "function/image/video.h"

#include <algorithm>

#include "core/text.h"
#include "io/location.h"
#include "io/random_access.h"
#include "kernels/video/video.h"

namespace headrace::fn {
namespace {

constexpr int kRemoteBytesARead = 1 << 20;

TensorType any_frame() { return {DType::UInt8, {kUnknownSize, kUnknownSize, 3}}; }

ffmpeg::File file_at(const std::string& path) {
  const std::shared_ptr<const RandomAccessFile> opened = open_random_access(path);
  ffmpeg::File file{opened->size(), [opened](int64_t offset, std::span<std::byte> out) {
                      return opened->read_at(offset, out);
                    }};
  if (is_remote(path)) file.bytes_a_read = kRemoteBytesARead;
  return file;
}

}  // namespace

DecodeVideo::DecodeVideo(Clip clip, Recipe recipe) : clip(std::move(clip)), recipe(std::move(recipe)) {
  if (const ImageChain chain(this->recipe, any_frame()); !chain.name().empty())
    name_ += fmt::format("+{}", chain.name());
}

Attributes DecodeVideo::attributes() const {
  const std::string start = clip.start == Start::Given    ? to_string(clip.first)
                            : clip.start == Start::Random ? "random"
                                                          : "spread";
  Attributes all{{"frames", clip.frames.is_absent() ? "all" : to_string(clip.frames)},
                 {"stride", to_string(clip.stride)},
                 {"start", start},
                 Attribute::flag("from_path", clip.locate != nullptr)};
  std::ranges::move(ImageChain(recipe, any_frame()).attributes(), std::back_inserter(all));
  return all;
}

Traits DecodeVideo::traits() const {
  return {.random = clip.start == Start::Random || ImageChain(recipe, any_frame()).traits().random,
          .heavy = true,
          .by_row = true,
          .seeks = !clip.locate};
}

TensorType DecodeVideo::result_type(InputTypes /*inputs*/) const {
  const TensorType frame = recipe.applied_to(any_frame());
  return {frame.dtype, frame.shape.with_leading(clip.frames.read({}).value_or(kUnknownSize))};
}

std::vector<int64_t> DecodeVideo::choose(int64_t available, Inputs inputs, const Invocation& call) const {
  const auto checked = [&](const char* parameter, const Setting& setting, int64_t least, int64_t absent) {
    const int64_t value = setting.read(inputs).value_or(absent);
    if (value < least || value > video::kMaxFrames)
      fail("{} must be from {} to {}, not {}.", parameter, least, format_count(video::kMaxFrames), value);
    return value;
  };
  const int64_t stride = checked("stride", clip.stride, 1, 1);
  int64_t first = checked("start", clip.first, 0, 0);
  const int64_t count =
      checked("frames", clip.frames, 1, std::max<int64_t>((available - first + stride - 1) / stride, 1));
  const int64_t needed = first + (count - 1) * stride + 1;
  if (clip.start != Start::Spread && needed > available) {
    fail(R"(the video has {}, but the clip needs {}. With start="spread", any length will do.)",
         count_of(available, "frame"), format_count(needed));
  }
  if (clip.start == Start::Random)
    first = static_cast<int64_t>(call.draws(clip.random_stream, 0).below(available - needed + 1, 0));
  std::vector<int64_t> numbers(count);
  for (int64_t place = 0; place < count; ++place)
    numbers[place] = clip.start == Start::Spread ? place * (available - 1) / std::max<int64_t>(count - 1, 1)
                                                 : first + place * stride;
  return numbers;
}

Tensor DecodeVideo::run(Inputs inputs, const Invocation& call) const {
  const auto decoder = [&](auto action) { return within("decode_video", clip.position, action); };
  const BytesView& source = inputs[0]->values<BytesView>()[0];
  video::Video video = decoder([&] {
    if (clip.locate) return video::Video(file_at(clip.locate(source.view())));
    return video::Video(source.is_deferred() ? file_at(std::string(source.identity()))
                                             : ffmpeg::File::of(source.view()));
  });
  const Inputs steps_inputs = inputs.subspan(
      1 + std::ranges::count_if(std::array{clip.frames, clip.stride, clip.first}, &Setting::is_input));

  Tensor result;
  std::vector<int64_t> numbers;
  std::optional<image::Transform> transform;
  image::Rect needed;
  const auto convert = [&](size_t place, const video::Frame& frame) {
    if (!transform) {
      transform = recipe.plan<image::Transform>(frame.size, nullptr, steps_inputs, call, 0);
      needed = transform->prepare();
      result = call.allocate(recipe.normalize ? DType::Float32 : DType::UInt8,
                             {std::ssize(numbers), transform->size().height, transform->size().width, 3});
    }
    transform->run(frame.pixels(needed), {result.data() + place * (result.byte_size() / numbers.size()),
                                          recipe.normalize ? &recipe.normalize->normalization : nullptr});
  };
  // An index may promise more frames than there are, and then the clip is chosen again.
  for (bool is_done = false; !is_done;) {
    numbers = decoder([&] { return choose(video.frames(), inputs, call); });
    transform.reset();
    is_done = decoder([&] { return video.decode(numbers, convert); });
  }
  return result;
}

}  // namespace headrace::fn
