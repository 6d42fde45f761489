#pragma once

#include <QStringList>

#include "profile/report.h"

// What several views work out from a run's report.
namespace headrace::ui {

// Also names the implicit consumer of a pipeline that has none, which has no id.
QString name_of(const NodeInfo& node);
// How many samples each of a node's elements holds, going by the batches on its way.
double samples_per_element(const Report& report, int node);
// "56.5 steps/s" for the consumer, and with batches also "1,808 samples/s".
QStringList rate_texts(const Report& report, int node, double elements_per_second);
// The files or records that a span worked on, if it is among its node's slowest.
QString origins_of(const Report& report, int node, const Span& span);
// The share of the run that the consumer spent waiting for its input.
double waiting_share(const Report& report);
bool input_keeps_up(const Report& report);
// Runs that were recorded without these shares have only a busy share.
inline bool has_flow(const NodeReport& node) { return node.starved_share + node.blocked_share > 0; }

}  // namespace headrace::ui
