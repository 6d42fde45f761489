#pragma once

#include "profile/report.h"

namespace headrace::cli {

// The progress bar's line.
std::string format_progress(const Report& report);

// The table by node, the totals and the verdict.
std::string format_summary(const Report& report);

}  // namespace headrace::cli
