#include "ui/preview/samples.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/half.h"
#include "core/text.h"
#include "kernels/image/decode.h"
#include "pipeline/edits.h"
#include "plan/run.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr size_t kMaxSamples = 24;
constexpr int64_t kValuesShown = 12;

double number_at(const Tensor& tensor, int64_t index) {
  return visit_dtype(tensor.dtype(), [&](auto tag) -> double {
    using T = typename decltype(tag)::type;
    if constexpr (std::is_arithmetic_v<T>) {
      return tensor.values<T>()[index];
    } else if constexpr (std::is_same_v<T, Bytes>) {
      return 0;
    } else {
      return static_cast<float>(tensor.values<T>()[index]);
    }
  });
}

QString value_at(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::Int64) return QString::number(tensor.values<int64_t>()[index]);
  if (tensor.dtype() == DType::Bool) return tensor.values<bool>()[index] ? "true" : "false";
  if (tensor.dtype() != DType::Bytes)
    return QString::number(number_at(tensor, index), 'g', is_float(tensor.dtype()) ? 5 : 10);
  const Bytes bytes = tensor.values<Bytes>()[index].loaded();
  const QString text = qstring(bytes.view().substr(0, 400)).left(100);
  const bool binary = text.contains(QChar::ReplacementCharacter) || text.contains(QChar::Null);
  return binary ? qstring(format_bytes(std::ssize(bytes.view()))) : '"' + text.simplified() + '"';
}

QString describe(const Tensor& tensor) {
  if (tensor.shape().rank() == 0) return value_at(tensor, 0);
  QStringList values;
  for (int64_t index = 0; index < std::min(tensor.count(), kValuesShown); ++index)
    values << value_at(tensor, index);
  if (tensor.count() > kValuesShown) values << "…";
  return qstring(to_string(tensor.type())) + " " + values.join(", ");
}

bool is_channels(int64_t size) { return size == 1 || size == 3 || size == 4; }

// [height, width, channels], or [height, width] where that is unlikely to be a table.
bool looks_like_pixels(DType dtype, const Shape& shape) {
  if (dtype == DType::Bytes || shape.rank() < 2 || shape.rank() > 3 || shape[0] < 8 || shape[1] < 8)
    return false;
  return shape.rank() == 3 ? is_channels(shape[2]) : dtype == DType::UInt8 || shape[0] == shape[1];
}

// Other types than uint8 are stretched over their own range, which shows normalised pictures sensibly.
QImage picture_of_pixels(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  const int64_t step = std::max(shape[0], shape[1]) / (4 * kThumbnailPixels) + 1;
  QImage picture((shape[1] + step - 1) / step, (shape[0] + step - 1) / step, QImage::Format_RGB32);
  std::vector<double> values;
  for (int64_t y = 0; y < shape[0]; y += step) {
    for (int64_t x = 0; x < shape[1]; x += step) {
      for (int64_t colour = 0; colour < 3; ++colour) {
        const double value = number_at(tensor, (y * shape[1] + x) * channels + colour % channels);
        values.push_back(std::isfinite(value) ? value : 0);
      }
    }
  }
  const bool stretched = tensor.dtype() != DType::UInt8;
  const double low = stretched ? std::ranges::min(values) : 0;
  const double range = stretched ? std::ranges::max(values) - low : 255;
  const auto level = [&](size_t at) {
    return std::isnormal(range) ? static_cast<int>((values[at] - low) / range * 255) : 0;
  };
  auto* pixel = reinterpret_cast<QRgb*>(picture.bits());
  for (size_t at = 0; at < values.size(); at += 3) *pixel++ = qRgb(level(at), level(at + 1), level(at + 2));
  return picture;
}

// With the engine's decoder, so that a file shows here exactly when decode_image would read it.
QImage picture_of_file(const Bytes& bytes) {
  try {
    image::EncodedImage file(bytes.view());
    file.draft(image::Rect::all_of(file.size()), {kThumbnailPixels, kThumbnailPixels});
    const image::Image pixels = file.decode();
    return QImage(pixels.row(0), pixels.size.width, pixels.size.height, pixels.stride, QImage::Format_RGB888)
        .copy();
  } catch (const Error&) {
    return {};  // text, most likely
  }
}

QImage thumbnail_of(const Tensor& tensor) {
  QImage picture;
  if (looks_like_pixels(tensor.dtype(), tensor.shape())) picture = picture_of_pixels(tensor);
  if (tensor.dtype() == DType::Bytes && tensor.shape().rank() == 0)
    picture = picture_of_file(tensor.values<Bytes>()[0].loaded());
  if (picture.isNull()) return {};
  const bool shrinks = std::max(picture.width(), picture.height()) > kThumbnailPixels;
  return picture.scaled(kThumbnailPixels, kThumbnailPixels, Qt::KeepAspectRatio,
                        shrinks ? Qt::SmoothTransformation : Qt::FastTransformation);
}

// How many pictures the element is a batch of; 0 if it is not one.
int64_t batched_pictures(const std::vector<Tensor>& element) {
  const auto rows = [](const Tensor& tensor) { return tensor.shape().rank() > 0 ? tensor.shape()[0] : 0; };
  const auto batched = std::ranges::find_if(element, [&rows](const Tensor& tensor) {
    return rows(tensor) > 0 && !looks_like_pixels(tensor.dtype(), tensor.shape()) &&
           looks_like_pixels(tensor.dtype(), tensor.shape().without_leading());
  });
  if (batched == element.end()) return 0;
  const bool agree =
      std::ranges::all_of(element, [&](const Tensor& tensor) { return rows(tensor) == rows(*batched); });
  return agree ? rows(*batched) : 0;
}

void add_samples(const Signature& signature, const std::vector<Tensor>& element,
                 std::vector<Sample>& samples) {
  const int64_t rows = batched_pictures(element);
  for (int64_t row = 0; row < std::max<int64_t>(rows, 1) && samples.size() < kMaxSamples; ++row) {
    Sample sample;
    for (size_t field = 0; field < element.size(); ++field) {
      const Tensor tensor = rows > 0 ? element[field].row(row) : element[field];
      if (sample.picture.isNull()) {
        sample.picture = thumbnail_of(tensor);
        if (!sample.picture.isNull()) continue;
      }
      sample.fields << qstring(signature[field].name) + ": " + describe(tensor);
    }
    samples.push_back(std::move(sample));
  }
}

// A consumer shows what it is given.
void cut_off_after(Document& document, const Catalogue& catalogue, std::string id) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  const NodeDescriptor* descriptor = catalogue.find(document.type_of(id));
  const auto input = std::ranges::find(wires, id, &Wire::to);
  if (descriptor && descriptor->is_consumer() && input != wires.end()) id = input->from;
  std::set<std::string> needed{id};
  for (size_t known = 0; std::exchange(known, needed.size()) != needed.size();) {
    for (const Wire& wire : wires) {
      if (needed.contains(wire.to)) needed.insert(wire.from);
    }
  }
  std::erase_if(document.root().find("nodes")->entries,
                [&needed](const Value::Entry& node) { return !needed.contains(node.key); });
  document.root().erase("layout");
  document.root().erase("output");
}

}  // namespace

Samples take_samples(Document document, const Catalogue& catalogue, const std::string& id, bool network,
                     const std::stop_token& stop) {
  Samples samples;
  try {
    cut_off_after(document, catalogue, id);
    // Looking at a node writes nothing to disk.
    for (const std::string& node : document.node_ids()) {
      if (lower_ascii(document.type_of(node)) == "cache") document.set_parameter(node, "path", {});
    }
    CheckedPipeline checked = check_document(document, catalogue, {.network = network}, stop);
    for (const Problem& problem : checked.problems) {
      if (problem.kind != ProblemKind::Warning) throw Error(problem);
    }
    std::stop_source enough;
    const std::stop_callback also_stop(stop, [&enough] { enough.request_stop(); });
    const auto collect = [&](const Chunk& chunk) {
      for (int64_t row = 0; row < chunk.size; ++row) {
        std::vector<Tensor> element;
        element.reserve(chunk.columns.size());
        for (const Column& column : chunk.columns) element.push_back(column.row(row));
        add_samples(*chunk.signature, element, samples.items);
      }
      if (samples.items.size() >= kMaxSamples) enough.request_stop();
    };
    Run run(std::move(checked), {.limit = kMaxSamples, .trace = false});
    const RunOutcome outcome = run.execute(collect, enough.get_token());
    if (outcome.status == RunOutcome::Status::Failed) throw Error(outcome.problem);
  } catch (const Error& error) {
    samples.problem = sentence_of(error.problem);
  } catch (const std::exception& error) {
    samples.problem = error.what();
  }
  return samples;
}

}  // namespace headrace::ui
