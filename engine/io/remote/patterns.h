#pragma once

#include "io/listing.h"

// The implementations of io/listing.h's functions for URLs.
namespace headrace::remote {

FolderContents list_folder(const std::string& folder);  // in no order
std::vector<std::string> list_tree(const std::string& folder);
// The files that each glob names, in turn. Throws Error if one with wildcards names none.
std::vector<std::string> match_all(const std::vector<std::string>& globs);

}  // namespace headrace::remote
