#pragma once

#include "function/trace/builtin.h"

namespace headrace::fn {

// The primitives and the standard library, in the manual's order.
Builtins all_builtins();

struct BuiltinList {
  void add(std::string name, const char* parameters, const char* help,
           std::function<Value(BuiltinCall&)> trace) {
    all.push_back({std::move(name), family, parameters, help, std::move(trace)});
  }

  std::string family;
  std::vector<Builtin> all;
};

void add_array_builtins(BuiltinList& list);
void add_json_builtins(BuiltinList& list);
void add_module_builtins(BuiltinList& list);
void add_pattern_builtins(BuiltinList& list);
void add_audio_builtins(BuiltinList& list);
void add_cast_builtins(BuiltinList& list);
void add_effect_builtins(BuiltinList& list);
void add_elementwise_builtins(BuiltinList& list);
void add_geometry_builtins(BuiltinList& list);
void add_helper_builtins(BuiltinList& list);
void add_image_builtins(BuiltinList& list);
void add_python_builtins(BuiltinList& list);
void add_random_builtins(BuiltinList& list);
void add_reduction_builtins(BuiltinList& list);
void add_shape_builtins(BuiltinList& list);
void add_text_builtins(BuiltinList& list);

}  // namespace headrace::fn
