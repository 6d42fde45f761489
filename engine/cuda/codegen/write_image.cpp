// Crops, resizes, flips, augmentations and normalising. The CPU draws and plans for each image, and decodes
// or copies just the pixels that are read; all the work on pixels is the GPU's.
#include <algorithm>
#include <bit>

#include "cuda/codegen/image_geometry.h"
#include "cuda/codegen/write_steps.h"
#include "function/image/blur.h"
#include "function/image/color_jitter.h"
#include "function/image/fused_normalize.h"
#include "function/image/rand_augment.h"
#include "function/image/random_erasing.h"

namespace headrace::cuda {
namespace {

using fn::Recipe;
using image::Rect;

constexpr int64_t kResizeCost = 64;
constexpr int64_t kJitterCost = 64;
constexpr int64_t kAugmentCost = 32;
constexpr size_t kContrast = 1;

fn::Draws draws_for(const HostRow& row, uint64_t stream) {
  return fn::RowIdentity{static_cast<uint64_t>(row.position)}.draws(row.key.derive(stream));
}

void require_one_pass(const KernelWriter& writer) {
  if (writer.is_serial())
    throw Unsupported{"an image step inside it is planned on the CPU, which cannot follow its passes"};
}

Extent channels_of(const Sizes& image) { return product(image, 2); }

// Throws Error for what the CPU would not take as an image.
image::Size checked_image(const Shape& shape) {
  const int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  if (channels < 1 || channels > image::kMaxSide) throw Error("no image has that many channels.");
  return image::checked_size(shape[0], shape[1]);
}

// A few channels' statistics become choices between literals, which cost less than reading them.
std::string statistic(const float* values, int64_t first, int64_t end, int64_t channels) {
  if (std::equal(values + first + 1, values + end, values + first))
    return literal_of(Tensor::scalar(values[first]));
  const int64_t middle = (first + end) / 2;
  return fmt::format("(i % {} < {} ? {} : {})", channels, middle, statistic(values, first, middle, channels),
                     statistic(values, middle, end, channels));
}

std::string normalized(const std::string& value, const fn::Normalize& normalize) {
  constexpr int64_t kMostChannels = 256;
  const int64_t channels = normalize.channels();
  if (channels > kMostChannels)
    throw Unsupported{fmt::format("it has statistics for more than {} channels", kMostChannels)};
  const image::RepeatedStatistics given = normalize.normalization.repeated();
  return fmt::format("(float({}) - {}) / {}", value, statistic(given.mean, 0, channels, channels),
                     statistic(given.deviation, 0, channels, channels));
}

// The CPU's share of an image chain.
struct ChainPlanner {
  Recipe recipe;
  std::vector<KernelWriter::HostValue> settings;  // the inputs after the first
  KernelWriter::HostValue source;                 // the file or image, if only a part of it is uploaded
  Sizes input;                                    // unless it is a file
  Sizes pixels;                                   // what the kernel reads
  Sizes result;
  bool floats = false;
  int words = 0;
  int pixels_word = -1;
  int table_word = -1;

  void operator()(const HostRow& row) const {
    const Tensor given = source ? source(row) : Tensor();
    std::optional<image::EncodedImage> encoded;
    if (recipe.decoding) encoded.emplace(given.values<BytesView>()[0].view(), recipe.decoding->options);
    const image::Size size = encoded ? encoded->size() : checked_image(shape_in(input, row.record));
    const ImageGeometry geometry = plan(size, encoded ? &*encoded : nullptr, row);

    Rect part = source ? geometry.needed() : Rect::all_of(size);
    if (encoded && leaves_to_gpu(given.values<BytesView>()[0], part, row)) {
      if (row.offer.whole_images) part = Rect::all_of(size);
      row.payloads.push_back({.row = row.row,
                              .word = pixels_word,
                              .jpeg = given.values<BytesView>()[0].loaded(),
                              .region = part});
    } else if (source) {
      upload(encoded ? encoded->decode(part) : part_of(given, part), row);
    }
    if (source) set_sides(pixels, part.size(), row);
    set_sides(result, geometry.size(), row);

    const std::span<int64_t> axes = row.record.subspan(words);
    if (table_word < 0) return geometry.describe_moves(part, axes);
    const Tensor table = geometry.describe_resize(part, floats, axes);
    if (table.count() > kMostDeviceValues) throw Error("too many taps for a kernel.");
    row.upload(table_word, table);
  }

  ImageGeometry plan(image::Size size, image::EncodedImage* encoded, const HostRow& row) const {
    std::vector<Tensor> values(settings.size());
    std::vector<const Tensor*> inputs(settings.size());
    for (size_t i = 0; i < settings.size(); ++i) inputs[i] = &(values[i] = settings[i](row));
    const fn::RowIdentity identity{static_cast<uint64_t>(row.position)};
    return recipe.plan<ImageGeometry>(size, encoded, inputs, {.key = row.key, .identities = &identity}, 0);
  }

  bool leaves_to_gpu(const BytesView& file, const Rect& part, const HostRow& row) const {
    const Recipe::Decoding& decoding = *recipe.decoding;
    // Only the CPU's decoder can tell whether a file with no end mark is whole.
    if (!row.offer.accepts || part.empty() || decoding.drafting || decoding.options.channels != 3 ||
        !file.view().starts_with("\xFF\xD8") || !file.view().ends_with("\xFF\xD9")) {
      return false;
    }
    if (decoding.options.orient) {
      const auto turn = image::Orientation::from_exif(image::open_jpeg(file.view())->exif());
      if (turn.reverse_rows || turn.reverse_columns || turn.transpose) return false;
    }
    return row.offer.accepts(file.view(), {part.top, part.left, part.height, part.width});
  }

  static image::Image part_of(const Tensor& whole, const Rect& part) {
    image::Image pixels = image::Image::of(whole).part(part);
    pixels.owner = whole.owner();
    return pixels;
  }

  void upload(const image::Image& part, const HostRow& row) const {
    row.payloads.push_back({.row = row.row,
                            .word = pixels_word,
                            .data = part.data,
                            .lines = part.size.height,
                            .line_bytes = part.row_bytes(),
                            .stride = part.stride,
                            .owner = part.owner});
  }

  static void set_sides(const Sizes& sizes, image::Size sides, const HostRow& row) {
    Shape shape = shape_in(sizes, row.record);
    shape[0] = sides.height;
    shape[1] = sides.width;
    KernelWriter::set_sizes(sizes, shape, row);
  }
};

void draw_jitter(const fn::ColorJitter& jitter, image::Size /*size*/, const HostRow& row,
                 std::span<int64_t> words) {
  auto word = words.begin();
  for (const auto& [property, amount] : jitter.draw(draws_for(row, jitter.random_stream))) {
    *word++ = jitter.amounts[property] ? static_cast<int64_t>(property) : -1;
    *word++ = std::bit_cast<uint32_t>(amount);
  }
}

// Declares a result with its input's sizes, and has the CPU fill in `count` words for each image with
// `draw(operation, size, row, words)`. Returns the first word.
template <typename Operation, typename Draw>
int draw_on_host(KernelWriter& writer, const Node& node, int count, Draw draw) {
  require_one_pass(writer);
  const Sizes& sizes = writer.sizes(node.inputs[0]);
  declare_result(writer, node, {}, {sizes.begin(), sizes.end()});
  const int words = writer.add_words(count);
  writer.on_host(
      [=, operation = std::static_pointer_cast<const Operation>(node.operation)](const HostRow& row) {
        draw(*operation, checked_image(shape_in(sizes, row.record)), row, row.record.subspan(words, count));
      });
  return words;
}

// The number of record words that the prelude's Change reads.
constexpr int kChangeWords = 8;

void draw_changes(const fn::RandAugment& augment, image::Size size, const HostRow& row,
                  std::span<int64_t> words) {
  const fn::Draws draws = draws_for(row, augment.settings.random_stream);
  auto word = words.begin();
  for (int turn = 0; turn < augment.settings.count; ++turn) {
    const image::Augmentation change = augment.draw(turn, size, draws);
    *word++ = static_cast<int64_t>(change.kind);
    *word++ = std::bit_cast<uint32_t>(change.amount);
    word = std::ranges::copy(change.matrix, word).out;
  }
}

void draw_erased(const fn::RandomErasing& erasing, image::Size size, const HostRow& row,
                 std::span<int64_t> words) {
  const Rect part = erasing.draw(size, draws_for(row, erasing.settings.random_stream));
  std::ranges::copy(std::array{part.top, part.left, part.height, part.width}, words.begin());
}

}  // namespace

void write_operation(KernelWriter& writer, const Node& node, const fn::ImageChain& chain) {
  const Recipe& recipe = chain.recipe();
  require_one_pass(writer);
  const fn::ImageStep* resampling = recipe.resampling();
  const bool warps = resampling != nullptr && resampling->warps();
  ChainPlanner planner{.recipe = recipe,
                       .words = writer.add_words(warps ? ImageGeometry::kWarpWords : ImageGeometry::kWords)};
  for (size_t i = 1; i < node.inputs.size(); ++i)
    planner.settings.push_back(writer.host_value(node.inputs[i]));

  ValueId pixels = node.inputs[0];
  if (!recipe.decoding) planner.input = writer.sizes(pixels);
  Sizes sizes = recipe.decoding ? Sizes{{}, {}, {recipe.decoding->options.channels}} : planner.input;
  if (recipe.decoding || (writer.is_from_cpu(pixels) && !writer.count(pixels).known())) {
    planner.source = writer.host_value(pixels);
    for (size_t axis = 0; axis < 2; ++axis) sizes[axis] = {1, {writer.add_words(1)}};
    pixels = writer.add_value(recipe.decoding ? DType::UInt8 : writer.dtype(pixels), sizes);
    planner.pixels_word = writer.expect_upload(pixels);
  }
  planner.pixels = sizes;
  planner.floats = writer.dtype(pixels) == DType::Float32;

  // The sides stay the same words under flips alone, so that a branch may choose between the two.
  const auto keeps_sides = [](const Recipe::Link& link) { return link.step->keeps_sides(); };
  std::vector<std::optional<Extent>> known(sizes.begin(), sizes.end());
  const bool same = !recipe.decoding && std::all_of(recipe.links.begin(), recipe.links.end(), keeps_sides);
  for (size_t axis = 0; axis < 2; ++axis)
    known[axis] = same ? std::optional(planner.input[axis]) : std::nullopt;
  planner.result = writer.sizes_for(writer.graph().types[node.outputs[0]].shape, known);
  writer.declare(node.outputs[0], planner.result);

  const std::string type(device_type(writer.dtype(pixels)));
  const bool interpolates = resampling != nullptr && resampling->filter() != image::Filter::Nearest;
  std::string function = fmt::format("moved<{}>", type);
  std::string axes = fmt::format("record + {}", planner.words);
  if (resampling != nullptr) writer.keep(pixels);
  if (warps) {
    const std::vector<float> fill(resampling->fill().begin(), resampling->fill().end());
    const auto count = std::ssize(fill);
    if (count > 1 &&
        writer.graph().types[node.outputs[0]].shape.without_leading().without_leading() != Shape{count})
      throw Unsupported{"its fill may not have a value for each channel"};
    function = fmt::format("warped<{}, {}>", type, interpolates);
    axes += fmt::format(", {}({})", type, statistic(fill.data(), 0, count, count));
  } else if (resampling != nullptr) {
    const ValueId table = writer.add_value(DType::Int32, {});
    planner.table_word = writer.expect_upload(table);
    axes += ", &" + writer.at(table);
    function = fmt::format("{}<{}>", interpolates ? "interpolated" : "nearest", type);
  }
  const Sizes& result = planner.result;
  const std::string place =
      plus(times(plus(times("y", sizes[1]), "x"), channels_of(sizes)), coordinate(result, 2, result.size()));
  const std::string value =
      fmt::format("{}({}, {}, {}, [&](u32 y, u32 x) {{ return {}; }})", function, axes,
                  coordinate(result, 0, 1), coordinate(result, 1, 2), writer.at(pixels, place));
  writer.define(node.outputs[0], recipe.normalize ? normalized(value, *recipe.normalize) : value,
                resampling != nullptr ? kResizeCost : 2);
  writer.on_host(std::move(planner));
}

// Down into a stored image, and then across. The CPU works out each image's weights.
void write_operation(KernelWriter& writer, const Node& node, const fn::GaussianBlur& blur) {
  require_one_pass(writer);
  const ValueId input = node.inputs[0];
  const Sizes sizes = writer.sizes(input);
  const bool floats = writer.dtype(input) == DType::Float32;
  const KernelWriter::HostValue sigma = writer.host_value(node.inputs[1]);
  declare_result(writer, node, {}, {sizes.begin(), sizes.end()});
  const ValueId table = writer.add_value(DType::Int32, {});
  const std::array radii{blur.kernel.height / 2, blur.kernel.width / 2};
  writer.on_host(
      [=, word = writer.expect_upload(table),
       operation = std::static_pointer_cast<const fn::GaussianBlur>(node.operation)](const HostRow& row) {
        Tensor words = Tensor::empty(DType::Int32, {radii[0] + radii[1] + 2});
        std::ranges::fill(words.values<int32_t>(), 0);
        int32_t* out = words.values<int32_t>().data();
        for (const image::BlurWeights& weights : operation->weights(sigma(row))) {
          if (floats)
            std::ranges::transform(weights.exact, out,
                                   [](float weight) { return std::bit_cast<int32_t>(weight); });
          else
            std::ranges::copy(weights.fixed, out);
          out += weights.exact.size();
        }
        row.upload(word, words);
      });

  const auto pass = [&](ValueId source, size_t axis, const char* scale) {
    const std::string place = coordinate(sizes, axis, axis + 1);
    const std::string read =
        writer.at(source, fmt::format("u32(i + (k - i32({})) * {})", place, product(sizes, axis + 1).text()));
    return fmt::format("blurred_{}(&{} + {}, {}, {}, {}, [&](i32 k) {{ return {}{}; }})",
                       floats ? "floats" : "levels", writer.at(table, "0"), axis == 0 ? 0 : radii[0] + 1,
                       radii[axis], place, sizes[axis].text(), read, scale);
  };
  writer.keep(input);
  const ValueId between = writer.add_value(floats ? DType::Float32 : DType::Int16, sizes);
  writer.define_stored(between, floats
                                    ? pass(input, 0, "")
                                    : fmt::format("i16(op_minimum({}, 255 * 64))", pass(input, 0, " * 64")));
  writer.define(node.outputs[0],
                floats ? pass(between, 1, "")
                       : fmt::format("u8(op_minimum(({} + 32) >> 6, 255))", pass(between, 1, "")),
                4 * blur.kernel.width);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::ColorJitter& jitter) {
  constexpr int kWords = 8;
  const int words = draw_on_host<fn::ColorJitter>(writer, node, kWords, draw_jitter);
  const ValueId input = node.inputs[0];
  const Sizes& sizes = writer.sizes(input);
  writer.keep(input);

  const std::string channels = channels_of(sizes).text();
  std::string grey = "0";
  if (jitter.amounts[kContrast]) {
    const Extent pixels = product(sizes, 0, 2);
    const ValueId total = writer.add_value(DType::Int64, {});
    const auto term = [&](const std::string& /*place*/) {
      return fmt::format("i64(jittered(record + {}, pixel_of({}, k, {}), -1).luma())", words,
                         KernelWriter::name(input), channels);
    };
    define_fold(writer, total, {fn::Reduction::Sum, pixels, {}, term});
    const ValueId mean = writer.add_value(DType::Int32, {});
    writer.define_stored(mean, fmt::format("mean_level({}, {})", writer.at(total), pixels.text()));
    grey = writer.at(mean);
  }
  writer.define(
      node.outputs[0],
      fmt::format("jittered(record + {}, {}, i, {}, {})", words, KernelWriter::name(input), channels, grey),
      kJitterCost);
}

// Each turn counts the image's levels and makes a table of them, for the rows whose change needs that, and
// then gives the next image.
void write_operation(KernelWriter& writer, const Node& node, const fn::RandAugment& augment) {
  const int turns = augment.settings.count;
  const int words = draw_on_host<fn::RandAugment>(writer, node, turns * kChangeWords, draw_changes);
  ValueId pixels = node.inputs[0];
  const Sizes& sizes = writer.sizes(pixels);
  const Sizes by_level{{3}, {256}};
  for (int turn = 0; turn < turns; ++turn) {
    const std::string change = fmt::format("Change{{record + {}, {}, {}, {}}}", words + turn * kChangeWords,
                                           sizes[0].text(), sizes[1].text(), channels_of(sizes).text());
    const ValueId counts = writer.add_value(DType::Int32, by_level);
    const ValueId table = writer.add_value(DType::UInt8, by_level);
    const auto name = KernelWriter::name;
    writer.keep(pixels);
    writer.guarded(change + ".needs_counts()", [&] {
      writer.define_stored(counts, "0");
      writer.add_step(product(sizes, 0, 2),
                      fmt::format("{}.count({}, i, {});\n", change, name(pixels), name(counts)));
    });
    writer.define_stored(table, fmt::format("{}.table_entry({}, i)", change, name(counts)));
    const ValueId next = writer.add_value(DType::UInt8, sizes);
    writer.define(next,
                  fmt::format("{}.applied({}, i, {}, {}u)", change, name(pixels), name(table),
                              std::bit_cast<uint32_t>(augment.fill_color())),
                  kAugmentCost);
    pixels = next;
  }
  writer.define(node.outputs[0], writer.at(pixels), 0);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::RandomErasing& erasing) {
  const int words = draw_on_host<fn::RandomErasing>(writer, node, 4, draw_erased);
  const Sizes& sizes = writer.sizes(node.inputs[0]);
  const std::string choice =
      erasing.settings.noise
          ? fmt::format("sixteen_bits({}, {}, i) % {}", writer.draws(erasing.settings.random_stream),
                        fn::RandomErasing::kFirstNoiseBlock, fn::RandomErasing::kNoiseLevels)
          : coordinate(sizes, 2, sizes.size());
  writer.define(
      node.outputs[0],
      fmt::format("erased(record + {}, {}, {}) ? {} : {}", words, coordinate(sizes, 0, 1),
                  coordinate(sizes, 1, 2), writer.at(node.inputs[1], choice), writer.at(node.inputs[0])),
      4);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Normalize& normalize) {
  const Sizes& sizes = writer.sizes(node.inputs[0]);
  declare_result(writer, node, {}, {sizes.begin(), sizes.end()});
  writer.define(node.outputs[0], normalized(writer.at(node.inputs[0]), normalize), 3);
}

}  // namespace headrace::cuda
