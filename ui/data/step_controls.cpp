#include "ui/data/step_controls.h"

#include <QDoubleSpinBox>
#include <QGridLayout>
#include <QLabel>
#include <QSlider>
#include <QWheelEvent>
#include <algorithm>
#include <cmath>

#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr size_t kMostKnobs = 200;

// The wheel scrolls the list, unless the control has been given the focus.
template <typename Control>
class Unscrolled : public Control {
 public:
  Unscrolled() { this->setFocusPolicy(Qt::StrongFocus); }

 protected:
  void wheelEvent(QWheelEvent* event) override {
    this->hasFocus() ? Control::wheelEvent(event) : event->ignore();
  }
};

bool has_same_controls(const RecipeStep& one, const RecipeStep& other) {
  return one.title == other.title &&
         std::ranges::equal(one.knobs, other.knobs, {}, &Knob::label, &Knob::label);
}

}  // namespace

StepControls::StepControls() {
  setAccessibleName("Steps");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void StepControls::show_function(const std::string& function) {
  function_ = function;
  std::vector<RecipeStep> steps = steps_in(function);
  size_t room = kMostKnobs;
  for (RecipeStep& step : steps) {
    step.knobs.resize(std::min(step.knobs.size(), room));
    room -= step.knobs.size();
  }
  std::erase_if(steps, [](const RecipeStep& step) { return step.knobs.empty() && !step.removable; });
  const bool is_alike = widget() && std::ranges::equal(steps, steps_, has_same_controls);
  steps_ = std::move(steps);
  if (!is_alike) rebuild();
  auto row = rows_.begin();
  for (const RecipeStep& step : steps_) {
    for (const Knob& knob : step.knobs) {
      const QSignalBlocker slider(row->slider);
      const QSignalBlocker box(row->box);
      row->slider->setValue(
          static_cast<int>(std::clamp(std::round((knob.value - row->low) / row->tick), 0.0, 1e9)));
      if (row->box->value() != knob.value) row->box->setValue(knob.value);
      ++row;
    }
  }
}

void StepControls::rebuild() {
  rows_.clear();
  if (QWidget* old = takeWidget()) old->deleteLater();  // one of its buttons may be what was clicked
  auto* page = new QWidget;
  auto* grid = new QGridLayout(page);
  grid->setContentsMargins(0, 0, 8, 0);
  grid->setVerticalSpacing(2);
  grid->setColumnStretch(1, 1);
  for (size_t index = 0; index < steps_.size(); ++index) {
    const QString title = qstring(steps_[index].title);
    const int row = grid->rowCount();
    grid->setRowMinimumHeight(row, 30);
    grid->addWidget(make_label(title, "strong"), row, 0, 1, 2, Qt::AlignBottom);
    if (steps_[index].removable) {
      QToolButton* remove = make_tool_button("×", "remove " + title, "Remove this step");
      connect(remove, &QToolButton::clicked, this,
              [this, index] { emit edited(without_step(function_, *steps_[index].removable), {}); });
      grid->addWidget(remove, row, 2, Qt::AlignRight | Qt::AlignBottom);
    }
    for (size_t knob = 0; knob < steps_[index].knobs.size(); ++knob) add_row(*grid, index, knob);
  }
  if (steps_.empty())
    grid->addWidget(make_paragraph("This function has no steps or numbers yet.", "muted"), 0, 0, 1, 3);
  grid->setRowStretch(grid->rowCount(), 1);
  setWidget(page);
}

void StepControls::add_row(QGridLayout& grid, size_t step, size_t index) {
  const Knob& knob = steps_[step].knobs[index];
  const QString name = qstring(steps_[step].title + ' ' + knob.label);
  const double tick = knob.step > 0 ? std::max(knob.step, std::floor((knob.high - knob.low) / 1e6))
                                    : std::pow(10, std::floor(std::log10((knob.high - knob.low) / 50)));
  const Row row =
      rows_.emplace_back(Row{new Unscrolled<QSlider>, new Unscrolled<QDoubleSpinBox>, knob.low, tick});
  row.slider->setOrientation(Qt::Horizontal);
  row.slider->setRange(0, static_cast<int>(std::round((knob.high - knob.low) / tick)));
  row.slider->setObjectName(name);
  row.slider->setAccessibleName(name);
  row.box->setAccessibleName(name);
  row.box->setRange(-1e15, 1e15);
  row.box->setDecimals(knob.step > 0 ? 0 : 3);
  row.box->setSingleStep(tick);
  row.box->setKeyboardTracking(false);
  row.box->setButtonSymbols(QAbstractSpinBox::NoButtons);
  row.box->setAlignment(Qt::AlignRight);
  row.box->setFixedWidth(72);
  const auto set = [this, step, index](double value) {
    const std::string function = with_value(function_, steps_[step].knobs[index], value);
    function == function_ ? show_function(function)
                          : emit edited(function, fmt::format("{} {}", step, index));
  };
  connect(row.slider, &QSlider::valueChanged, this,
          [row, set](int ticks) { set(row.low + ticks * row.tick); });
  connect(row.slider, &QSlider::sliderReleased, this, &StepControls::released);
  connect(row.box, &QDoubleSpinBox::valueChanged, this, set);
  const int line = grid.rowCount();
  grid.addWidget(make_label(qstring(knob.label), "muted"), line, 0);
  grid.addWidget(row.slider, line, 1);
  grid.addWidget(row.box, line, 2);
}

}  // namespace headrace::ui
