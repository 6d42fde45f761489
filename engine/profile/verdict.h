#pragma once

#include "profile/report.h"

namespace headrace {

// Fills in the bottleneck, the verdict and the hint. `start_up_wait` is the part of the consumer's waiting
// that went on each epoch's first element, which no amount of read-ahead removes.
void judge(Report& report, double start_up_wait, int threads);

}  // namespace headrace
