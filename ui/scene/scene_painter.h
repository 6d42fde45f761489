#pragma once

#include "ui/scene/scene.h"

class QPainter;

namespace headrace::ui {

// What the pointer, or a gesture under way, adds to the picture.
struct Overlay {
  std::optional<Wire> hidden_wire;
  std::optional<Wire> highlighted_wire;
  std::vector<Wire> cut_wires;
  QPainterPath cut_stroke;
  std::optional<QPointF> highlighted_socket;
  QPainterPath loose_wire;
  bool into_branch = false;
  QString refusal;  // why the loose wire cannot go where it is
  QPointF refusal_at;
  QRectF selection_box;
  std::optional<Card> ghost;
};

// What a wire carries, written beside it.
struct WireLabel {
  const Link* link = nullptr;
  QRectF area;
  QStringList lines;
};

// Places labels for the wires in view, so that none covers a card, a note or another label.
std::vector<WireLabel> place_labels(const Scene& scene, const QRectF& visible);

// `painter` is set up for scene coordinates, of which `visible` shows. `selection` holds stickies too.
void paint_scene(QPainter& painter, const Scene& scene, const Selection& selection, const Overlay& overlay,
                 const QRectF& visible);

}  // namespace headrace::ui
