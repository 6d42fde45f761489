#include "nodes/tuning.h"

namespace headrace {

std::shared_ptr<Dial> dial_of(const Opening& opening, const std::string& setting, Dial::Options options) {
  return opening.node().state->get<Dial>(setting, [&] {
    const NodeContext node = opening.context();
    options.most_bytes = std::min(options.most_bytes, node.run->memory_budget / 4);
    options.cores = node.run->threads;
    const auto announce = [node, setting](int64_t value, std::string reason) {
      node.run->profile.tuned(node.index, setting, value, std::move(reason));
    };
    return std::make_shared<Dial>(options, announce);
  });
}

}  // namespace headrace
