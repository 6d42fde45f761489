#pragma once

#include <chrono>

#include "core/memory.h"

namespace headrace {

// How code deep inside a run is stopped and how it waits. The runtime implements it.
class WorkControl {
 public:
  virtual ~WorkControl() = default;
  virtual bool cancelled() const = 0;
  // Returns early when cancelled, and lets another thread compute meanwhile.
  virtual void wait_for(std::chrono::nanoseconds duration) = 0;
};

// On whose behalf the calling thread works. Outside a run it is empty, and everything below still works.
struct WorkContext {
  WorkControl* control = nullptr;
  MemoryAccount memory;
};

const WorkContext& current_work();

// Code that hands work to another thread opens one of these there, with a copy of its own context.
class WorkScope {
 public:
  explicit WorkScope(const WorkContext& context);
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
  ~WorkScope();

 private:
  WorkContext outer_;
};

// Cheap. Anything that can run for more than a few milliseconds calls it regularly.
void throw_if_cancelled();

// Sleeps, or throws Cancelled.
void wait_for(std::chrono::nanoseconds duration);
void wait_for_milliseconds(double milliseconds);

}  // namespace headrace
