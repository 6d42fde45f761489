#pragma once

#include <QWidget>

#include "function/walkthrough.h"
#include "ui/samples/samples.h"

namespace headrace::ui {

// An element that goes into a map, with all that is needed to try other functions on it.
struct StudioInput {
  // The view's node is the map, whose present function need not be valid. Throws Error and Cancelled.
  StudioInput(Viewpoint view, const std::stop_token& stop);

  CheckedPipeline checked;
  const NodeSetup* map = nullptr;
  Element element;
  int64_t position = 0;
  mutable DecodedFiles decoded;
};

// What one function makes of it.
struct Draws {
  Sample original;
  std::vector<std::vector<Sample>>
      rows;  // for each draw, a sample for each step, captioned with it; the result last
};

// The draws are those of `first_epoch` and the next few. Throws Error and Cancelled.
Draws draw(const StudioInput& input, const std::string& function, int64_t first_epoch,
           const std::stop_token& stop);

// The original, beside a row of pictures for each draw.
class StepPictures : public QWidget {
  Q_OBJECT

 public:
  StepPictures();

  void show_draws(Draws draws);
  const Draws& draws() const { return draws_; }

 signals:
  void drawn();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Draws draws_;
};

}  // namespace headrace::ui
