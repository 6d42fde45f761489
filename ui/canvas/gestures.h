#pragma once

#include <functional>
#include <memory>

#include "ui/scene/scene_painter.h"

namespace headrace::ui {

// A drag with the left button, in scene coordinates. Until it finishes it changes only the picture, so
// dropping it cancels it, and finishing it is one undo step.
class Gesture {
 public:
  virtual ~Gesture() = default;
  virtual Overlay drag_to(QPointF point) = 0;
  // Not called for a click that never became a drag.
  virtual void finish() = 0;
};

struct GestureContext {
  Design& design;
  Scene& scene;
  double reach;  // how near a socket counts as on it
  // The selection holds both cards and stickies.
  std::function<Selection()> selected;
  std::function<void(const Selection& items)> select;
  // Called when a new wire is dropped on empty canvas. The wire's loose end is empty.
  std::function<void(const Wire& wire, QPointF point)> offer_nodes;
};

// Picks the gesture for what is under the pointer, and selects as a click there should.
std::unique_ptr<Gesture> begin_gesture(const GestureContext& context, QPointF point, bool extend_selection);

// A stroke that cuts every wire that it crosses.
std::unique_ptr<Gesture> begin_cutting(const GestureContext& context, QPointF point);

// The wire that a stage dropped at this point would go into; never one of the node `moved`.
std::optional<Wire> wire_to_splice(const Scene& scene, const NodeDescriptor* descriptor, QPointF point,
                                   const std::string& moved = {});

}  // namespace headrace::ui
