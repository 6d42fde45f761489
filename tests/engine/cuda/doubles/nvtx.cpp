#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "tests/engine/cuda/doubles/model.h"

using namespace headrace::testing::cuda_double;

namespace {

int begin_range(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* range) {
  const Call model;
  model->record.ranges.insert(range->message.ascii);
  return model->record.live_handles++;
}

int end_range(nvtxDomainHandle_t /*domain*/) { return --Call()->record.live_handles; }

}  // namespace

// How a profiler that NVTX_INJECTION64_PATH names gets NVTX's calls.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(find_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions = nullptr;
  unsigned count = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &functions, &count);
  *functions[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(begin_range);
  *functions[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(end_range);
  return 1;
}
