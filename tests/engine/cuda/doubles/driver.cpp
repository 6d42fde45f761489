#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "tests/engine/cuda/doubles/model.h"
#include "tests/support/host_grid/host_module.h"

using namespace headrace::testing::cuda_double;
using headrace::testing::HostModule;
using Clock = std::chrono::steady_clock;

struct CUevent_st {
  bool timed = false;
  Point point;
  Knowledge behind;
  int queries = 0;
  std::shared_ptr<Clock::time_point> time;
};

struct CUfunc_st {
  CUmod_st* module;
  std::string name;
};

struct CUmod_st {
  const HostModule* code;
  std::deque<CUfunc_st> functions;
  std::vector<Point> launches;
};

namespace {

constexpr std::byte kUnset{0xCD};
constexpr size_t kGap = 4096;  // between allocations, so that an address just past one is in no other

thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// A call that needs the context, and that a GPU which has failed refuses.
template <typename Action>
CUresult in_context(std::string_view name, Action action) {
  const Call model;
  if (!has_context(*model, name)) return CUDA_ERROR_INVALID_CONTEXT;
  if (capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
    model->violation(fmt::format("{} could spoil a graph's capture on another thread", name));
  return model->failed ? CUDA_ERROR_ILLEGAL_ADDRESS : action(*model);
}

// One that gives something back.
template <typename Action>
CUresult releasing(std::string_view name, int Record::*live, Action action) {
  const Call model;
  if (!has_context(*model, name)) return CUDA_ERROR_INVALID_CONTEXT;
  --(model->record.*live);
  action(*model);
  return CUDA_SUCCESS;
}

void finish(Model& model, const CUevent_st& event) {
  model.run_to(event.point);
  model.tell_host(event.behind);
}

size_t device_bytes_in_use(const Model& model) {
  size_t bytes = 0;
  for (const auto& [address, allocation] : model.device) bytes += allocation.size;
  return bytes;
}

void require_pinned(Model& model, const void* data, size_t size) {
  if (!model.is_pinned(data, size)) model.violation("a copy uses host memory that is not pinned");
}

}  // namespace

#undef cuEventElapsedTime

extern "C" {

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "the stand-in failed";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = Call()->settings.driver_version;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) { return Call()->settings.init_result; }

CUresult cuDeviceGetCount(int* count) {
  *count = Call()->settings.gpus;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal < Call()->settings.gpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "Stand-in GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  const int architecture = Call()->settings.architecture;
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? architecture / 10 : architecture % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  Call()->record.device = device;
  *context = std::bit_cast<CUcontext>(uintptr_t{1});
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  ++context_depth();
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  if (context_depth() == 0) Call()->violation("a context was popped that had not been pushed");
  --context_depth();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  const Call model;
  if (!has_context(*model, "cuCtxSynchronize")) return CUDA_ERROR_INVALID_CONTEXT;
  model->finish_all();
  ++model->record.waits_for_everything;
  return model->failed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return in_context("cuMemGetInfo", [&](Model& model) {
    *total = model.settings.device_bytes;
    *free = *total - device_bytes_in_use(model);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return in_context("cuMemAlloc", [&](Model& model) {
    if (size == 0) return CUDA_ERROR_INVALID_VALUE;
    if (device_bytes_in_use(model) + size > model.settings.device_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    *address =
        std::bit_cast<CUdeviceptr>(mmap(nullptr, size + kGap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    model.device[*address] = {size, std::vector(size, kUnset)};
    ++model.record.allocations;
    ++model.record.live_allocations;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return releasing("cuMemFree", &Record::live_allocations, [&](Model& model) {
    const Model::Allocation& allocation = model.device.at(address);
    for (const auto& use : allocation.uses) {
      if (!model.host_knows(use.point))
        model.violation(fmt::format("memory was freed before {} was over", use.name));
      model.run_to(use.point);
    }
    munmap(std::bit_cast<void*>(address), allocation.size + kGap);
    model.device.erase(address);
  });
}

CUresult cuMemHostAlloc(void** data, size_t size, unsigned /*flags*/) {
  return in_context("cuMemHostAlloc", [&](Model& model) {
    size_t total = size;
    for (const auto& [first, block] : model.pinned) total += block.size();
    if (total > model.settings.pinned_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    std::vector block(size, kUnset);
    *data = block.data();
    model.pinned[static_cast<std::byte*>(*data)] = std::move(block);
    ++model.record.allocations;
    ++model.record.live_allocations;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFreeHost(void* data) {
  return releasing("cuMemFreeHost", &Record::live_allocations, [&](Model& model) {
    if (model.is_in_use(model.pinned.at(static_cast<std::byte*>(data))))
      return model.violation("pinned memory was freed before its copy was over");
    model.pinned.erase(static_cast<std::byte*>(data));
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return in_context("cuMemcpyHtoDAsync", [&](Model& model) {
    require_pinned(model, from, size);
    ++model.record.uploads;
    model.record.uploaded_bytes += size;
    model.record.upload_streams.insert(stream);
    model.submit(stream, {.name = "an upload",
                          .accesses = {{to, size, true}},
                          .run = [=, &model] { std::memcpy(model.contents_at(to), from, size); },
                          .source = {static_cast<const char*>(from), size}});
    return CUDA_SUCCESS;
  });
}

// The values arrive only when the host learns that they have, so reading early always reads nonsense.
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return in_context("cuMemcpyDtoHAsync", [&](Model& model) {
    require_pinned(model, to, size);
    ++model.record.downloads;
    std::fill_n(static_cast<std::byte*>(to), size, kUnset);
    const auto values = std::make_shared<std::vector<std::byte>>(size);
    model.submit(stream, {.name = "a download",
                          .accesses = {{from, size, false}},
                          .run = [=, &model] { std::memcpy(values->data(), model.contents_at(from), size); },
                          .seen_over = [=] { std::memcpy(to, values->data(), size); },
                          .source = {static_cast<const char*>(to), size}});
    return CUDA_SUCCESS;
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return in_context("cuMemcpyDtoDAsync", [&](Model& model) {
    ++model.record.device_copies;
    model.submit(stream,
                 {.name = "a copy on the device",
                  .accesses = {{from, size, false}, {to, size, true}},
                  .run = [=, &model] { std::memcpy(model.contents_at(to), model.contents_at(from), size); }});
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return in_context("cuStreamCreate", [&](Model& model) {
    if (flags != CU_STREAM_NON_BLOCKING) model.violation("a stream would wait for the default stream");
    *stream = model.create_stream();
    ++model.record.live_handles;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamDestroy(CUstream /*stream*/) {
  return releasing("cuStreamDestroy", &Record::live_handles, [](Model&) {});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context("cuStreamWaitEvent", [&](Model& model) {
    if (model.settings.forget_stream_waits) return CUDA_SUCCESS;
    model.behind(stream).learn(event->behind);
    model.submit(stream, {.waits_for = event->point});
    return CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context("cuEventCreate", [&](Model& model) {
    *event = new CUevent_st{.timed = (flags & CU_EVENT_DISABLE_TIMING) == 0};
    ++model.record.live_handles;
    return CUDA_SUCCESS;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return releasing("cuEventDestroy", &Record::live_handles, [&](Model&) { delete event; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context("cuEventRecord", [&](Model& model) {
    event->time = std::make_shared<Clock::time_point>();
    event->point = model.submit(stream, {.run = [time = event->time] { *time = Clock::now(); }});
    event->behind = model.behind(stream);
    event->queries = 0;
    return CUDA_SUCCESS;
  });
}

CUresult cuEventQuery(CUevent event) {
  return in_context("cuEventQuery", [&](Model& model) {
    constexpr int kRefusals = 4;
    model.maybe_move();
    const bool due = model.settings.order != Order::Stalled && ++event->queries > kRefusals;
    if (!due && !model.has_run(event->point)) return CUDA_ERROR_NOT_READY;
    finish(model, *event);
    return model.failed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
  });
}

CUresult cuEventSynchronize(CUevent event) {
  const Call model;
  if (!has_context(*model, "cuEventSynchronize")) return CUDA_ERROR_INVALID_CONTEXT;
  finish(*model, *event);
  return model->failed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent first, CUevent second) {
  return in_context("cuEventElapsedTime", [&](Model& model) {
    if (!first->timed || !second->timed) return CUDA_ERROR_INVALID_HANDLE;
    if (!model.has_run(first->point) || !model.has_run(second->point)) return CUDA_ERROR_NOT_READY;
    *milliseconds = std::chrono::duration<float, std::milli>(*second->time - *first->time).count();
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context("cuModuleLoadData", [&](Model& model) {
    static auto* const compiled = new std::map<std::string, HostModule>;
    const std::string source = static_cast<const char*>(image);
    const std::string heading = cubin_heading(model.settings.architecture);
    if (!source.starts_with(heading)) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = new CUmod_st{
        &compiled->try_emplace(source.substr(heading.size()), source.substr(heading.size())).first->second};
    ++model.record.live_handles;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return releasing("cuModuleUnload", &Record::live_handles, [&](Model& model) {
    const auto over = [&](const Point& launch) { return model.host_knows(launch); };
    if (!std::ranges::all_of(module->launches, over))
      model.violation("kernels were unloaded before they had run");
    delete module;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context("cuModuleGetFunction", [&](Model&) {
    if (!module->code->has_kernel(name)) return CUDA_ERROR_NOT_FOUND;
    *function = &module->functions.emplace_back(CUfunc_st{module, name});
    return CUDA_SUCCESS;
  });
}

// A kernel is taken to write all of every allocation that it is given an address in.
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*blocks_y*/, unsigned /*blocks_z*/,
                        unsigned threads, unsigned /*threads_y*/, unsigned /*threads_z*/, unsigned /*shared*/,
                        CUstream stream, void** parameters, void** /*extra*/) {
  return in_context("cuLaunchKernel", [&](Model& model) {
    if (blocks == 0 || threads == 0 || threads > 1024) return CUDA_ERROR_INVALID_VALUE;
    model.record.kernel_streams.insert(stream);
    const bool fails = model.record.launches++ == model.settings.good_launches;
    Command command{.name = "a kernel"};
    std::vector<uint64_t> arguments(function->module->code->parameters(function->name));
    for (size_t index = 0; index < arguments.size(); ++index) {
      std::memcpy(&arguments[index], parameters[index], sizeof(uint64_t));
      const auto allocation = model.allocation_at(arguments[index]);
      if (allocation == model.device.end()) continue;
      command.accesses.push_back({allocation->first, allocation->second.size, true});
      arguments[index] = std::bit_cast<uint64_t>(model.contents_at(arguments[index]));
    }
    command.run = [=, &model, code = function->module->code, name = function->name] {
      try {
        code->launch(name, blocks, threads, arguments.data(), model.dice() % 2 == 0);
      } catch (const std::exception& error) {
        model.violation(error.what());
      }
      model.failed = fails;
    };
    std::erase_if(function->module->launches, [&](const Point& launch) { return model.host_knows(launch); });
    function->module->launches.push_back(model.submit(stream, std::move(command)));
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
