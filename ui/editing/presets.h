#pragma once

#include <QString>

#include "pipeline/descriptor.h"

namespace headrace::ui {

// What the palette lists besides the catalogue's nodes: "Sharded files", and maps that start with a common
// function already written.
const std::vector<NodeDescriptor>& ready_made_nodes();
// It stands for an interleave, with a list of files and a reader wired to it.
const NodeDescriptor& sharded_files();
// It stands for any source, which is yet to be chosen.
const NodeDescriptor& any_dataset();

// What a new node is called: a ready-made map after its function, and any other after its type.
std::string name_for(const NodeDescriptor& descriptor);
QString icon_of(const NodeDescriptor& descriptor);

// The field that most likely holds a photo, encoded or not; null if none does.
const Field* photo_field(const Signature& signature);
// A ready-made map's function written for that input. Empty for any other function, or if no field suits.
std::string fitted_function(const std::string& function, const Signature& input);

}  // namespace headrace::ui
