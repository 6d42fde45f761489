#include "ui/samples/samples.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.h"
#include "core/work.h"
#include "inspect/field_hints.h"
#include "runtime/host/machine.h"
#include "ui/samples/figure_making.h"
#include "ui/samples/rows.h"
#include "ui/samples/tensor_text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kLongText = 40;

using Source = FieldHint::Source;

QString class_name(const std::vector<std::string>& names, double index) {
  return index >= 0 && index < std::ssize(names) && !names[static_cast<size_t>(index)].empty()
             ? qstring(names[static_cast<size_t>(index)])
             : number_text(index);
}

// "cat 70% + dog 30%" for a one-hot or mixed label; empty for anything else.
QString soft_label(const Row::Field& field) {
  const Tensor& shares = field.tensor;
  if (shares.shape().rank() != 1 || shares.count() < 2 || !is_float(shares.dtype()) ||
      (field.hint->source != Source::Classes && !is_label(field.name)))
    return {};
  std::vector<std::pair<double, int64_t>> ranked;
  double total = 0;
  for (int64_t index = 0; index < shares.shape()[0]; ++index) {
    if (!(number_at(shares, index) >= 0)) return {};
    total += ranked.emplace_back(number_at(shares, index), -index).first;
  }
  if (std::abs(total - 1) > 0.02) return {};
  std::ranges::sort(ranked, std::greater());
  const auto name = [&](int rank) { return class_name(field.hint->names, -ranked[rank].second); };
  if (ranked[0].first > 0.995) return name(0);
  const QString first = name(0) + ' ' + percent(ranked[0].first);
  const double smoothing = ranked.size() > 2 ? ranked.back().first : 0;
  return ranked[1].first - smoothing < 0.005 ? first
                                             : first + " + " + name(1) + ' ' + percent(ranked[1].first);
}

const std::vector<std::string>& names_of_integers(const Row::Field& field) {
  static const std::vector<std::string> kNone;
  return is_integer(field.tensor.dtype()) && !field.hint->renumbered ? field.hint->names : kNone;
}

// Empty unless the field is a class for which there is a better text than its raw value.
QString class_of(const Row::Field& field) {
  const std::vector<std::string>& names = names_of_integers(field);
  if (field.tensor.shape().rank() > 0 || names.empty()) return soft_label(field);
  return class_name(names, number_at(field.tensor, 0));
}

Sample::Cell cell_of(const Row::Field& field) {
  const Tensor& tensor = field.tensor;
  Sample::Cell cell{.field = qstring(field.name), .type = qstring(to_string(tensor.type()))};
  cell.is_text = tensor.type() == TensorType{DType::Bytes, {}} && field.role == Role::Plain;
  if (cell.is_text) {
    cell.whole = value_text(tensor, 0, 4000);
    cell.brief = cell.whole.left(200).simplified();
  } else if (const QString name = class_of(field); !name.isEmpty()) {
    cell.whole = cell.brief = tensor.shape().rank() == 0 ? value_text(tensor, 0) + " (" + name + ")" : name;
  } else if (field.is_numbers()) {
    cell.brief = values_text(tensor, 12);
    cell.whole = values_text(tensor, 256);
  } else {
    cell.whole = cell.brief = summary_of(tensor);
  }
  return cell;
}

QString caption_of(const Row& row, const std::vector<Sample::Cell>& cells) {
  std::pair<int, QString> best{0, row.place};
  const auto offer = [&best](int worth, const QString& text) {
    if (worth > best.first && !text.isEmpty()) best = {worth, text};
  };
  for (size_t i = 0; i < cells.size(); ++i) {
    const Row::Field& field = row.fields[i];
    const Sample::Cell& cell = cells[i];
    offer(is_label(field.name) ? 8 : 5, class_of(field));
    if (field.role != Role::Plain || field.tensor.shape().rank() > 0) continue;
    if (!cell.is_text) {
      offer(is_label(field.name) ? 6 : 2, cell.field + ": " + cell.brief);
    } else if (mentions(field.name, {"path", "file"})) {
      offer(3, cell.whole.section('/', -1));
    } else {
      offer(is_label(field.name) ? 7 : cell.brief.contains(' ') ? 5 : 4, cell.brief);
    }
  }
  return best.second;
}

// Rows of x1, y1, x2, y2. Those with no area are padding.
void add_boxes(const Row& row, const Tensor& boxes, Figure& picture) {
  const int64_t count = boxes.count() / 4;
  const auto classes = std::ranges::find_if(row.fields, [count](const Row::Field& field) {
    return field.tensor.shape() == Shape{count} &&
           (is_label(field.name) || field.hint->source == Source::Classes);
  });
  bool are_shares = is_float(boxes.dtype());
  for (int64_t index = 0; index < count * 4; ++index) are_shares = are_shares && number_at(boxes, index) <= 1;
  const QSizeF unit = are_shares ? QSizeF(picture.size) : QSizeF(1, 1);
  for (int64_t index = 0; index < count; ++index) {
    const auto corner = [&](int64_t at) {
      return QPointF(number_at(boxes, index * 4 + at) * unit.width(),
                     number_at(boxes, index * 4 + at + 1) * unit.height());
    };
    Figure::Box box{QRectF(corner(0), corner(2))};
    if (!(box.rect.width() > 0 && box.rect.height() > 0 && box.rect.width() + box.rect.height() < 1e7))
      continue;
    if (classes != row.fields.end()) {
      const Tensor& labels = classes->tensor;
      const bool numbered = is_integer(labels.dtype());
      box.label = numbered ? class_name(names_of_integers(*classes), number_at(labels, index))
                           : value_text(labels, index);
      box.colour =
          static_cast<int>(numbered ? std::fmod(number_at(labels, index), 1200) : qHash(box.label) % 1200);
    }
    picture.boxes.push_back(std::move(box));
  }
}

std::vector<Figure> figures_of(const Row::Field& field, const std::map<std::string, Levels>& levels) {
  switch (field.role) {
    case Role::File:
      return figures_of_file(field.tensor.values<BytesView>()[0].view());
    case Role::Picture:
      return {picture_of(field.pixels(), levels.at(field.name))};
    case Role::Clip:
      return {picture_of_sheet(field.pixels(), levels.at(field.name), frames_in(field.tensor))};
    case Role::Mask:
    case Role::Instances:
      return {picture_of_mask(field.pixels())};
    case Role::Waveform:
      return figures_of_sound(field.tensor, field.hint->rate);
    case Role::Spectrogram:
      return {spectrogram_of(field.tensor)};
    default:
      return {};
  }
}

Sample sample_of(const Row& row, const FieldHints& hints, const std::map<std::string, Levels>& levels,
                 bool with_figures) {
  Sample sample{.place = row.place, .origin = qstring(row.origin)};
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (const Row::Field& field : row.fields) {
    sample.cells.push_back(cell_of(field));
    tensors.emplace_back(field.name, field.tensor);
  }
  sample.tokens = token_row_of(tensors, hints);
  sample.caption = caption_of(row, sample.cells);
  if (!with_figures) return sample;

  const auto add_figure = [&](const Row::Field& field) {
    for (Figure& figure : figures_of(field, levels)) {
      const bool derived = figure.kind == Figure::Kind::Spectrogram && field.role != Role::Spectrogram;
      figure.field = qstring(field.name) + (derived ? " (spectrogram)" : "");
      sample.figures.push_back(std::move(figure));
    }
  };
  for (const Row::Field& field : row.fields) {
    if (!field.is_mask()) add_figure(field);
  }
  const auto picture = std::ranges::find_if(sample.figures, [](const Figure& figure) {
    return figure.kind == Figure::Kind::Picture && !figure.is_sheet;
  });
  for (const Row::Field& field : picture == sample.figures.end() ? std::vector<Row::Field>() : row.fields) {
    if (field.role == Role::Boxes) add_boxes(row, field.tensor, *picture);
    if (field.role == Role::Keypoints) picture->keypoints = keypoints_of(field.tensor, picture->size);
    if (!field.is_mask()) continue;
    if (const Pixels mask = field.pixels(); mask.size() == picture->size) picture->mask = mask_image(mask);
  }
  for (const Row::Field& field : row.fields) {
    if (field.is_mask()) add_figure(field);
  }
  return sample;
}

std::map<std::string, Levels> levels_by_field(const RowCollector& collector) {
  std::map<std::string, std::vector<Pixels>> pictures;
  std::map<std::string, DType> dtypes;
  for (const Row& row : collector.rows) {
    for (const Row::Field& field : row.fields) {
      if (field.role != Role::Picture && field.role != Role::Clip) continue;
      pictures[field.name].push_back(field.pixels());
      dtypes[field.name] = field.tensor.dtype();
    }
  }
  std::map<std::string, Levels> levels;
  for (const auto& [name, all] : pictures) {
    const std::optional<Levels>& known = collector.hints.of(name).levels;
    levels[name] = dtypes[name] == DType::UInt8      ? Levels()
                   : known && is_float(dtypes[name]) ? *known
                                                     : levels_of(all);
  }
  return levels;
}

// Histograms cover whole elements, even if only some rows of a batch are shown.
std::vector<Histogram> histograms_by_field(const std::vector<Element>& elements,
                                           const RowCollector& collector) {
  std::vector<Histogram> histograms;
  const std::vector<Row::Field>& fields = collector.rows.front().fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    std::vector<Tensor> tensors;
    for (const Element& element : elements) {
      if (i < element.fields.size() && (*element.signature)[i].name == fields[i].name)
        tensors.push_back(element.fields[i]);
    }
    for (Histogram& each : histograms_of(qstring(fields[i].name), tensors, collector.hints.batch_axes,
                                         names_of_integers(fields[i])))
      histograms.push_back(std::move(each));
  }
  return histograms;
}

View best_view(const std::vector<Sample>& items) {
  int64_t long_texts = 0;
  for (const Sample& sample : items) {
    if (!sample.figures.empty()) return View::Pictures;
    if (!sample.tokens.tokens.empty()) return View::Text;
    long_texts += sample.cells.size() <= 3 && std::ranges::any_of(sample.cells, [](const Sample::Cell& cell) {
                    return cell.is_text && cell.brief.size() > kLongText && cell.brief.contains(' ');
                  });
  }
  return long_texts > std::ssize(items) / 4 ? View::Text : View::Table;
}

Samples samples_of(const Viewpoint& view, int64_t most_rows, const std::stop_token& stop) {
  RowCollector collector;
  collector.most_rows = most_rows;
  int64_t number = view.first;
  const Sampling sampling =
      take_elements(view,
                    {.most = most_rows,
                     .checked = [&](const NodeSetup& node) { collector.hints = hints_of(node); },
                     .wants_more = [&](const Element& element) { return collector.add(element, ++number); }},
                    stop);
  Samples samples{.elements = std::ssize(sampling.elements),
                  .batched = collector.batched,
                  .ended = sampling.ended,
                  .notes = sampling.notes,
                  .failure = sampling.failure};
  if (collector.rows.empty()) return samples;
  const std::map<std::string, Levels> levels = levels_by_field(collector);
  if (collector.cut_short)
    samples.rows_note = QString("Only the first %1 rows are shown.").arg(collector.rows.size());
  for (const auto& [name, each] : levels) {
    if (each.stretched)
      samples.notes << qstring(name) + " is stretched from " + number_text(each.low[0]) + " (black) to " +
                           number_text(each.high[0]) + " (white).";
  }
  for (const Row& row : collector.rows) {
    if (stop.stop_requested()) return samples;
    samples.items.push_back(sample_of(row, collector.hints, levels, std::ssize(samples.items) < kMaxFigures));
  }
  if (const QString note = padding_note(samples.items); !note.isEmpty()) samples.notes << note;
  samples.histograms = histograms_by_field(sampling.elements, collector);
  samples.best = best_view(samples.items);
  return samples;
}

}  // namespace

std::vector<Sample> samples_from(std::span<const Element> elements, const FieldHints& hints,
                                 int longest_side) {
  RowCollector all;
  all.hints = hints;
  all.most_rows = 1;
  std::vector<Row> firsts;
  for (const Element& element : elements) {
    all.add(element, 0);
    firsts.push_back(all.rows.empty() ? Row() : std::move(all.rows.front()));
    all.rows.clear();
  }
  all.rows = std::move(firsts);
  const std::map<std::string, Levels> levels = levels_by_field(all);
  std::vector<Sample> samples(all.rows.size());
  const auto make = [&](size_t index) {
    throw_if_cancelled();
    all.rows[index].place.clear();
    samples[index] = sample_of(all.rows[index], hints, levels, longest_side > 0);
    for (Figure& figure : samples[index].figures) {
      const QSize bound = figure.image.size().boundedTo({longest_side, longest_side});
      if (bound != figure.image.size())
        figure.image = figure.image.scaled(bound, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
      if (!figure.mask.isNull()) figure.mask = figure.mask.scaled(bound);
    }
  };
  wait_for_all(samples.size(), make, default_threads());
  return samples;
}

QString padding_note(std::span<const Sample> samples) {
  int64_t length = 0;
  int64_t padding = 0;
  for (const Sample& sample : samples) {
    length += sample.tokens.length;
    padding += sample.tokens.padding;
  }
  if (padding == 0) return {};
  return QString("Padding wastes %1 of these %2 positions.")
      .arg(percent(1.0 * padding / length), qstring(format_count(length)));
}

Samples take_samples(const Viewpoint& view, const std::stop_token& stop) {
  Samples samples;
  const Failure failure = failure_of([&] { samples = samples_of(view, kMaxRows, stop); });
  return failure.text.isEmpty() ? samples : Samples{.failure = failure};
}

QImage first_picture(const Viewpoint& view, const std::stop_token& stop) {
  Samples samples;
  failure_of([&] { samples = samples_of(view, 1, stop); });
  for (const Figure& figure : samples.items.empty() ? std::vector<Figure>() : samples.items.front().figures) {
    if (!figure.thumbnail.isNull()) return figure.thumbnail;
  }
  return {};
}

}  // namespace headrace::ui
