#pragma once

#include <functional>
#include <map>
#include <stop_token>

#include "pipeline/descriptor.h"
#include "pipeline/document/document.h"
#include "runtime/host/launcher.h"

namespace headrace {

// `--set name=value`, where the name is a variable's or `node.parameter`.
struct Override {
  std::string name;
  std::string value;
};

struct CheckOptions {
  std::vector<Override> overrides;
  std::string output;  // a node to run up to, in place of the document's output
  bool optimize = true;
  bool eager = false;
  bool explaining = false;  // nothing will run, so a missing GPU is only a warning
  bool editing = false;     // several chains may stand side by side, with no output chosen yet
  int threads = 0;          // for inferring types; 0: as many as the process may use
  // Where functions print, and where warnings go once running. Called from many threads.
  std::function<void(std::string_view line)> log;
  // With `eager`: also log each line of a function as it runs, with its values and time.
  bool log_lines = false;
  // Allows remote files. Otherwise such a node has a problem for which needs_network() holds.
  bool network = false;
  // Allows Python nodes. Otherwise they have a problem for which needs_python() holds.
  bool allow_python = false;
  std::string python;  // the interpreter for those nodes; empty: $HEADRACE_PYTHON, or else python3

  // The callables that a Python program has handed over as live objects, each with the file of its pickle.
  std::map<std::string, std::string, std::less<>> live_callables;
  std::optional<Rank> given_rank;   // in place of the launcher's
  int64_t local_ranks = 1;          // ranks on this machine, if the launcher does not say
  bool reader_evens_steps = false;  // the output's reader keeps the ranks in step by itself
  bool takes_steps = true;          // otherwise the ranks never wait for one another, and need no evening out

  // Throws Error if the launcher's variables are needed and make no sense.
  Rank rank() const { return given_rank ? *given_rank : rank_from_launcher(); }
};

// Whether the problem is only that CheckOptions::allow_python is not set.
inline bool needs_python(const Problem& problem) { return problem.code == "needs-python"; }
// Throws a needs-python Error, naming `callable`, unless Python is allowed.
void require_python(const CheckOptions& options, std::string_view callable);

struct CheckedNode {
  std::string id;
  const NodeDescriptor* descriptor = nullptr;  // null for an unknown type
  NodeFacts facts;
  std::shared_ptr<const NodeSetup> setup;  // null when it, or a node upstream, has a problem
  double check_seconds = 0;                // spent on work that the run then need not do, such as listing
};

struct CheckedPipeline {
  std::vector<Problem> problems;   // all of them, warnings too
  std::vector<CheckedNode> nodes;  // inputs before their readers
  std::string output;
  uint64_t seed = 0;

  const CheckedNode* find(std::string_view id) const;
  bool runnable() const;  // nothing worse than warnings
};

// Checks every node and works out its signature. It lists folders and reads file headers, so keep it off a
// GUI thread. Throws only Cancelled.
CheckedPipeline check_document(const Document& document, const Catalogue& catalogue,
                               const CheckOptions& options = {}, const std::stop_token& stop = {});

}  // namespace headrace
