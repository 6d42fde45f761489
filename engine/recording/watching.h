#pragma once

#include <stop_token>

#include "recording/recording.h"

namespace headrace {

// A process with a Broadcast.
struct WatchedJob {
  std::string socket_path;
  std::string title;  // "train.yaml (process 4711)"
};

// This user's jobs on this machine, newest first. Sockets that killed jobs left behind are removed.
std::vector<WatchedJob> watched_jobs();

// Calls `begun` for each of the job's runs, and keeps that profile up to date until the job ends or a stop
// is requested. Throws Error if it cannot be reached or understood.
void watch_job(const WatchedJob& job, size_t max_spans, const std::function<void(const Recording&)>& begun,
               const std::stop_token& stop);

}  // namespace headrace
