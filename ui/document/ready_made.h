#pragma once

#include "pipeline/descriptor.h"

namespace headrace::ui {

// Maps that start with a common function already written. The palette lists them with the catalogue's nodes.
const std::vector<NodeDescriptor>& ready_made_maps();

// What a new node is called: a ready-made map after its function, and any other after its type.
std::string name_for(const NodeDescriptor& descriptor);

}  // namespace headrace::ui
