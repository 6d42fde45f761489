#pragma once

#include <string>
#include <vector>

#include "function/graph/graph.h"

namespace headrace::fn {

// Rewrites a graph without changing any result, failure, effect or random draw, and returns how many rewrites
// it made. It may leave unused nodes behind: dead code is removed before and after each pass.
using Pass = int (*)(Graph& graph);

// Removes what neither a result nor an effect depends on. It is part of the language's meaning (an unused
// value cannot fail), so it also runs under --no-optimize.
int remove_dead_code(Graph& graph);
// Computes now what depends only on constants. What would fail is left to fail when it runs.
int fold_constants(Graph& graph);
// Replaces arithmetic by cheaper arithmetic with the same bits, such as x * 1 by x.
int simplify_arithmetic(Graph& graph);
// Computes each pure expression once.
int merge_common_subexpressions(Graph& graph);
// Moves out of loops and map_fn what is the same in every pass and cannot fail.
int hoist_loop_invariants(Graph& graph);
// Turns a branch over a few scalars into `where`, which is cheaper than splitting the rows.
int flatten_small_branches(Graph& graph);
// Joins chains of elementwise operations, so that their intermediates stay in the first-level cache.
int fuse_elementwise(Graph& graph);
// Has a split that only hash_bucket reads hash its parts as it finds them.
int fuse_hashed_words(Graph& graph);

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
