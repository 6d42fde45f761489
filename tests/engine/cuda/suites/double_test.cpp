#include <cstring>

#include "cuda/device/gpu.h"
#include "tests/engine/cuda/suites/harness.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

constexpr size_t kSize = 64;

// The driver's calls, made directly so as to make mistakes with them.
struct Bench {
  Bench() {
    driver.allocate(&device, kSize);
    driver.allocate_pinned(&pinned, kSize, 0);
    driver.allocate_pinned(&returned, kSize, 0);
    driver.create_stream(&first, CU_STREAM_NON_BLOCKING);
    driver.create_stream(&second, CU_STREAM_NON_BLOCKING);
    std::memset(pinned, 7, kSize);
  }
  ~Bench() {
    for (CUstream stream : {first, second}) {
      context.record(stream)->wait();
      driver.destroy_stream(stream);
    }
    if (device != 0) driver.free(device);
    driver.free_pinned(pinned);
    driver.free_pinned(returned);
  }

  void upload() const { driver.copy_to_device(device, pinned, kSize, first); }
  void download() const { driver.copy_to_host(returned, device, kSize, second); }
  bool came_back() const { return std::memcmp(pinned, returned, kSize) == 0; }

  cuda::Context context{cuda::find_gpu()};
  cuda::Context::Use use{context};
  const cuda::Driver& driver = context.driver();
  CUdeviceptr device = 0;
  void* pinned = nullptr;
  void* returned = nullptr;
  CUstream first = nullptr;
  CUstream second = nullptr;
};

}  // namespace

// The other suites' silence means something only if the stand-in does notice each of these.
class DoubleTest : public OnDouble {
  Q_OBJECT

 private slots:
  void accepts_uses_that_an_event_orders() {
    Bench bench;
    bench.upload();
    bench.context.order_after(bench.second, *bench.context.record(bench.first));
    bench.download();
    QVERIFY(!bench.came_back());
    bench.context.record(bench.second)->wait();
    QVERIFY(bench.came_back());
  }

  void notices_a_read_before_its_event_in_whatever_order_it_runs() {
    for (unsigned seed = 0; seed < 20; ++seed) {
      reset({.seed = seed});
      Bench bench;
      bench.upload();
      bench.download();
      VERIFY_CONTAINS(take_violations(), "no event puts a download after an upload");
    }
  }

  void notices_device_memory_reused_too_soon() {
    Bench bench;
    bench.download();
    bench.upload();
    VERIFY_CONTAINS(take_violations(), "no event puts an upload after a download");
  }

  void notices_staging_reused_too_soon() {
    Bench bench;
    bench.upload();
    std::memset(bench.pinned, 8, kSize);
    bench.context.record(bench.first)->wait();
    VERIFY_CONTAINS(take_violations(), "the host changed the memory of an upload");
  }

  void notices_memory_freed_too_soon() {
    Bench bench;
    bench.upload();
    bench.driver.free(std::exchange(bench.device, 0));
    VERIFY_CONTAINS(take_violations(), "freed before an upload was over");
  }

  void notices_a_copy_from_ordinary_memory() {
    const std::string text(kSize, 'x');
    Bench bench;
    bench.driver.copy_to_device(bench.device, text.data(), kSize, bench.first);
    bench.context.record(bench.first)->wait();
    VERIFY_CONTAINS(take_violations(), "not pinned");
  }

  void notices_a_call_without_a_context() {
    CUdeviceptr address = 0;
    QCOMPARE(cuda::find_gpu().driver.allocate(&address, kSize), CUDA_ERROR_INVALID_CONTEXT);
    VERIFY_CONTAINS(take_violations(), "without a context");
  }

  void notices_a_whole_pipeline_that_forgets_its_waits() {
    reset({.order = cuda_double::Order::Lazy, .forget_stream_waits = true});
    const std::string nodes =
        " a: {type: range, stop: 100}\n"
        " b: {type: map, input: a, fn: 'lambda value: value', num_parallel_calls: 1, device: DEVICE}";
    QVERIFY(run_on("cuda", nodes).numbers() != run_on("cpu", nodes).numbers());
    VERIFY_CONTAINS(take_violations(), "no event puts a download after an upload");
  }
};

HEADRACE_SUITE(DoubleTest);
#include "double_test.moc"
