#include "io/witness.h"

namespace headrace {
namespace {

constexpr std::string_view kRefusal = "is on the network, which this pipeline has not been allowed to reach.";

class Offline : public FileWitness {
 public:
  bool allows_network() const override { return false; }
};

}  // namespace

FileWitness* network_guard(bool allowed) {
  static Offline offline;
  return allowed ? nullptr : &offline;
}

bool needs_network(const Problem& problem) { return problem.message.find(kRefusal) != std::string::npos; }

void require_network(std::string_view path) {
  const FileWitness* witness = current_work().files;
  if (witness != nullptr && !witness->allows_network()) fail("{} {}", without_credentials(path), kRefusal);
}

}  // namespace headrace
