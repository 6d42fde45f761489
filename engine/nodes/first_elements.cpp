#include "nodes/first_elements.h"

#include <algorithm>
#include <set>

#include "nodes/item_types.h"
#include "nodes/python_node.h"
#include "pipeline/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "runtime/deadline.h"
#include "runtime/error_skipping.h"
#include "runtime/machine.h"
#include "runtime/measured_stream.h"
#include "runtime/skip_log.h"

namespace headrace {
namespace {

constexpr int kMostFailures = 100;

bool is_left_out(const NodeSetup& node, bool keeps_skips) {
  static const std::set<std::string_view> kTypes{"shuffle", "cache", "prefetch", "shard", "repeat", "split"};
  return node.bypassed() || kTypes.contains(node.descriptor->type) ||
         (node.descriptor->type == "skip" && !keeps_skips);
}

std::vector<NodeInfo> profiled(const std::vector<const NodeSetup*>& nodes) {
  std::vector<NodeInfo> all(nodes.size() + 1, {.is_consumer = true});
  std::ranges::transform(nodes, all.begin(), [](const NodeSetup* node) { return NodeInfo{node->id}; });
  return all;
}

// A run of its own, on copies of the nodes, whose state would otherwise refer to it once it is gone.
class Rehearsal : public StreamFactory {
 public:
  Rehearsal(const NodeSetup& last, bool keeps_skips)
      : keeps_skips_(keeps_skips),
        nodes_(upstream_of(last)),
        profile_(profiled(nodes_), false),
        run_(profile_, 1, usable_memory() / 2, false) {
    profile_.start(1, std::nullopt, 1, 0);
    auto quiet = std::make_shared<CheckOptions>(*last.options);
    quiet->log = nullptr;
    for (const NodeSetup* node : nodes_) {
      if (node->inputs.empty() && !is_python_node(*node) && !node->parameters.need_item())
        continue;  // its state is its listing
      NodeSetup copy{node->id,     node->descriptor, node->parameters, quiet,
                     node->inputs, node->branch,     node->facts};
      for (const auto& [name, value] : {std::pair("num_parallel_calls", "1"), std::pair("device", "cpu")}) {
        if (const ParameterSpec* spec = node->descriptor->find(name))
          copy.parameters.set(*spec, Value::scalar(value), false);
      }
      share_workers(*node, copy);
      copy_shared_types(*node, copy);
      copies_.emplace(node, std::move(copy));
    }
  }

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override {
    if (is_left_out(node, keeps_skips_)) return open(*node.inputs.front(), request);
    const auto copy = copies_.find(&node);
    const NodeSetup& opened = copy != copies_.end() ? copy->second : node;
    return std::make_unique<MeasuredStream>(
        context(node), MeasuredStream::Options(), [this, &opened, request] {
          StreamPtr stream = opened.descriptor->open(Opening(*this, opened, request));
          return skips_errors(opened) ? skipping_errors(std::move(stream), context(opened), nullptr)
                                      : std::move(stream);
        });
  }
  NodeContext context(const NodeSetup& node) override {
    return {&run_, static_cast<int>(std::ranges::find(nodes_, node.id, &NodeSetup::id) - nodes_.begin())};
  }
  bool absorbs_input(const NodeSetup& /*node*/) const override { return false; }
  uint64_t seed() const override { return 0; }

 private:
  const bool keeps_skips_;
  const std::vector<const NodeSetup*> nodes_;
  Profile profile_;
  RunContext run_;
  std::map<const NodeSetup*, NodeSetup> copies_;
};

}  // namespace

bool depends_on_item(const NodeSetup& node) {
  const auto depends = [](const NodeSetup* input) { return depends_on_item(*input); };
  return node.effective().parameters.need_item() || std::ranges::any_of(node.effective().inputs, depends);
}

std::optional<Problem> show_first_elements(const NodeSetup& node,
                                           const std::function<bool(const Chunk&)>& enough,
                                           const FirstElementsOptions& options) {
  Rehearsal rehearsal(node, options.keeps_skips);
  SkipLog skips;
  const SkipLog::Collector collector(skips);
  const StreamPtr stream = rehearsal.open(node, {options.pass});
  std::optional<Problem> first_failure;
  for (int failures = 0; failures < kMostFailures;) {
    const Chunk chunk = stream->next(1);
    if (chunk.failed()) {
      if (failures++ == 0) first_failure = *chunk.error;
    } else if (chunk.empty() || enough(chunk)) {
      break;
    }
  }
  return first_failure;
}

void within_seconds(double seconds, const std::function<void()>& look) {
  const Deadline deadline(seconds, StopControl::current_token());
  StopControl control(deadline.token());
  auto work = current_work();
  work.control = &control;
  try {
    const WorkScope scope(work);
    look();
  } catch (const Cancelled&) {
    throw_if_cancelled();
  }
}

}  // namespace headrace
