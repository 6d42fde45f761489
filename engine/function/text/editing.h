#pragma once

#include "function/ops/text.h"

// The routines behind lower, upper, strip and replace.
namespace headrace::fn {

// The length of the UTF-8 character that starts `text`; 1 where it is not valid.
size_t character_length(std::string_view text);

BytesView lowered(const TextArguments& texts);
BytesView uppered(const TextArguments& texts);
// Whole characters are removed, so that stripping one accented letter leaves another intact.
std::string_view stripped(std::string_view text, std::string_view characters);
// Of a text, what to look for, and what to put there.
BytesView replaced(const TextArguments& texts);

}  // namespace headrace::fn
