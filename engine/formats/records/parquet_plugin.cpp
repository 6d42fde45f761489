#include "formats/records/parquet_plugin.h"

#include <dlfcn.h>

#include "core/error.h"

namespace headrace::parquet_plugin {

void* symbol_named(const char* name) {
  void* library = dlopen("$ORIGIN/../lib/libheadrace_parquet.so", RTLD_LAZY | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) {
    fail_as("missing-library",
            "this build cannot read Parquet, as it lacks Apache Arrow ({}). Run installer/arrow.sh, then "
            "build again.",
            dlerror());
  }
  return symbol;
}

}  // namespace headrace::parquet_plugin
