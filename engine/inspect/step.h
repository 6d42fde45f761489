#pragma once

#include <stop_token>

#include "core/data/chunk.h"
#include "pipeline/check.h"

namespace headrace::inspect {

struct Step {
  Chunk element;  // its origins name each sample
  int64_t epoch = 0;
};

// What a job receives at one step, counted from 0 over all epochs. The pipeline is used up, as by a Run.
// Throws Error and Cancelled.
Step step_of(CheckedPipeline pipeline, int64_t step, std::optional<uint64_t> seed,
             const std::stop_token& stop);

}  // namespace headrace::inspect
