#pragma once

#include "pipeline/setup.h"

namespace headrace {

// Problems of silently spoilt training that belong to no one type of node.

// The codes of the problems that spoil training, and so stop the check unless their node accepts them.
const std::vector<std::string>& accepted_codes();
bool spoils_training(const Problem& problem);
bool accepts(const NodeSetup& node, std::string_view code);
// A sentence to end such a problem's message.
std::string how_to_accept(std::string_view code);

bool skips_errors(const NodeSetup& node);
// Whether it has `deterministic: false`.
bool gives_up_order(const Parameters& parameters);

// Warns if a node whose number of elements depends on the data comes after a shard. `cause` is a clause.
void warn_of_uneven_ranks(NodeFacts& facts, std::string_view cause, std::string_view parameter = {});

// Runs once all the nodes are checked. It adds a problem if several ranks would read the same elements, and
// withdraws warnings of uneven ranks where an endless stage follows.
void review_ranks(const NodeSetup& output, std::vector<Problem>& problems);

}  // namespace headrace
