#include "ui/samples/figure_making.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/text.h"
#include "kernels/audio/decode.h"
#include "kernels/audio/mel.h"
#include "kernels/image/codecs/decode.h"
#include "kernels/video/video.h"
#include "ui/samples/stacks.h"
#include "ui/samples/tensor_text.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kLongestSide = 768;
constexpr int kLeastDecodedSide = 360;  // a phone's 12 megapixels are then decoded at an eighth
constexpr int kThumbnailSide = 160;
constexpr int64_t kWaveformSlices = 1500;
constexpr int kUsualRate = 16'000;

// An image of at most kLongestSide each way, from `colour(y, x)` at the data's own coordinates.
template <typename Colour>
QImage render(QSize size, Colour colour) {
  const QSize drawn = size.boundedTo({kLongestSide, kLongestSide});
  QImage image(drawn, QImage::Format_ARGB32);
  std::vector<int64_t> columns(drawn.width());
  for (int x = 0; x < drawn.width(); ++x) columns[x] = int64_t{x} * size.width() / drawn.width();
  for (int y = 0; y < drawn.height(); ++y) {
    auto* out = reinterpret_cast<QRgb*>(image.scanLine(y));
    const int64_t row = int64_t{y} * size.height() / drawn.height();
    for (const int64_t column : columns) *out++ = colour(row, column);
  }
  return image;
}

Figure figure_of_image(QImage image, QSize size) {
  Figure figure{.detail = QString("%1 × %2").arg(size.width()).arg(size.height()), .size = size};
  const auto within = [&image](int side) {
    const QSize bound = image.size().boundedTo({side, side});
    return bound == image.size() ? image
                                 : image.scaled(bound, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  };
  figure.thumbnail = within(kThumbnailSide);
  figure.image = within(kLongestSide);
  return figure;
}

// Returns a value from 0 to 1. NaN gives 0.
double share(double value, double low, double high) {
  const double part = (value - low) / (high - low);
  return part > 0 ? std::min(part, 1.0) : 0;
}

// Leaves out the outermost thousandth at each end, which may be only noise or a single spike.
std::pair<double, double> range_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {0, 0};
  const auto at_rank = [&values](int64_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const int64_t margin = std::ssize(values) / 1000;
  return {at_rank(margin), at_rank(std::ssize(values) - 1 - margin)};
}

// Higher values are lighter, so that the colours also read in grey.
QRgb heat(double part) {
  static constexpr std::array<QRgb, 5> kStops{0x0b0a2a, 0x4a1a86, 0xb63a78, 0xf98a45, 0xfdf3b0};
  const double place = part * (kStops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), kStops.size() - 2);
  return mix(kStops[stop], kStops[stop + 1], place - stop).rgb();
}

Figure picture_of_file(std::string_view bytes) {
  image::EncodedImage file(bytes);
  const QSize size(file.size().width, file.size().height);
  file.draft(image::Rect::all_of(file.size()), {kLeastDecodedSide, kLeastDecodedSide});
  const image::Image pixels = file.decode();
  const QImage view(pixels.row(0), pixels.size.width, pixels.size.height, pixels.stride,
                    QImage::Format_RGB888);
  return figure_of_image(view.convertToFormat(QImage::Format_RGB32), size);
}

// For an image of many bands or bits, which has no colours of its own.
Figure picture_of_bands(std::string_view bytes) {
  const image::Image bands = image::EncodedImage(bytes, {.channels = 0, .dtype = DType::Float32}).decode();
  const Tensor tensor = Tensor::empty(DType::Float32, {bands.size.height, bands.size.width, bands.channels});
  for (int y = 0; y < bands.size.height; ++y)
    std::copy_n(bands.row<std::byte>(y), bands.row_bytes(), tensor.row(y).data());
  const Pixels pixels{tensor, bands.size.height, bands.size.width, bands.channels};
  return picture_of(pixels, levels_of({pixels}));
}

Figure picture_of_video(std::string_view bytes) {
  const auto [clip, frames] = frames_of_file(bytes);
  return picture_of_sheet(*Pixels::of(contact_sheet(clip)), {}, frames);
}

Figure waveform_of(const Tensor& samples, int rate) {
  const int64_t count = samples.count();
  Figure figure{.kind = Figure::Kind::Waveform, .detail = qstring(count_of(count, "sample"))};
  if (rate > 0) {
    figure.detail =
        qstring(format_seconds(static_cast<double>(count) / rate) + " at " + format_count(rate) + " Hz");
  }
  const int64_t slices = std::min(count, kWaveformSlices);
  float peak = 0;
  for (int64_t slice = 0; slice < slices; ++slice) {
    auto& [low, high] = figure.envelope.emplace_back(0, 0);
    for (int64_t index = slice * count / slices; index < (slice + 1) * count / slices; ++index) {
      const auto value = static_cast<float>(number_at(samples, index));
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    peak = std::max({peak, -low, high});
  }
  figure.detail += ", peak " + number_text(peak);
  for (auto& [low, high] : figure.envelope) {
    low /= peak > 0 ? peak : 1;
    high /= peak > 0 ? peak : 1;
  }
  return figure;
}

// Computes no more frames than are drawn, however long the sound is.
Tensor mel_frames_of(const Tensor& samples, int rate) {
  constexpr int kFftSize = 512;
  constexpr int kBands = 64;
  std::vector<float> sound(samples.count());
  for (int64_t index = 0; index < std::ssize(sound); ++index)
    sound[index] = static_cast<float>(number_at(samples, index));
  const audio::MelSpectrogram transform(
      {.rate = rate,
       .fft_size = rate > 2 * kUsualRate ? 2 * kFftSize : kFftSize,
       .hop = std::max(kFftSize / 8, static_cast<int>(std::ssize(sound) / kLongestSide)),
       .mels = kBands,
       .window_size = kFftSize,
       .highest_hz = rate / 2.0});
  Tensor frames = Tensor::empty(DType::Float32, {transform.frames(std::ssize(sound)), kBands});
  transform.compute(sound, frames.values<float>().data());
  return frames;
}

}  // namespace

std::optional<Pixels> Pixels::of(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  if (tensor.dtype() == DType::Bytes || shape.rank() < 2 || tensor.count() == 0 || tensor.count() > INT32_MAX)
    return std::nullopt;
  if (shape.rank() == 2) return Pixels{tensor, shape[0], shape[1]};
  const auto is_channels = [](int64_t size) { return size == 1 || size == 3 || size == 4; };
  if (shape.rank() > 3) return of(tensor.row(0));
  if (is_channels(shape[2])) return Pixels{tensor, shape[0], shape[1], shape[2]};
  if (is_channels(shape[0])) return Pixels{tensor, shape[1], shape[2], shape[0], true};
  const auto is_bands = [](int64_t size, int64_t height, int64_t width) {
    return 2 * size <= std::min(height, width);
  };
  if (is_bands(shape[2], shape[0], shape[1])) return Pixels{tensor, shape[0], shape[1], shape[2]};
  if (is_bands(shape[0], shape[1], shape[2])) return Pixels{tensor, shape[1], shape[2], shape[0], true};
  return std::nullopt;
}

double Pixels::at(int64_t y, int64_t x, int64_t channel) const {
  const int64_t pixel = y * width + x;
  return number_at(tensor, channels_first ? channel * height * width + pixel : pixel * channels + channel);
}

Levels levels_of(const std::vector<Pixels>& pictures) {
  constexpr int64_t kProbesEachWay = 40;
  std::vector<double> values;
  for (const Pixels& pixels : pictures) {
    for (int64_t y = 0; y < pixels.height; y += pixels.height / kProbesEachWay + 1) {
      for (int64_t x = 0; x < pixels.width; x += pixels.width / kProbesEachWay + 1) {
        for (int colour = 0; colour < 3; ++colour)
          values.push_back(pixels.at(y, x, colour % pixels.channels));
      }
    }
  }
  const auto [low, high] = range_of(std::move(values));
  const auto between = [](double black, double white, bool stretched = false) {
    return Levels{{black, black, black}, {white, white, white}, stretched};
  };
  // Allows a margin, since resizing overshoots the range a little, and brightening more.
  if (low > -0.05 && high < 2) return between(0, 1);
  if (low > -1.05 && high < 1.05) return between(-1, 1);
  if (low > -high / 16 && high < 512) return {};
  return between(low, high, true);
}

Figure picture_of(const Pixels& pixels, const Levels& levels) {
  // Sliders redraw many pictures at once, so the usual types are read directly.
  const auto quickly = [&]<typename T>(std::span<T> values) {
    const int64_t along = pixels.channels_first ? 1 : pixels.channels;
    const int64_t across = pixels.channels_first ? pixels.height * pixels.width : 1;
    std::array<float, 3> scales{};
    for (int channel = 0; channel < 3; ++channel)
      scales[channel] = static_cast<float>(255 / (levels.high[channel] - levels.low[channel]));
    return render(pixels.size(), [&](int64_t y, int64_t x) {
      const T* pixel = &values[(y * pixels.width + x) * along];
      QRgb colour = 0xff;
      for (int channel = 0; channel < 3; ++channel) {
        const float level =
            (static_cast<float>(pixel[channel * across]) - static_cast<float>(levels.low[channel])) *
                scales[channel] +
            0.5F;
        colour = colour << 8 | (level > 0 ? static_cast<QRgb>(std::min(level, 255.0F)) : 0);
      }
      return colour;
    });
  };
  if (pixels.channels >= 3 && pixels.tensor.dtype() == DType::UInt8)
    return figure_of_image(quickly(pixels.tensor.values<uint8_t>()), pixels.size());
  if (pixels.channels >= 3 && pixels.tensor.dtype() == DType::Float32)
    return figure_of_image(quickly(pixels.tensor.values<float>()), pixels.size());
  const auto colour = [&](int64_t y, int64_t x) {
    const auto level = [&](int channel) {
      const double value = pixels.at(y, x, channel % pixels.channels);
      return static_cast<int>(std::lround(255 * share(value, levels.low[channel], levels.high[channel])));
    };
    return qRgb(level(0), level(1), level(2));
  };
  return figure_of_image(render(pixels.size(), colour), pixels.size());
}

Figure picture_of_sheet(const Pixels& sheet, const Levels& levels, int64_t frames) {
  Figure figure = picture_of(sheet, levels);
  figure.is_sheet = true;
  figure.detail = qstring(count_of(frames, "frame"));
  return figure;
}

std::vector<Figure> figures_of_file(std::string_view bytes) {
  const auto sound = [&] {
    const audio::Sound decoded = audio::decode(bytes);
    return figures_of_sound(decoded.samples, decoded.rate);
  };
  const std::pair<bool, std::function<std::vector<Figure>()>> ways[] = {
      {video::is_video_file(bytes), [&] { return std::vector{picture_of_video(bytes)}; }},
      {audio::is_sound_file(bytes), sound},
      {true, [&] { return std::vector{picture_of_file(bytes)}; }},
      {true, [&] { return std::vector{picture_of_bands(bytes)}; }}};
  for (const auto& [may_work, figures] : ways) {
    try {
      if (may_work) return figures();
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

std::vector<Figure::Point> keypoints_of(const Tensor& keypoints, QSize picture) {
  const Shape& shape = keypoints.shape();
  const int64_t columns = shape[shape.rank() - 1];
  std::vector<Figure::Point> points;
  bool are_shares = is_float(keypoints.dtype());
  for (int64_t first = 0; first < keypoints.count(); first += columns) {
    const QPointF place(number_at(keypoints, first), number_at(keypoints, first + 1));
    // Hidden points, and the zeros that pad a batch, are left out.
    if (!(place.manhattanLength() < 1e7) ||
        (columns == 3 ? number_at(keypoints, first + 2) == 0 : place.isNull()))
      continue;
    are_shares = are_shares && std::max(place.x(), place.y()) <= 1;
    points.push_back({place, static_cast<int>(1 + first / columns % shape[shape.rank() - 2])});
  }
  for (Figure::Point& point : points) {
    if (are_shares) point.place = {point.place.x() * picture.width(), point.place.y() * picture.height()};
  }
  return points;
}

QImage mask_image(const Pixels& indices) {
  return render(indices.size(), [&indices](int64_t y, int64_t x) {
    const double index = indices.at(y, x);
    if (!(index >= 1 && index < 1e15)) return QRgb{0};
    return index == 255 ? qRgb(255, 255, 255) : index_colour(static_cast<int64_t>(index)).rgb();
  });
}

Figure picture_of_mask(const Pixels& indices) {
  return figure_of_image(mask_image(indices).convertToFormat(QImage::Format_RGB32), indices.size());
}

std::vector<Figure> figures_of_sound(const Tensor& samples, int rate) {
  if (samples.count() == 0) return {waveform_of(samples, rate)};
  return {waveform_of(samples, rate), spectrogram_of(mel_frames_of(samples, rate > 0 ? rate : kUsualRate))};
}

Figure spectrogram_of(const Tensor& frames) {
  constexpr int64_t kProbes = 20'000;
  constexpr double kDecibelsShown = 80;
  const int64_t bands = frames.shape()[1];
  // The frames of zeros that pad a batch are left dark, and do not set the scale.
  int64_t used = frames.count();
  while (used > 0 && number_at(frames, used - 1) == 0) --used;
  const int64_t length = (used + bands - 1) / bands;
  std::vector<double> values;
  for (int64_t index = 0; index < used; index += used / kProbes + 1)
    values.push_back(number_at(frames, index));
  auto [low, high] = range_of(values);
  const auto faint = std::ranges::count_if(values, [top = high](double value) { return value < top / 100; });
  const bool power = low >= 0 && faint > std::ssize(values) / 2;
  if (power) {
    high = 10 * std::log10(high);
    low = high - kDecibelsShown;
  }
  const QSize size(static_cast<int>(frames.shape()[0]), static_cast<int>(bands));
  const auto colour = [&, low = low, high = high](int64_t y, int64_t x) {
    const double value = number_at(frames, x * bands + bands - 1 - y);
    return x < length ? heat(share(power ? 10 * std::log10(value) : value, low, high)) : heat(0);
  };
  Figure figure = figure_of_image(render(size, colour), size);
  figure.kind = Figure::Kind::Spectrogram;
  figure.detail = qstring(count_of(size.width(), "frame") + " of " + count_of(bands, "band")) +
                  (power ? ", in decibels" : "");
  return figure;
}

}  // namespace headrace::ui
