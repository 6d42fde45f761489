#include "ui/parameters/number_box.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QSlider>
#include <algorithm>
#include <cmath>

#include "pipeline/document/literal.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

class WheelFilter : public QObject {
 public:
  using QObject::QObject;

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() != QEvent::Wheel) return false;
    event->ignore();
    return true;
  }
};

std::vector<double> slider_stops(const ParameterSpec& spec) {
  constexpr double kLargestSize = 16384;
  if (spec.name.ends_with("_ms"))
    return {0, 1, 2, 3, 5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000};
  std::vector<double> stops;
  if (spec.type != ParameterType::Integer ||
      !(spec.name.ends_with("_size") || (spec.minimum == 1 && spec.maximum <= 1024)))
    return stops;
  for (int power = 1; power <= std::min(spec.maximum, kLargestSize); power *= 2) {
    if (power > 2) stops.push_back(power * 0.75);
    stops.push_back(power);
  }
  return stops;
}

}  // namespace

void ignore_wheel(QWidget& control) {
  control.installEventFilter(new WheelFilter(&control));
  if (control.focusPolicy() == Qt::WheelFocus) control.setFocusPolicy(Qt::StrongFocus);
}

NumberBox::NumberBox(const ParameterSpec& spec) : spec_(spec) {
  setFocusPolicy(Qt::StrongFocus);
  setInputMethodHints(Qt::ImhNone);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(lineEdit(), &QLineEdit::textEdited, this, &NumberBox::edited);
  connect(lineEdit(), &QLineEdit::textChanged, this, qOverload<>(&QWidget::update));
}

std::optional<double> NumberBox::number() const {
  return parse_number(text().isEmpty() ? spec_.default_value.value_or("") : text().trimmed().toStdString());
}

void NumberBox::enter(double number) {
  lineEdit()->setText(QString::number(std::clamp(number, spec_.minimum, spec_.maximum), 'g', 15));
  emit edited(text());
}

// Stepping would overwrite a variable, and would round an integer past 2^49.
QAbstractSpinBox::StepEnabled NumberBox::stepEnabled() const {
  const std::optional<double> now = number();
  if (text().contains('$') || std::abs(now.value_or(0)) >= 1e14) return StepNone;
  return (now && *now >= spec_.maximum ? StepNone : StepUpEnabled) |
         (now && *now <= spec_.minimum ? StepNone : StepDownEnabled);
}

void NumberBox::stepBy(int steps) {
  const std::optional<double> now = number();
  const bool fine =
      spec_.type == ParameterType::Number && now && *now != std::trunc(*now) && std::abs(*now) < 1;
  enter(now ? *now + steps * (fine ? 0.1 : 1) : 1);
}

// Alt+↓ is passed on to the field, which opens its choices.
void NumberBox::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Down && event->modifiers() & Qt::AltModifier) return event->ignore();
  QAbstractSpinBox::keyPressEvent(event);
}

void NumberBox::wheelEvent(QWheelEvent* event) {
  hasFocus() ? QAbstractSpinBox::wheelEvent(event) : event->ignore();
}

QSlider* NumberBox::make_slider() {
  const std::vector<double> stops = slider_stops(spec_);
  if (stops.empty()) return nullptr;
  auto* slider = new QSlider(Qt::Horizontal);
  slider->setObjectName(qstring(spec_.name) + " slider");
  slider->setFocusPolicy(Qt::NoFocus);
  slider->setRange(0, static_cast<int>(stops.size()) - 1);
  slider->setPageStep(1);
  ignore_wheel(*slider);
  const auto follow = [this, slider, stops] {
    const QSignalBlocker blocker(slider);
    slider->setValue(static_cast<int>(std::ranges::lower_bound(stops, number().value_or(0)) - stops.begin()));
    slider->setEnabled(!text().contains('$'));
  };
  connect(lineEdit(), &QLineEdit::textChanged, slider, follow);
  connect(slider, &QSlider::valueChanged, this, [this, stops](int stop) { enter(stops[stop]); });
  follow();
  return slider;
}

}  // namespace headrace::ui
