#pragma once

#include "function/builtins/builtin.h"

namespace headrace::fn {

void add_audio_builtins(std::vector<Builtin>& list);

}  // namespace headrace::fn
