#pragma once

#include <QRectF>

#include "ui/document/design.h"

// Finding places for nodes among those that have one. `document` is the design's, in the middle of an edit.
namespace headrace::ui {

void put(Document& document, const std::string& id, QPointF place);

// Goes down from `area` until it covers no card other than `except`, and returns how far that is.
QPointF way_to_free_space(const Design& design, const Document& document, const QRectF& area,
                          const std::string& except = {});

// Puts a node that was spliced into `wire` at about `place`, and pushes the rest of the row along if it must.
void seat_in_wire(const Design& design, Document& document, const std::string& id, QPointF place,
                  const Wire& wire);

// If the design stood as arrange() would have it, has the edited document do so too, and returns true. So a
// chain that is only ever added to wraps like text.
bool stay_arranged(const Design& design, Document& document);

// For an edit that has changed the order of stages: they take one another's places, so that the new order
// shows.
void follow_new_order(const Design& design, Document& document);

// Gives places to the stages that an edit has added without any, as an applied fix does.
void seat_new_stages(const Design& design, Document& document);

}  // namespace headrace::ui
