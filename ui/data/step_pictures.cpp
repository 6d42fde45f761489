#include "ui/data/step_pictures.h"

#include <QPainter>
#include <algorithm>
#include <future>

#include "io/access_observer.h"
#include "nodes/transform/node_function.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/running/stream_context.h"
#include "runtime/scheduling/control.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kDraws = 3;
constexpr int kLongestSide = 768;
constexpr size_t kMostSteps = 12;
constexpr double kTitleHeight = 20;

using Step = StepRecorder::Step;

std::string name_for(const Step& step, size_t index) {
  if (!step.keys[index].empty()) return step.keys[index];
  if (index > 0) return "label";
  return step.builtin == "decode_mask"       ? "mask"
         : step.builtin == "decode_audio"    ? "audio"
         : step.builtin == "decode_video"    ? "clip"
         : step.builtin == "mel_spectrogram" ? "mel"
                                             : "image";
}

// The step's values, in front of whatever else `rest` has.
Element element_from(const Step& step, const Element& rest = {}) {
  Element element{.fields = step.values, .origin = rest.origin};
  Signature fields;
  for (size_t index = 0; index < step.values.size(); ++index)
    fields.push_back({name_for(step, index), step.values[index].type()});
  for (size_t index = 0; index < rest.fields.size(); ++index) {
    if (find_field(fields, (*rest.signature)[index].name) >= 0) continue;
    fields.push_back((*rest.signature)[index]);
    element.fields.push_back(rest.fields[index]);
  }
  element.signature = make_signature(std::move(fields));
  return element;
}

bool decodes(const Step& step) { return step.builtin.starts_with("decode_"); }

std::vector<Sample> row_of(const std::vector<Step>& steps, const FieldHints& result) {
  const auto normalized =
      std::ranges::find_if(result.fields, [](const auto& field) { return field.second.levels.has_value(); });
  FieldHints hints = result;
  for (auto& [name, hint] : hints.fields) hint.levels.reset();
  std::vector<Sample> row;
  for (const Step& step : steps) {
    const bool is_result = &step == &steps.back();
    const bool normalizes = step.builtin == "normalize";
    if (normalizes && normalized != result.fields.end())
      hints.fields["image"].levels = normalized->second.levels;
    // The preview undoes normalize, so its picture would be the one before.
    if (decodes(step) || normalizes || (!is_result && row.size() == kMostSteps)) continue;
    const Element element = element_from(step);
    Sample sample = samples_from({&element, 1}, is_result ? result : hints, kLongestSide).front();
    sample.caption = is_result ? "result" + (sample.caption.isEmpty() ? "" : " · " + sample.caption)
                               : qstring(step.builtin);
    if (is_result || !sample.figures.empty()) row.push_back(std::move(sample));
  }
  return row;
}

void paint_sample(QPainter& painter, const QRectF& cell, const Sample& sample) {
  const QRectF area = cell.adjusted(4, 4, -4, -kTitleHeight);
  painter.fillRect(area, theme().canvas);
  painter.setFont(text_font(12));
  painter.setPen(theme().text);
  if (sample.figures.empty()) {
    QStringList lines;
    for (const Sample::Cell& each : sample.cells) lines << each.field + ":  " + each.brief;
    painter.drawText(area.adjusted(10, 8, -10, -8), Qt::AlignTop, lines.join('\n'));
  } else {
    paint_figure(painter, area, sample.figures.front(), true);
  }
  painter.setPen(theme().muted);
  painter.drawText(
      cell.adjusted(0, 0, 0, -3), Qt::AlignBottom | Qt::AlignHCenter,
      painter.fontMetrics().elidedText(sample.caption, Qt::ElideRight, static_cast<int>(area.width())));
}

}  // namespace

StudioInput::StudioInput(Viewpoint view, const std::stop_token& stop) : position(view.first) {
  view.document.set_parameter(view.node, "fn", Value::scalar("lambda **fields: {**fields}"));
  checked = check_up_to(view, stop);
  map = checked.find(view.node)->setup.get();
  element = input_element(std::move(view), *map, stop);
}

Draws draw(const StudioInput& input, const std::string& function, int64_t first_epoch,
           const std::stop_token& stop) {
  StopControl control(stop);
  const WorkContext work{&control, {}, network_guard(input.map->options->network)};
  const WorkScope scope(work);
  NodeSetup map = variant_of(*input.map, {{"fn", Value::scalar(function)}});
  map.facts.signature = function_of(map)->program_for(input.element.signature)->output();
  const FieldHints hints = hints_of(map);
  const StepRecorder recorder(function, function_options(map), input.element.signature);

  Draws draws;
  std::vector<std::future<std::vector<Sample>>> rows;
  const int count = function_of(map)->programs().front()->draws_random_numbers() ? kDraws : 1;
  for (int64_t epoch = first_epoch; epoch < first_epoch + count; ++epoch) {
    rows.push_back(std::async(std::launch::async, [&, epoch] {
      const WorkScope inner(work);
      const std::vector<Step> steps = recorder.run(
          input.element.fields, random_key_of(*input.map, Pass::of_epoch(epoch), input.checked.seed),
          input.position, epoch, input.decoded);
      if (epoch == first_epoch) {
        Element original = input.element;
        for (const Step& step : steps) original = decodes(step) ? element_from(step, original) : original;
        draws.original =
            samples_from({&original, 1}, hints_of(map.inputs.front()->effective()), kLongestSide).front();
        draws.original.caption = "original · " + qstring(original.origin).section('/', -2);
      }
      return row_of(steps, hints);
    }));
  }
  for (auto& row : rows) draws.rows.push_back(row.get());
  return draws;
}

StepPictures::StepPictures() { setAccessibleName("The original, and each step of some draws"); }

void StepPictures::show_draws(Draws draws) {
  draws_ = std::move(draws);
  update();
  emit drawn();
}

void StepPictures::paintEvent(QPaintEvent* /*event*/) {
  if (draws_.rows.empty()) return;
  QPainter painter(this);
  const double columns = std::ssize(std::ranges::max(draws_.rows, {}, &std::vector<Sample>::size));
  const double rows = std::ssize(draws_.rows);
  const bool has_figures = !draws_.original.figures.empty();
  // The original takes what square pictures leave, and at least as much as one of them.
  const double cell_width = has_figures ? std::min(width() / (columns + 1.2), height() / rows - kTitleHeight)
                                        : width() / (columns + 1);
  const double cell_height = has_figures ? cell_width + kTitleHeight : height() / rows;
  const double left = std::min(width() - columns * cell_width, std::max(cell_width, rows * cell_height));
  paint_sample(painter,
               {0, 0, left - 8, has_figures ? std::min(left + kTitleHeight, rows * cell_height) : height()},
               draws_.original);
  for (size_t row = 0; row < draws_.rows.size(); ++row) {
    const std::vector<Sample>& steps = draws_.rows[row];
    for (size_t step = 0; step < steps.size(); ++step) {
      const double column = step + 1 == steps.size() ? columns - 1 : step;
      paint_sample(painter, {left + column * cell_width, row * cell_height, cell_width, cell_height},
                   steps[step]);
    }
  }
}

}  // namespace headrace::ui
