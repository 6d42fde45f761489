#include "io/access_observer.h"

namespace headrace {
namespace {

class NetworkBlocker : public AccessObserver {
 public:
  bool allows_network() const override { return false; }
};

}  // namespace

AccessObserver* network_guard(bool allowed) {
  static NetworkBlocker offline;
  return allowed ? nullptr : &offline;
}

void require_network(std::string_view path) {
  const AccessObserver* witness = current_work().files;
  if (witness != nullptr && !witness->allows_network())
    fail_as("needs-network", "{} is on the network, which this pipeline has not been allowed to reach.",
            without_credentials(path));
}

}  // namespace headrace
