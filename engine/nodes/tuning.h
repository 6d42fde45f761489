#pragma once

#include "pipeline/opening.h"
#include "runtime/dial.h"

namespace headrace {

// The node's dial for `setting`, which its passes share and whose changes go into the profile. The run
// supplies the options that concern memory and cores.
std::shared_ptr<Dial> dial_of(const Opening& opening, const std::string& setting, Dial::Options options);

}  // namespace headrace
