#pragma once

#include <QRectF>

#include "ui/document/design.h"

// Finds positions for new nodes. `document` is the design's document in the middle of an edit.
namespace headrace::ui {

void put(Document& document, const std::string& id, QPointF place);

// Returns how far `area` must move down to cover no card other than `except`.
QPointF offset_to_free_space(const Design& design, const Document& document, const QRectF& area,
                             const std::string& except = {});

// Puts a node that was spliced into `wire` at about `place`, and pushes the rest of the row along if it must.
void place_in_wire(const Design& design, Document& document, const std::string& id, QPointF place,
                   const Wire& wire);

// If the design was laid out as arrange() would do it, arranges the edited document too and returns true. A
// chain that only grows therefore wraps like text.
bool stay_arranged(const Design& design, Document& document);

// Call this in an edit that reorders stages. They take one another's positions, so that the new order shows.
void follow_new_order(const Design& design, Document& document);

// Gives places to the stages that an edit has added without any, as an applied fix does.
void place_new_stages(const Design& design, Document& document);

}  // namespace headrace::ui
