#pragma once

#include <vector>

#include "io/remote/transfer.h"
#include "io/remote/url.h"

// Data sets on the Hugging Face Hub.
namespace headrace::remote {

// Throws Error unless it is hf://datasets/OWNER/NAME[@REVISION]/PATH.
void check_hub_url(const Url& url);
Request hub_request(const Url& url);
// As list() in files.h.
std::vector<std::string> list_hub(const std::string& folder, bool one_level);
void forget_hub_addresses();

}  // namespace headrace::remote
