#pragma once

#include "app/python/extension/interpreter.h"

namespace headrace::python {

// What the builder needs: the types of node, and the reading and writing of pipeline files. See _engine.pyi.
void bind_documents(nb::module_& module);

}  // namespace headrace::python
