#pragma once

#include "recording/recording.h"

namespace headrace {

// Lets the same user's designers watch this process's runs, for as long as it lives. It has a thread of its
// own, and never waits for a viewer. A forked child must not use or destroy it.
class Broadcast {
 public:
  // `pipeline` comes from copy_of(). Throws Error if no socket can be made.
  explicit Broadcast(PipelineCopy pipeline);
  // Gives viewers a tenth of a second to take the last figures.
  ~Broadcast();

  const std::string& socket_path() const;
  // The run to show from now on, which should have Detail::flow.
  void show(std::shared_ptr<const Profile> profile);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace headrace
