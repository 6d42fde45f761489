#pragma once

#include "function/graph/graph.h"

namespace headrace::fn {

// Joins decode_image(draft=True) with each resize that reads it directly. That changes pixels, so it is part
// of the language's meaning: it runs once after tracing, also under --no-optimize.
int apply_drafts(Graph& graph);

// Joins a decode, crops, slices, flips, one resize and a final normalize into one pass, which decodes and
// resizes only what reaches the result and stores nothing in between.
int fuse_image_chains(Graph& graph);

}  // namespace headrace::fn
