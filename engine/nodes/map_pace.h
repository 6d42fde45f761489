#pragma once

#include "pipeline/opening.h"
#include "runtime/chunk_sizer.h"
#include "runtime/window.h"

namespace headrace {

// How one pass of a map divides up its work: the size of a job, and how many are under way.
class MapPace {
 public:
  explicit MapPace(const Opening& opening);

  bool overlaps() const { return calls_ != 1; }

  // For the thread that makes the jobs.
  void expect(const Signature& output, bool ragged, bool sleeps);
  int64_t job_size() const;
  bool is_quick(int64_t elements) const;
  Window::Limits limits();

  // Measures one job, on the thread that does it, and holds its turn at a CPU.
  class Call {
   public:
    explicit Call(const MapPace& pace);
    void finish(int64_t elements, size_t bytes);

   private:
    const MapPace& pace_;
    ComputeTurn turn_;
    ChunkSizer::Sample sample_;
    double began_;
  };

 private:
  struct Learnt;

  Opening opening_;
  NodeContext node_;
  std::optional<int64_t> calls_;
  std::shared_ptr<Learnt> learnt_;
  std::shared_ptr<Dial> read_ahead_;
  bool waits_ = false;
  int64_t most_per_job_ = 1;
  int64_t output_bytes_ = 0;  // of one element, at least
};

bool is_ragged(const Signature& signature);

}  // namespace headrace
