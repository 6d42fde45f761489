#include "nodes/gpu_map.h"

#include "nodes/gpu_elements.h"

namespace headrace {

CpuShare cpu_share_of(const Opening& /*opening*/) { return {}; }

StreamPtr open_gpu_map(const Opening& opening, StreamPtr prepared) {
  return with_uploads(std::move(prepared), opening.node(), opening.context());
}

}  // namespace headrace
