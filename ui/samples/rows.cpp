#include "ui/samples/rows.h"

#include <algorithm>

#include "core/text.h"
#include "ui/samples/tensor_text.h"

namespace headrace::ui {
namespace {

constexpr int64_t kEnoughFigures = 24;
constexpr int64_t kMaxBytes = 64 << 20;
constexpr int64_t kMaxCells = 20'000;

Role role_of_grid(const std::string& name, const Pixels& pixels, FieldHint::Source source) {
  const DType dtype = pixels.tensor.dtype();
  if (pixels.height < 2 || pixels.width < 2) return Role::Plain;
  const bool large = pixels.height >= 8 && pixels.width >= 8;
  if (pixels.channels == 1 && !mentions(name, {"attention"}) &&
      (source == FieldHint::Source::Mask || mentions(name, {"mask", "segment"}) ||
       (large && !is_float(dtype) && is_label(name))))
    return Role::Mask;
  if (mentions(name, {"image", "img", "pixel", "photo", "picture"})) return Role::Picture;
  if (!large) return Role::Plain;
  const bool is_picture =
      pixels.tensor.shape().rank() > 2 || dtype == DType::UInt8 || pixels.height == pixels.width;
  return is_picture ? Role::Picture : Role::Plain;
}

Role role_of(const std::string& name, const Tensor& tensor, FieldHint::Source source) {
  const Shape& shape = tensor.shape();
  if (tensor.dtype() == DType::Bytes)
    return shape.rank() == 0 && !is_text(tensor.values<BytesView>()[0].view()) ? Role::File : Role::Plain;
  if (is_clip(tensor) && (source == FieldHint::Source::Clip || mentions(name, {"clip", "video", "frames"})))
    return Role::Clip;
  if (shape.rank() == 3 && mentions(name, {"masks"}) && std::min(shape[1], shape[2]) > 4)
    return Role::Instances;
  if ((shape.rank() == 2 || shape.rank() == 3) && mentions(name, {"keypoint", "landmark", "joints"}) &&
      (shape[shape.rank() - 1] == 2 || shape[shape.rank() - 1] == 3))
    return Role::Keypoints;
  if (shape.rank() == 2 && is_float(tensor.dtype()) && tensor.count() > 0 &&
      (source == FieldHint::Source::Spectrogram || mentions(name, {"mel", "spectro", "fbank", "mfcc"})))
    return Role::Spectrogram;
  if ((shape.rank() == 1 || shape.rank() == 2) && shape[shape.rank() - 1] == 4 &&
      (mentions(name, {"box"}) || (shape.rank() == 2 && tensor.dtype() != DType::Bool)))
    return Role::Boxes;
  if (shape.rank() == 1 && shape[0] >= 64 && (is_float(tensor.dtype()) || tensor.dtype() == DType::Int16) &&
      (source == FieldHint::Source::Sound ||
       mentions(name, {"audio", "wav", "sound", "signal", "speech", "pcm"})))
    return Role::Waveform;
  const std::optional<Pixels> pixels = Pixels::of(tensor);
  return pixels ? role_of_grid(name, *pixels, source) : Role::Plain;
}

// The first size that most fields share.
std::optional<int64_t> batch_size_of(const std::vector<Tensor>& fields) {
  std::map<int64_t, std::pair<int, size_t>> votes;
  for (const Tensor& field : fields) {
    if (field.shape().rank() == 0) continue;
    ++votes[field.shape()[0]].first;
    votes[field.shape()[0]].second += field.byte_size();
  }
  if (votes.empty()) return std::nullopt;
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace

bool mentions(const std::string& field, std::initializer_list<std::string_view> words) {
  const std::string name = lower_ascii(field);
  return std::ranges::any_of(words, [&name](std::string_view word) { return name.find(word) != name.npos; });
}

bool is_label(const std::string& field) {
  return field == "y" || mentions(field, {"label", "class", "target", "categor", "cls"});
}

bool RowCollector::add(const Element& element, int64_t number) {
  add_rows(element, element.fields, QString::number(number), hints.batch_axes);
  for (const Tensor& field : element.fields) {
    bytes_ += static_cast<int64_t>(field.byte_size());
    if (field.dtype() != DType::Bytes) continue;
    for (const BytesView& value : field.values<BytesView>()) bytes_ += std::ssize(value.view());
  }
  return has_room(kEnoughFigures) && bytes_ < kMaxBytes;
}

bool RowCollector::has_room(int64_t for_figures) const {
  if (rows.empty()) return true;
  return std::ssize(rows) < std::min(most_rows, rows.front().has_figure() ? for_figures : kMaxRows) &&
         std::ssize(rows) * std::ssize(rows.front().fields) < kMaxCells;
}

void RowCollector::add_rows(const Element& element, const std::vector<Tensor>& fields, const QString& place,
                            int axes) {
  if (const auto size = axes > 0 ? batch_size_of(fields) : std::nullopt) {
    batched = true;
    for (int64_t row = 0; row < *size; ++row) {
      if (!has_room(kMaxFigures)) {
        cut_short = true;
        return;
      }
      add_rows(element, row_of({.fields = fields}, row, *size).fields, place + '.' + QString::number(row + 1),
               axes - 1);
    }
    return;
  }
  Row& row = rows.emplace_back(Row{place, batched ? "" : element.origin});
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string& name = (*element.signature)[i].name;
    const FieldHint& hint = hints.of(name);
    row.fields.push_back({name, fields[i], role_of(name, fields[i], hint.source), &hint});
  }
}

}  // namespace headrace::ui
