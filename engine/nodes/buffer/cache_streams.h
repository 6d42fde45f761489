#pragma once

#include "cache/access_log.h"
#include "pipeline/running/stream_context.h"

namespace headrace {

// What the cache node's two kinds share: a pass over the input that is recorded as it goes by.
class FillingStream : public Stream {
 public:
  // `log`, which may be null, is told of all that the input reads.
  FillingStream(const StreamContext& context, std::unique_ptr<cache::AccessLog> log);

  Chunk next(int64_t most) final;
  Selection restrict_to(const Selection& wanted) final;

 protected:
  // The empty chunk completes the pass.
  virtual void record(const Chunk& chunk) = 0;
  virtual void stop_recording() = 0;
  const cache::AccessLog* log() const { return log_.get(); }

 private:
  WorkContext observed_work() const;

  std::unique_ptr<cache::AccessLog> log_;  // outlives the input's threads
  StreamPtr input_;
};

// Tells apart the passes that a cache must keep apart: those of each item, and one that continues under the
// settings of a checkpoint.
std::string pass_name(const StreamContext& context);

std::filesystem::path cache_folder(const Parameters& parameters);

StreamPtr open_disk_cache(const StreamContext& context);

}  // namespace headrace
