
#include <algorithm>
#include <unordered_map>

#include "function/image/annotations.h"
#include "function/image/blur.h"
#include "function/image/color_jitter.h"
#include "function/image/fused_normalize.h"
#include "function/image/rand_augment.h"
#include "function/image/random_erasing.h"
#include "function/image/video.h"
#include "function/ops/index.h"
#include "function/passes/pass.h"

namespace headrace::fn {
namespace {

// The crop that x[a:b, c:d] makes, if the index is of that form and keeps every channel.
std::optional<Recipe> recipe_of_slice(const Index& index, TextPosition position) {
  const std::vector<IndexItem>& ranges = index.items;
  const auto is_range = [](const IndexItem& item) {
    return item.kind == IndexItem::Kind::Slice && item.step.read({}).value_or(1) == 1;
  };
  if (ranges.size() < 2 || !std::ranges::all_of(ranges, is_range)) return std::nullopt;
  if (ranges.size() > 2 && !(ranges[2].start.is_absent() && ranges[2].stop.is_absent())) return std::nullopt;
  return Recipe{.links = {{.step = slice_step(ranges[0], ranges[1]), .position = position}}};
}

// The node as a recipe, if it could continue a chain.
std::optional<Recipe> recipe_of(const Node& node, const Graph& graph) {
  if (const auto* chain = node.as<ImageChain>()) return chain->recipe();
  if (node.kind != NodeKind::Operation || node.inputs.size() != 1) return std::nullopt;

  if (const auto* index = node.as<Index>()) return recipe_of_slice(*index, node.position);
  const TensorType& input = graph.types[node.inputs[0]];
  if (const auto* normalize = node.as<Normalize>()) {
    const bool fits =
        normalize->channels() == 1 || (input.shape.rank() == 3 && input.shape[2] == normalize->channels());
    if (fits) return Recipe{.normalize = {node.operation, normalize}};
  }
  return std::nullopt;
}

// Makes `node` do the work of `earlier` too.
void absorb(Node& node, const Node& earlier, Recipe both, const Graph& graph) {
  std::vector<ValueId> inputs = earlier.inputs;
  inputs.insert(inputs.end(), node.inputs.begin() + 1, node.inputs.end());
  node.operation = make_operation<ImageChain>(std::move(both), graph.types[inputs[0]]);
  node.inputs = std::move(inputs);
}

int fuse_normalize(Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  int count = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, std::vector<Node>> open;  // the steps that lead to a value with one reader
    for (Node& node : region.nodes) {
      if (traits_of(node).effect) open.clear();
      if (!node.operation || node.inputs.empty()) continue;
      std::vector<Node> steps;
      if (const auto found = open.find(node.inputs[0]);
          found != open.end() && FusedNormalize::can_follow(found->second, node)) {
        steps = found->second;
      } else if (!FusedNormalize::starts_with(node, graph)) {
        continue;
      }
      steps.push_back(node);
      if (uses[node.outputs[0]] == 1) open.emplace(node.outputs[0], steps);
      if (steps.size() == 1) continue;
      node.inputs = steps[1].inputs;
      node.inputs[0] = steps[0].inputs[0];
      node.operation = make_operation<FusedNormalize>(std::move(steps));
      ++count;
    }
  });
  remove_dead_code(graph);
  return count;
}

// What the node does to each frame of a clip, as one step, if that is all that it does.
std::optional<Node> step_for_each_frame(const Node& node) {
  if (const auto* normalize = node.as<Normalize>()) {
    if (normalize->channels() != 1 && normalize->channels() != 3) return std::nullopt;
    return node;
  }
  if (!node.shares_draws) return std::nullopt;
  const Region& body = node.regions[0];
  const bool is_chain = body.nodes.size() == 1 && body.nodes[0].as<ImageChain>() != nullptr &&
                        body.nodes[0].outputs == body.results &&
                        body.nodes[0].inputs[0] == body.parameters[0];
  return is_chain ? std::optional(body.nodes[0]) : std::nullopt;
}

// Has decode_video convert only the pixels that the steps after it keep.
int fuse_clips(Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  int count = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, const Node*> open;
    for (Node& node : region.nodes) {
      if (traits_of(node).effect) open.clear();
      const auto found = node.inputs.empty() ? open.end() : open.find(node.inputs[0]);
      if (const auto step = found == open.end() ? std::nullopt : step_for_each_frame(node)) {
        const DecodeVideo& decode = *found->second->as<DecodeVideo>();
        const auto* chain = step->as<ImageChain>();
        const Recipe next = chain != nullptr ? chain->recipe()
                                             : Recipe{.normalize = {step->operation, step->as<Normalize>()}};
        if (!decode.recipe.can_precede(next)) continue;
        std::vector<ValueId> inputs = found->second->inputs;
        inputs.insert(inputs.end(), step->inputs.begin() + 1, step->inputs.end());
        node = {.operation = make_operation<DecodeVideo>(decode.clip, decode.recipe.followed_by(next)),
                .inputs = std::move(inputs),
                .outputs = node.outputs,
                .position = node.position};
        ++count;
      }
      if (node.as<DecodeVideo>() != nullptr && uses[node.outputs[0]] == 1)
        open.emplace(node.outputs[0], &node);
    }
  });
  return count;
}

bool keeps_sides(const Node& node) {
  return node.as<GaussianBlur>() != nullptr || node.as<ColorJitter>() != nullptr ||
         node.as<RandAugment>() != nullptr || node.as<RandomErasing>() != nullptr ||
         node.as<Normalize>() != nullptr;
}

}  // namespace

int apply_drafts(Graph& graph) {
  std::unordered_map<ValueId, Node> drafts;
  for_each_node(graph.body, [&](const Node& node) {
    const auto* chain = node.as<ImageChain>();
    if (chain != nullptr && chain->recipe().decoding && chain->recipe().decoding->draft)
      drafts.emplace(node.outputs[0], node);
  });

  int count = 0;
  for_each_region(graph.body, [&](Region& region) {
    for (Node& node : region.nodes) {
      const auto* chain = node.as<ImageChain>();
      if (chain == nullptr || !chain->recipe().resizes() || !drafts.contains(node.inputs[0])) continue;
      const Node& decode = drafts.at(node.inputs[0]);
      Recipe both = decode.as<ImageChain>()->recipe().followed_by(chain->recipe());
      both.decoding->drafting = true;
      absorb(node, decode, std::move(both), graph);
      ++count;
    }
  });
  return count;
}

int measure_from_headers(Graph& graph) {
  constexpr int kFurthest = 32;
  int count = 0;
  // A step's draws differ inside a loop, so no step is repeated in another region.
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, const Node*> producers;
    for (Node& node : region.nodes) {
      if (node.as<ImageChain>() != nullptr || keeps_sides(node)) producers.emplace(node.outputs[0], &node);
      if (node.as<ImageSize>() == nullptr || !producers.contains(node.inputs[0])) continue;
      Recipe recipe;
      for (int back = 0; back < kFurthest && producers.contains(node.inputs[0]); ++back) {
        const Node& earlier = *producers.at(node.inputs[0]);
        node.inputs[0] = earlier.inputs[0];
        if (keeps_sides(earlier)) continue;
        recipe = earlier.as<ImageChain>()->recipe().followed_by(recipe);
        node.inputs.insert(node.inputs.begin() + 1, earlier.inputs.begin() + 1, earlier.inputs.end());
      }
      node.operation = make_operation<ImageSize>(std::move(recipe));
      ++count;
    }
  });
  return count;
}

int fuse_image_chains(Graph& graph) {
  int count = fuse_normalize(graph);
  const std::vector<int> uses = count_uses(graph);
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, const Node*> open;  // what the one reader may absorb, by its output
    for (Node& node : region.nodes) {
      // Fusing across an effect would run it for an element that should have failed before it.
      if (traits_of(node).effect) open.clear();
      const std::optional<Recipe> recipe = recipe_of(node, graph);
      if (!recipe) continue;

      if (const auto found = open.find(node.inputs[0]); found != open.end()) {
        const Recipe& earlier = found->second->as<ImageChain>()->recipe();
        if (earlier.can_precede(*recipe)) {
          absorb(node, *found->second, earlier.followed_by(*recipe), graph);
          ++count;
        }
      }
      // A lone slice or normalize starts no chain: its input need not be an image.
      if (node.as<ImageChain>() != nullptr && uses[node.outputs[0]] == 1)
        open.emplace(node.outputs[0], &node);
    }
  });
  return count + fuse_clips(graph);
}

}  // namespace headrace::fn
