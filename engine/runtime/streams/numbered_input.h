#pragma once

#include <algorithm>

#include "runtime/streams/stream.h"

namespace headrace {

// The input of a node that keeps positions and needs to know them, as its random draws do.
class NumberedInput {
 public:
  struct Piece {
    Chunk chunk;       // empty at the end
    int64_t position;  // of its first element, which the others follow without a gap
  };

  NumberedInput() = default;
  explicit NumberedInput(StreamPtr input) : input_(std::move(input)) {}

  Selection restrict_to(const Selection& wanted) {
    positions_ = SelectionCursor(wanted);
    return input_->restrict_to(wanted);
  }

  // The most that the next piece can have.
  int64_t run() const { return positions_.run(); }

  Piece next(int64_t most) {
    Piece piece{run() == 0 ? Chunk() : input_->next(std::min(most, run())), positions_.position()};
    positions_.advance(piece.chunk.size);
    return piece;
  }

 private:
  StreamPtr input_;
  SelectionCursor positions_;
};

}  // namespace headrace
