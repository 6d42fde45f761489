#pragma once

#include "cache/readings.h"
#include "pipeline/opening.h"

namespace headrace {

// What the cache node's two kinds share: a pass over the input that is recorded as it goes by.
class FillingStream : public Stream {
 public:
  // `log`, which may be null, is told of all that the input reads.
  FillingStream(const Opening& opening, std::unique_ptr<cache::ReadingLog> log);

  Chunk next(int64_t most) final;
  Selection narrow(const Selection& wanted) final;

 protected:
  // The empty chunk completes the pass.
  virtual void record(const Chunk& chunk) = 0;
  virtual void stop_recording() = 0;
  const cache::ReadingLog* log() const { return log_.get(); }

 private:
  WorkContext witnessed_work() const;

  std::unique_ptr<cache::ReadingLog> log_;  // outlives the input's threads
  StreamPtr input_;
};

// Throws Error if it is remote.
// Tells apart the passes that a cache must keep apart: those of each item, and one that goes on under the
// settings of a checkpoint.
std::string pass_name(const Opening& opening);

std::filesystem::path cache_folder(const Parameters& parameters);

StreamPtr open_disk_cache(const Opening& opening);

}  // namespace headrace
