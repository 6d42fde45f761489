#pragma once

#include <stop_token>

namespace headrace::cli {

// The token is stopped by Ctrl-C or SIGTERM; a second signal ends the process at once. Call it before
// starting any thread.
std::stop_token watch_for_interrupts();

}  // namespace headrace::cli
