#pragma once

#include "core/random.h"
#include "pipeline/parameters.h"

namespace headrace {

// The hashes, as numbers from 0 to 1, that belong to a part.
struct Share {
  double from = 0;
  double to = 0;
};

// Of a split node's `part`. Parts are laid out by name, so that two nodes agree however each lists them.
Share share_of(const Parameters& parameters);

// What the hash of each key starts from.
RandomKey split_salt(const Parameters& parameters);

}  // namespace headrace
