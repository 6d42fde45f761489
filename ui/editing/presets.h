#pragma once

#include <QString>

#include "pipeline/descriptor.h"

namespace headrace::ui {

// The palette's entries besides the catalogue's: "Sharded files", and maps with a ready-made function.
const std::vector<NodeDescriptor>& preset_nodes();
// A palette entry that adds an interleave, with a list of files and a reader wired to it.
const NodeDescriptor& sharded_files();
// A palette entry that asks which kind of source to add.
const NodeDescriptor& any_dataset();

// The name for a new node: a preset map is named after its function, and any other node after its type.
std::string name_for(const NodeDescriptor& descriptor);
QString icon_of(const NodeDescriptor& descriptor);

// The field that most likely holds a photo, encoded or not; null if none does.
const Field* photo_field(const Signature& signature);
// Rewrites a preset map's function for that input. Empty for any other function, or if no field suits.
std::string fitted_function(const std::string& function, const Signature& input);

}  // namespace headrace::ui
