#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/shard.h"
#include "runtime/streams/chunk_queue.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

SignaturePtr merged_signature(const NodeSetup& node, const std::vector<SignaturePtr>& parts) {
  Signature merged;
  std::map<std::string, std::string> owners;
  for (size_t input = 0; input < parts.size(); ++input) {
    for (const Field& field : *parts[input]) {
      if (const auto [owner, fresh] = owners.emplace(field.name, node.inputs[input]->id); !fresh) {
        fail_parameter(
            "inputs",
            fmt::format(
                "{} and {} both have a field called {}. Rename one, with its source's `field` or in a map.",
                owner->second, node.inputs[input]->id, field.name));
      }
      merged.push_back(field);
    }
  }
  return make_signature(std::move(merged));
}

class ZipStream : public Stream {
 public:
  explicit ZipStream(const StreamContext& context)
      : context_(context), pending_(context.node().inputs.size()), signatures_(pending_.size()) {
    for (size_t input = 0; input < pending_.size(); ++input) inputs_.push_back(context.input(input));
  }

  Selection restrict_to(const Selection& wanted) override {
    for (const StreamPtr& input : inputs_) input->restrict_to(wanted);
    return wanted;
  }

  Chunk next(int64_t most) override {
    int64_t count = most;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      if (pending_[input].empty()) pending_[input].push(inputs_[input]->next(count));
      if (pending_[input].empty()) return finish(input);
      count = std::min(count, pending_[input].front_size());
    }
    Chunk merged{.size = count};
    Chunk failure;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      Chunk part = pending_[input].take(count);
      if (part.failed()) {
        if (failure.empty()) failure = std::move(part);
        continue;
      }
      if (std::exchange(signatures_[input], part.signature) != part.signature) signature_.reset();
      if (input == 0) merged.origins = std::move(part.origins);
      std::move(part.columns.begin(), part.columns.end(), std::back_inserter(merged.columns));
    }
    if (failure.failed()) return failure;
    if (!signature_) signature_ = merged_signature(context_.node(), signatures_);
    merged.signature = signature_;
    return merged;
  }

 private:
  // What lies past the zip's end is never reached, so its errors and skips do not count.
  bool has_more(size_t input) {
    SkipLog::Ignorer unreached;
    try {
      return !pending_[input].empty() || !inputs_[input]->next(1).empty();
    } catch (const Error&) {
      return true;
    }
  }

  // Asking the others once more also lets a cache among them see that its pass is complete.
  Chunk finish(size_t ended) {
    const auto& nodes = context_.node().inputs;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      if (nodes[input]->facts.count == kEndless) continue;
      if (!has_more(input)) continue;
      const auto length = nodes[ended]->facts.count;
      if (length && nodes[input]->facts.count > length) continue;  // the check has said so
      context_.warn(fmt::format("{} ends before {}, and the rest of that is dropped.", nodes[ended]->id,
                                nodes[input]->id));
    }
    return {};
  }

  StreamContext context_;
  std::vector<StreamPtr> inputs_;
  std::vector<ChunkQueue> pending_;
  std::vector<SignaturePtr> signatures_;
  SignaturePtr signature_;
};

void describe_zip(const NodeSetup& node, NodeFacts& facts) {
  check_shards_line_up(node);
  std::vector<SignaturePtr> signatures;
  const NodeSetup* shortest = nullptr;
  bool all_counted = true;
  for (const NodeSetup* input : node.inputs) inherit_facts(input->facts, facts);
  for (const NodeSetup* input : node.inputs) {
    if (input->facts.signature) signatures.push_back(input->facts.signature);
    all_counted = all_counted && input->facts.count;
    if (input->facts.count && (shortest == nullptr || input->facts.count < shortest->facts.count))
      shortest = input;
  }
  facts.signature = signatures.size() == node.inputs.size() ? merged_signature(node, signatures) : nullptr;
  facts.count = all_counted && shortest != nullptr ? shortest->facts.count : std::nullopt;
  facts.summary = count_of(std::ssize(node.inputs), "input");
  // Shards are compared by their whole input and not by this rank's share, so that all ranks choose the same
  // one.
  const auto dealt = [](const NodeSetup* shard) {
    return shard->inputs.front()->facts.count.value_or(kEndless);
  };
  for (const NodeSetup* input : node.inputs) {
    const NodeSetup* shard = input->facts.uneven_shard;
    if (shard != nullptr && dealt(shard) < dealt(facts.uneven_shard)) facts.uneven_shard = shard;
  }
  for (const NodeSetup* input : node.inputs) {
    if (!input->facts.count || input->facts.count == kEndless || input->facts.count == shortest->facts.count)
      continue;
    facts.warnings.push_back(
        {.message = fmt::format("{} has {}, but {} ends after {}, so the rest are dropped.", input->id,
                                count_of(*input->facts.count, "element"), shortest->id,
                                format_count(*shortest->facts.count)),
         .parameter = "inputs",
         .code = "never-read"});
  }
}

}  // namespace

NodeDescriptor zip_node() {
  return {
      .type = "zip",
      .title = "Zip",
      .help = "Merges the fields of one element from each input. It ends with the shortest.",
      .parameters = {{.name = "inputs",
                      .type = ParameterType::Inputs,
                      .help = "The nodes to read side by side."}},
      .traits = {NodeRole::Zip, ElementFlow::KeepsCount, Failures::InOrder, Randomness::None, UserCode::None,
                 InputAccess::Lost, InputMemory::HostOrGpu, reads_no_fields, holds_one_chunk, kNoFiles},
      .describe = describe_zip,
      .open = open_stream<ZipStream>};
}

}  // namespace headrace
