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

struct FreeNote;

inline constexpr int kCalloutFontPixels = 11;
inline constexpr double kCalloutLineHeight = 14;
inline constexpr double kCalloutIndent = 8;
inline constexpr double kStickyWidth = 276;

// Puts each card's problem and note above or below it, cut to as many lines as cover no other card.
void place_callouts(std::vector<Card>& cards, const Scene& scene, bool with_notes);

Sticky make_sticky(const FreeNote& note);

// Paints as much detail as can be read at that zoom.
void paint_card(QPainter& painter, const Card& card, bool selected, double zoom);

QColor problem_colour(const Card& card);

}  // namespace headrace::ui
