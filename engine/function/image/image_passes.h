#pragma once

#include "function/graph/graph.h"

namespace headrace::fn {

// Joins decode_image(draft=True) with each resize that reads it directly. That changes pixels, so it is part
// of the language's meaning: it runs once after tracing, also under --no-optimize.
int apply_drafts(Graph& graph);

// Finds the sides that a sample's mask and boxes need from the file's header and the draws, instead of from
// the image, which then has one reader and can still be fused. An image that nothing else reads is no longer
// decoded, so this too runs in every mode.
int measure_from_headers(Graph& graph);

// Joins a decode, crops, slices, flips, one resize and a final normalize into one pass, which decodes and
// resizes only what reaches the result and stores nothing in between. Where erasing, a cast to half
// precision or a transpose follows the normalize, those become a second pass instead.
int fuse_image_chains(Graph& graph);

}  // namespace headrace::fn
