#include "pipeline/check.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/text.h"
#include "io/access_observer.h"
#include "io/location.h"
#include "pipeline/document/literal.h"
#include "pipeline/document/unicode.h"
#include "pipeline/file_variables.h"
#include "pipeline/node_reader.h"
#include "pipeline/setup.h"
#include "pipeline/training_warnings.h"
#include "runtime/scheduling/control.h"

namespace headrace {
namespace {

// Streams call one another, so the longest chain has to fit on a thread's stack.
constexpr int kMaxChain = 4000;
// Each reader has its own pass, so joins upon joins multiply them.
constexpr int64_t kMaxPasses = 100'000;

// The second half of checking: how the nodes fit together.
class GraphChecker {
 public:
  GraphChecker(const Document& document, std::vector<NodeDraft> drafts, const CheckOptions& options,
               CheckedPipeline& result)
      : document_(document), options_(std::make_shared<const CheckOptions>(options)), result_(result) {
    for (NodeDraft& draft : drafts) {
      index_[draft.id] = nodes_.size();
      nodes_.push_back({std::move(draft)});
    }
  }

  void check() {
    for (Node& node : nodes_) resolve_links(node);
    for (Node& node : nodes_) claim_branch(node);
    const std::vector<Node*> order = inputs_first();
    Node* output = choose_output();
    mark_needed(output, order);
    for (Node* node : order) prepare(*node);
    for (Node* node : order) result_.nodes.push_back(describe(*node));
    for (const Node& node : nodes_) {
      if (!node.setup || (output != nullptr ? &node != output : !options_->editing || node.read)) continue;
      check_items(*node.setup);
      review_ranks(*node.setup, result_.problems);
    }
  }

 private:
  struct Node {
    NodeDraft draft;
    std::vector<Node*> inputs;  // one for each link that resolves
    std::vector<Node*> owners;  // the interleaves whose item is in force here
    bool sound = draft.parameters.has_value();
    bool read = false;
    bool needed = false;
    enum { Unseen, Entered, Ordered } visit = Unseen;
    int chain = 1;
    int64_t passes = 1;
    std::shared_ptr<NodeSetup> prepared;
    std::shared_ptr<NodeSetup> setup;  // the same, once it has passed
  };

  void complain(Node& node, std::string_view parameter, std::string message) {
    result_.problems.push_back(
        {.message = std::move(message), .node = node.draft.id, .parameter = std::string(parameter)});
    node.sound = false;
  }

  Node* find(const std::string& id) {
    const auto found = index_.find(id);
    return found == index_.end() ? nullptr : &nodes_[found->second];
  }

  std::string no_such_node(const std::string& id) {
    constexpr size_t kMostSuggestions = 100;  // each compares every name
    const bool suggest = result_.problems.size() < kMostSuggestions;
    return fmt::format("there is no node called {}. {}", id,
                       suggest ? suggest_name(id, document_.node_ids()) : "");
  }

  void resolve_links(Node& node) {
    for (const NodeDraft::Link& link : node.draft.links) {
      Node* input = find(link.target);
      if (input == nullptr) {
        complain(node, link.port, no_such_node(link.target));
        continue;
      }
      input->read = true;
      node.inputs.push_back(input);
      if (input->draft.descriptor != nullptr && input->draft.descriptor->is_consumer()) {
        complain(
            node, link.port,
            fmt::format("{} is a consumer, which ends a pipeline. Read its input instead.", link.target));
      }
    }
  }

  static bool has_branch(const Node& node) {
    return node.sound && !node.draft.links.empty() && node.draft.links.back().is_branch;
  }

  static void claim_branch(Node& owner) {
    if (!has_branch(owner)) return;
    for (std::vector pending{owner.inputs.back()}; !pending.empty();) {
      Node& node = *pending.back();
      pending.pop_back();
      if (!node.owners.empty() && node.owners.back() == &owner) continue;
      node.owners.push_back(&owner);
      pending.insert(pending.end(), node.inputs.begin(), node.inputs.end() - (has_branch(node) ? 1 : 0));
    }
  }

  // An interleave's items come before its branch, which is checked with the first of them.
  std::vector<Node*> starting_points() {
    std::vector<Node*> starts;
    for (Node& node : nodes_) {
      if (has_branch(node) && node.owners.empty()) starts.push_back(node.inputs.front());
    }
    for (const bool in_branch : {false, true}) {
      for (Node& node : nodes_) {
        if (node.owners.empty() != in_branch) starts.push_back(&node);
      }
    }
    return starts;
  }

  std::vector<Node*> inputs_first() {
    std::vector<Node*> order;
    std::vector<std::pair<Node*, size_t>> path;
    const auto enter = [&](Node* node) {
      node->visit = Node::Entered;
      path.emplace_back(node, 0);
    };
    for (Node* start : starting_points()) {
      if (start->visit == Node::Unseen) enter(start);
      while (!path.empty()) {
        Node* node = path.back().first;
        if (path.back().second == node->inputs.size()) {
          node->visit = Node::Ordered;
          order.push_back(node);
          path.pop_back();
        } else if (Node* input = node->inputs[path.back().second++]; input->visit == Node::Unseen) {
          enter(input);
        } else if (input->visit == Node::Entered) {
          complain(*node, "",
                   fmt::format("reading {0} makes a loop, as {0} depends on this node.", input->draft.id));
        }
      }
    }
    return order;
  }

  Node* choose_output() {
    const Value* written = document_.root().find("output");
    if (!options_->output.empty() || (written != nullptr && !written->is_null())) {
      const bool from_file = options_->output.empty();
      result_.output = from_file ? written->text : options_->output;
      Node* output = find(result_.output);
      if (output == nullptr) {
        result_.problems.push_back(
            {.message = (from_file ? "output: " : "--node: ") + no_such_node(result_.output),
             .in_file = from_file ? written->source.position : TextPosition()});
      }
      return output;
    }
    std::vector<std::string> ends;
    for (const Node& node : nodes_) {
      if (!node.read) ends.push_back(node.draft.id);
    }
    if (ends.size() == 1) return find(result_.output = ends.front());
    // A broken wire leaves loose ends too, and has been reported.
    if (ends.size() > 1 && result_.runnable() && !options_->editing) {
      result_.problems.push_back(
          {.message = fmt::format("nothing reads {}. Connect them, or choose one with `output`.",
                                  join(ends, " or ")),
           .node = ends.front()});
    }
    return nullptr;
  }

  static void mark_needed(Node* output, const std::vector<Node*>& order) {
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
      if (output == nullptr || *node == output) (*node)->needed = true;
      for (Node* input : (*node)->inputs) input->needed = input->needed || (*node)->needed;
    }
  }

  static void work_out_facts(NodeSetup& node, const std::vector<Node*>& owners) {
    const auto ledger = node.check_ledger;
    const WorkScope scope({current_work().control, {ledger.get(), 0}, current_work().files});
    node.descriptor->describe(node, node.facts);
    if (!node.facts.signature && !node.items.empty())
      owners.front()->draft.descriptor->describe_in_branch(node, node.facts);
    ledger->release_idle_blocks();
    if (skips_errors(node)) warn_of_uneven_ranks(node.facts, "on_error: skip drops elements", "on_error");
    node.facts.may_fall_short =
        (node.facts.may_fall_short || skips_errors(node)) && node.facts.count != kEndless;
  }

  // All are wired before any is described, as a shard goes by what comes after it.
  void prepare(Node& node) const {
    if (!node.sound || !std::ranges::all_of(node.inputs, [](const Node* input) { return !!input->prepared; }))
      return;
    node.prepared = std::make_shared<NodeSetup>(
        NodeSetup{node.draft.id, node.draft.descriptor, std::move(*node.draft.parameters), options_});
    for (size_t link = 0; link < node.inputs.size(); ++link) {
      const Node& input = *node.inputs[link];
      node.chain = std::max(node.chain, input.chain + 1);
      node.passes = add_counts(node.passes, input.passes);
      if (node.needed) input.prepared->readers.push_back(node.prepared.get());
      if (node.draft.links[link].is_branch) {
        node.prepared->branch = input.prepared.get();
      } else {
        node.prepared->inputs.push_back(input.prepared.get());
      }
    }
  }

  CheckedNode describe(Node& node) {
    throw_if_cancelled();
    CheckedNode checked{.id = node.draft.id, .descriptor = node.draft.descriptor};
    if (!node.sound ||
        !std::all_of(node.inputs.begin(), node.inputs.end(), [](const Node* input) { return input->setup; }))
      return checked;

    std::shared_ptr<NodeSetup> setup = node.prepared;
    for (const Node* owner : node.owners) setup->items.push_back(owner->inputs.front()->setup.get());
    if (std::ranges::count(setup->items, nullptr) > 0) setup->items.clear();
    NodeFacts& facts = setup->facts;
    if (!setup->inputs.empty()) facts = setup->inputs.front()->facts;
    facts.warnings.clear();
    facts.settled.clear();
    facts.source = {};
    if (!setup->bypassed() && setup->traits().input_access == InputAccess::Lost)
      facts.access = Access::Sequential;
    for (const NodeSetup* input : setup->inputs) facts.access = std::min(facts.access, input->facts.access);
    if (!setup->bypassed() && !setup->descriptor->moves_positions) {
      facts.dataset = nullptr;
      if (std::ranges::any_of(setup->inputs,
                              [](const NodeSetup* input) { return input->facts.dataset != nullptr; }))
        facts.access = Access::Sequential;
    }
    facts.on_gpu = (setup->bypassed() || setup->traits().input_memory == InputMemory::HostOrGpu) &&
                   std::any_of(setup->inputs.begin(), setup->inputs.end(),
                               [](const NodeSetup* input) { return input->facts.on_gpu; });
    facts.summary = setup->bypassed() ? "bypassed" : setup->parameters.need_item() ? "set by each item" : "";
    const auto began = std::chrono::steady_clock::now();
    try {
      if (node.chain > kMaxChain)
        fail("the chain of nodes is too long: the limit is {}.", format_count(kMaxChain));
      if (node.passes > kMaxPasses)
        fail("this would open more than {} passes over the nodes upstream.", format_count(kMaxPasses));
      if (!setup->bypassed()) work_out_facts(*setup, node.owners);
    } catch (const Error& error) {
      Problem& problem = result_.problems.emplace_back(error.problem);
      problem.node = node.draft.id;
      // Missing validation data need not stop a training run.
      if (problem.kind == ProblemKind::Data && !node.needed) problem.kind = ProblemKind::Warning;
      return checked;
    }
    setup->readers.clear();
    for (Problem warning : facts.warnings) {
      if (accepts(*setup, warning.code)) continue;
      warning.kind = node.needed && spoils_training(warning) ? ProblemKind::Design : ProblemKind::Warning;
      warning.node = node.draft.id;
      if (spoils_training(warning)) warning.message += how_to_accept(warning.code);
      result_.problems.push_back(std::move(warning));
    }
    checked.facts = facts;
    checked.check_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    checked.setup = node.setup = std::move(setup);
    return checked;
  }

  // Follows every way from the output, with the interleave whose item is in force there.
  void check_items(const NodeSetup& output) {
    using Place = std::pair<const NodeSetup*, const NodeSetup*>;
    std::set<Place> seen;
    for (std::vector<Place> pending{{&output, nullptr}}; !pending.empty();) {
      const Place place = pending.back();
      pending.pop_back();
      if (!seen.insert(place).second) continue;
      const NodeSetup& node = place.first->effective();
      for (const NodeSetup* input : node.inputs) pending.emplace_back(input, place.second);
      if (node.branch != nullptr) pending.emplace_back(node.branch, &node);
      for (const auto& [parameter, field] : node.parameters.item_fields()) {
        if (std::string fault = item_fault(place.second, field); !fault.empty())
          complain(*find(node.id), parameter, std::move(fault));
      }
    }
  }

  static std::string item_fault(const NodeSetup* interleave, const std::string& name) {
    if (interleave == nullptr)
      return fmt::format("${{item.{}}} only has a value in the `each` branch of an interleave.", name);
    const SignaturePtr& item = interleave->inputs.front()->facts.signature;
    if (!item) return {};
    const int field = find_field(*item, name);
    if (field < 0)
      return fmt::format("the items of {} have no field {}. {}", interleave->id, name,
                         suggest_name(name, field_names(*item)));
    const TensorType& type = (*item)[field].type;
    return type.shape.rank() == 0
               ? ""
               : fmt::format("${{item.{}}} must be one value, but it is {}.", name, to_string(type));
  }

  const Document& document_;
  std::shared_ptr<const CheckOptions> options_;
  CheckedPipeline& result_;
  std::vector<Node> nodes_;
  std::unordered_map<std::string, size_t> index_;
};

// Labels follow from which folders there are, so validation data that lacks a class shifts the later ones.
void compare_labels(CheckedPipeline& result) {
  std::map<std::string, std::pair<const NodeSetup*, size_t>> first_seen;
  for (const CheckedNode& node : result.nodes) {
    const std::vector<std::string>& names = node.facts.source.class_names;
    if (names.empty() || node.setup->descriptor->find("classes") == nullptr) continue;
    for (size_t label = 0; label < names.size(); ++label) {
      const auto [other, other_label] =
          first_seen.try_emplace(composed(names[label]), node.setup.get(), label).first->second;
      if (other_label == label || (other->parameters.has("classes") && node.setup->parameters.has("classes")))
        continue;
      result.problems.push_back(
          {.message = fmt::format(
               "the class {} is label {} here, in {}, but {} in {}. Give both nodes the same classes.",
               names[label], label, without_credentials(node.setup->parameters.folder("path").path),
               other_label, other->id),
           .node = node.id,
           .parameter = "classes"});
      break;
    }
  }
}

void read_seed(const Document& document, CheckedPipeline& result) {
  const Value* seed = document.root().find("seed");
  if (seed == nullptr || seed->is_null()) return;
  if (const auto number = parse_integer(seed->text)) {
    result.seed = static_cast<uint64_t>(*number);
  } else {
    result.problems.push_back({.message = "seed must be a whole number.", .in_file = seed->source.position});
  }
}

}  // namespace

void require_python(const CheckOptions& options, std::string_view callable) {
  if (!options.allow_python && !options.live_callables.contains(callable))
    fail_as("needs-python", "{} is Python code, which this pipeline has not been allowed to run.", callable);
}

const CheckedNode* CheckedPipeline::find(std::string_view id) const {
  const auto found =
      std::find_if(nodes.begin(), nodes.end(), [&](const CheckedNode& node) { return node.id == id; });
  return found == nodes.end() ? nullptr : &*found;
}

bool CheckedPipeline::runnable() const {
  return std::all_of(problems.begin(), problems.end(),
                     [](const Problem& problem) { return problem.kind == ProblemKind::Warning; });
}

CheckedPipeline check_document(const Document& document, const Catalogue& catalogue,
                               const CheckOptions& options, const std::stop_token& stop) {
  StopControl control(stop);
  const WorkScope scope({&control, {}, network_guard(options.network)});
  if (options.network) forget_file_statuses();
  CheckedPipeline result;
  read_seed(document, result);
  GraphChecker(document, read_nodes(document, catalogue, options.overrides, result.problems), options, result)
      .check();
  compare_labels(result);
  review_file_variables(document, options, result);
  return result;
}

}  // namespace headrace
