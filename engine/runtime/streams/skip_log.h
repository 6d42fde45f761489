#pragma once

#include <map>
#include <vector>

#include "core/error.h"

namespace headrace {

class Profile;

// Elements that `on_error: skip` dropped. They count only if the reader gets that far, so whatever reads
// ahead collects them with what it read, and passes them on when that is delivered.
class SkipLog {
 public:
  // While in scope, the calling thread's skips go to `log`.
  class Collector {
   public:
    explicit Collector(SkipLog& log);
    Collector(const Collector&) = delete;
    Collector& operator=(const Collector&) = delete;
    ~Collector();

   private:
    SkipLog* outer_;
  };

  // While in scope, the calling thread's skips are not counted: they are out of the reader's reach, or were
  // counted already.
  class Ignorer;

  static void note(int node, const Problem& why);

  // All three leave this log empty.
  void move_to(SkipLog& other);
  void pass_on();
  void report_to(Profile& profile);

 private:
  struct Skips {
    int64_t count = 0;
    std::vector<Problem> examples;

    void add_example(const Problem& why);
  };

  std::map<int, Skips> by_node_;
};

class SkipLog::Ignorer {
  SkipLog log_;
  Collector collector_{log_};
};

}  // namespace headrace
