#include <algorithm>
#include <unordered_set>

#include "function/image/annotations.h"
#include "function/trace/trace.h"

namespace headrace::fn {
namespace {

class MaskChecker {
 public:
  MaskChecker(Builder& builder, const Graph& graph, const Signature& input)
      : builder_(builder), graph_(graph) {
    for (size_t field = 0; field < input.size(); ++field) {
      const ValueId value = graph.body.parameters[field];
      if (input[field].name == "mask" && !is_float(input[field].type.dtype)) masks_.insert(value);
      if (input[field].name == "boxes") boxes_ = value;
    }
  }

  void run() {
    for_each_node(graph_.body, [&](const Node& node) { visit(node); });
    if (lone_draws_on_images_.empty()) return;
    for (const Recipe::Link* link : lone_draws_on_masks_) {
      warn(
          *link,
          R"({0}: each call draws on its own, so this mask will not match its image. Move both in one call: )"
          R"({0}({{"image": image, "mask": mask}}, ...).)");
    }
    const auto left_behind = [&](ValueId value) {
      const TensorType& type = graph_.types[value];
      return value == boxes_ || (masks_.contains(value) && !drawn_.contains(value) && type.shape.rank() >= 2);
    };
    if (std::ranges::any_of(graph_.body.results, left_behind)) {
      warn(
          *lone_draws_on_images_.front(),
          R"({0}: this moves the image, but not the mask or boxes that are returned with it. Move them in one call: )"
          R"({0}({{"image": image, "mask": mask, "boxes": boxes}}, ...).)");
    }
  }

 private:
  void visit(const Node& node) {
    if (!node.operation || node.inputs.empty() || node.outputs.empty()) return;
    const ValueId input = node.inputs[0];
    const ValueId output = node.outputs[0];
    const bool from_mask = masks_.contains(input);
    // As floats, or combined with another picture, its values are no longer labels.
    const auto is_picture = [&](ValueId value) { return graph_.types[value].shape.rank() >= 2; };
    if (node.as<DecodeMask>() != nullptr ||
        (from_mask && !is_float(graph_.types[output].dtype) &&
         std::none_of(node.inputs.begin() + 1, node.inputs.end(), is_picture))) {
      masks_.insert(output);
    }
    if (drawn_.contains(input)) drawn_.insert(output);

    const auto* chain = node.as<ImageChain>();
    if (chain == nullptr || chain->recipe().links.empty()) return;
    const Recipe::Link& link = chain->recipe().links.front();
    if (from_mask && link.step->filter() != image::Filter::Nearest) {
      warn(link,
           R"({0}: interpolating a mask makes up labels between its real ones. Pass method="nearest".)");
    }
    // A warp is given its matrix, which the built-in has drawn.
    if (!link.step->name().starts_with("random_")) return;
    drawn_.insert(output);
    if (!link.shared) (from_mask ? lone_draws_on_masks_ : lone_draws_on_images_).push_back(&link);
  }

  // `text` has the built-in's name as {0}.
  void warn(const Recipe::Link& link, fmt::format_string<std::string_view> text) {
    builder_.position = link.position;
    builder_.warn("mask-mismatch", fmt::format(text, link.step->name()));
  }

  Builder& builder_;
  const Graph& graph_;
  ValueId boxes_ = -1;
  std::unordered_set<ValueId> masks_;
  std::unordered_set<ValueId> drawn_;  // those that a random step has moved
  std::vector<const Recipe::Link*> lone_draws_on_masks_;
  std::vector<const Recipe::Link*> lone_draws_on_images_;
};

}  // namespace

void warn_about_masks(Builder& builder, const Graph& graph, const Signature& input) {
  MaskChecker(builder, graph, input).run();
}

}  // namespace headrace::fn
