#include "runtime/streams/stream.h"

#include <numeric>

#include "core/work.h"

namespace headrace {

void RandomAccess::scan(const std::set<std::string>& wanted,
                        const std::function<void(const Chunk&, int64_t)>& visit) const {
  constexpr int64_t kAtOnce = 256;
  std::vector<int64_t> positions;
  for (int64_t first = 0; first < size; first += kAtOnce) {
    throw_if_cancelled();
    positions.resize(std::min(kAtOnce, size - first));
    std::iota(positions.begin(), positions.end(), first);
    visit(glance ? glance(positions, wanted) : fetch(positions), first);
  }
}

}  // namespace headrace
