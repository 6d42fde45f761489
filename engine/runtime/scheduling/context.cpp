#include "runtime/scheduling/context.h"

#include "core/text.h"

namespace headrace {

RunContext::RunContext(Profile& profile, int threads, int64_t memory_budget, bool optimize)
    : profile(profile),
      threads(threads),
      memory_budget(memory_budget),
      optimize(optimize),
      ledger(std::make_shared<MemoryLedger>(static_cast<int>(profile.nodes().size()), memory_budget)),
      cpus(threads),
      workers(threads) {}

Reservation::Reservation(const NodeContext& node, std::string_view what, std::string_view remedy)
    : total_(node.run->reserved_bytes), budget_(node.run->memory_budget), what_(what), remedy_(remedy) {}

void Reservation::resize(int64_t bytes) {
  const int64_t growth = bytes - std::exchange(bytes_, bytes);
  const int64_t total = *total_ += growth;
  if (total <= budget_ || growth <= 0) return;
  fail_as("over-budget",
          "{} does not fit in the memory budget of {}: it needs at least {}{}. {}, or raise --memory-budget.",
          what_, format_bytes(budget_), format_bytes(bytes),
          total > bytes ? fmt::format(", and other nodes hold {}", format_bytes(total - bytes)) : "",
          remedy_);
}

}  // namespace headrace
