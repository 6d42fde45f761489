#include "runtime/streams/skip_log.h"

#include <cassert>

#include "profile/profile.h"

namespace headrace {
namespace {

constexpr size_t kExamples = 20;

thread_local SkipLog* current_log = nullptr;

}  // namespace

SkipLog::Collector::Collector(SkipLog& log) : outer_(std::exchange(current_log, &log)) {}
SkipLog::Collector::~Collector() { current_log = outer_; }

void SkipLog::Skips::add_example(const Problem& why) {
  if (examples.size() < kExamples) examples.push_back(why);
}

void SkipLog::note(int node, const Problem& why) {
  assert(current_log != nullptr);
  Skips& skips = current_log->by_node_[node];
  ++skips.count;
  skips.add_example(why);
}

void SkipLog::pass_on() {
  if (by_node_.empty()) return;
  assert(current_log != nullptr);
  move_to(*current_log);
}

void SkipLog::move_to(SkipLog& other) {
  for (const auto& [node, skips] : by_node_) {
    Skips& outer = other.by_node_[node];
    outer.count += skips.count;
    for (const Problem& why : skips.examples) outer.add_example(why);
  }
  by_node_.clear();
}

void SkipLog::report_to(Profile& profile) {
  for (const auto& [node, skips] : by_node_) profile.skipped(node, skips.count, skips.examples);
  by_node_.clear();
}

}  // namespace headrace
