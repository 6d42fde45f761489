#pragma once

#include <QTimer>

#include "ui/data/data_view.h"
#include "ui/data/step_pictures.h"
#include "ui/jobs/background_task.h"

class QLabel;
class QMenu;

namespace headrace::ui {

class FunctionEditor;
class StepControls;

// Tunes a map by eye. Its controls only rewrite the function's text.
class StudioView : public DataView {
  Q_OBJECT

 public:
  // `other_maps` offers the ready-made maps that can be added.
  StudioView(Design& design, QMenu* other_maps);

 private:
  bool is_map(const std::string& id) const;
  std::string function() const;
  void refresh() override;
  void redraw();
  void finish(const std::shared_ptr<const StudioInput>& input, const std::optional<Draws>& draws,
              const Failure& failure);
  void set_function(const std::string& function, const std::string& typing_key);

  int64_t position_ = 0;
  int64_t first_epoch_ = 0;
  std::string input_key_;  // all that the input depends on
  std::shared_ptr<const StudioInput> input_;
  bool is_drawing_ = false;
  bool has_changed_meanwhile_ = false;

  StepControls* steps_;
  FunctionEditor* editor_;
  QLabel* problem_;
  StepPictures* pictures_;
  QTimer patience_;
  DetachedTask task_;
};

}  // namespace headrace::ui
