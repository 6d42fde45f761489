#include "nodes/order/first_item.h"

#include <algorithm>

#include "io/access_observer.h"
#include "nodes/sources/item_types.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/upstream.h"

namespace headrace {
namespace {

constexpr int kMostItems = 8;  // the first few may be empty or damaged
constexpr double kMostSeconds = 5;

// A Python node that states its signature must not be called by the check.
bool may_be_tried(const NodeSetup& last) {
  return std::ranges::none_of(upstream_of(last), [](const NodeSetup* node) {
    return node->runs_python() && node->parameters.has("signature");
  });
}

// Calls `enough` with the branch's pass for each of the first items, until it says so.
void for_first_items(const NodeSetup& items, const std::function<bool(const Pass&)>& enough) {
  int tried = 0;
  const auto go_through = [&](const Pass& outer) {
    bool done = false;
    const auto open = [&](const Chunk& item) {
      done = enough(outer.branch(items.id, item, tried++));
      return done |= tried >= kMostItems;
    };
    show_first_elements(items, open, {.pass = outer, .keeps_skips = true});
    return done;
  };
  if (!may_be_tried(items)) return;
  if (!depends_on_item(items)) {
    go_through({});
  } else if (!items.items.empty()) {
    for_first_items(*items.items.front(), go_through);
  }
}

// If the items lack a field, the check reports that later with a better message.
bool has_item_fields(const NodeSetup& node, const Chunk& item) {
  return std::ranges::all_of(node.parameters.item_fields(), [&item](const auto& use) {
    const int field = find_field(*item.signature, use.second);
    return field >= 0 && (*item.signature)[field].type.shape.rank() == 0;
  });
}

// Returns null if no item gave an element. `failure` may then say why.
SignaturePtr signature_for(const NodeSetup& node, const NodeSetup& items, std::optional<Problem>& failure) {
  SignaturePtr found;
  const auto take_signature = [&found](const Chunk& element) {
    found = element.signature;
    return true;
  };
  const auto try_item = [&](const Pass& pass) {
    if (!has_item_fields(node, *pass.item)) return true;
    std::optional<Problem> problem = show_first_elements(node, take_signature, {.pass = pass});
    if (!failure) failure = std::move(problem);
    return found != nullptr;
  };
  try {
    within_seconds(kMostSeconds, [&] { for_first_items(items, try_item); });
  } catch (const Error& error) {
    if (error.problem.kind == ProblemKind::Design && !needs_network(error.problem)) throw;
    failure = error.problem;
  }
  return found;
}

}  // namespace

void describe_by_first_item(const NodeSetup& node, NodeFacts& facts) {
  const auto is_known = [](const NodeSetup* input) { return input->facts.signature != nullptr; };
  if (node.branch != nullptr || !std::ranges::all_of(node.inputs, is_known) || !depends_on_item(node)) return;
  for (const NodeSetup* items : node.items) share_types_among_items(node, *items);
  if (!may_be_tried(node)) return;

  SignaturePtr common;
  for (const NodeSetup* items : node.items) {
    std::optional<Problem> failure;
    const SignaturePtr signature = signature_for(node, *items, failure);
    if (!signature && failure) {
      failure->message =
          "its first item cannot be read, so the nodes after it are not checked: " + failure->message;
      if (!needs_network(*failure)) failure->code = "unknown-signature";
      facts.warnings.push_back(std::move(*failure));
    }
    // Interleaves that share a reader may well open different kinds of table with it.
    if (!signature || (common && *common != *signature)) return;
    common = signature;
  }
  facts.signature = common;
  facts.by_first_item = true;
}

}  // namespace headrace
