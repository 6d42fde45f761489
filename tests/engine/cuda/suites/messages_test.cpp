#include "cuda/load/driver.h"
#include "tests/engine/cuda/suites/harness.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

const std::string kPrefetched = " a: {type: range, stop: 5}\n b: {type: prefetch, input: a, device: DEVICE}";
const std::string kLargeBatches =
    " a: {type: simulated, count: 40, open_ms: 0, read_ms: 0, bytes: 100000}\n"
    " b: {type: batch, input: a, batch_size: 20}\n"
    " c: {type: prefetch, input: b, device: DEVICE}";

}  // namespace

class MessagesTest : public OnDouble {
  Q_OBJECT

 private slots:
  void cuda_says_what_is_missing_and_auto_goes_on_without_it() {
    const std::vector<std::pair<cuda_double::Settings, std::string>> cases{
        {{.init_result = CUDA_ERROR_STUB_LIBRARY}, "no NVIDIA driver was found (libcuda.so.1). Install one"},
        {{.driver_version = 11080}, "it runs CUDA 11.8, and Headrace needs 12.0. Update it to version 525"},
        {{.architecture = 37}, "the Stand-in GPU is not supported: its compute capability is 3.7"},
        {{.init_result = CUDA_ERROR_NO_DEVICE}, "sees no GPU"},
        {{.gpus = 0}, "sees no GPU"},
        {{.init_result = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH}, "Reboot"},
        {{.init_result = CUDA_ERROR_UNKNOWN}, "does not start: the stand-in failed (CUDA_ERROR_UNKNOWN)"}};
    for (const auto& [settings, message] : cases) {
      reset(settings);
      const Trial refused = run_on("cuda", kPrefetched);
      VERIFY_CONTAINS(refused.error, "p.yaml:4:");
      VERIFY_CONTAINS(refused.error, message);
      const Trial automatic = run_on("auto", kPrefetched);
      QCOMPARE(automatic.numbers(), (Numbers{0, 1, 2, 3, 4}));
      QVERIFY(automatic.report.gpu.empty());
      VERIFY_CONTAINS(automatic.log, "it runs on the CPU, as ");
      VERIFY_CONTAINS(automatic.log, message);
    }
  }

  void auto_takes_a_usable_gpu_without_a_word() {
    const Trial trial = run_on("auto", kPrefetched);
    QCOMPARE(trial.report.gpu, "Stand-in GPU");
    QCOMPARE(trial.log, "");
  }

  void a_hidden_gpu_names_the_variable() {
    qputenv("CUDA_VISIBLE_DEVICES", "7");
    reset({.init_result = CUDA_ERROR_NO_DEVICE});
    VERIFY_CONTAINS(run_on("cuda", kPrefetched).error, "CUDA_VISIBLE_DEVICES set to \"7\"");
  }

  void the_local_rank_chooses_the_gpu() {
    qputenv("LOCAL_RANK", "2");
    reset({.gpus = 4});
    QCOMPARE(run_on("cuda", kPrefetched).error, "");
    QCOMPARE(cuda_double::record().device, 2);
    reset({.gpus = 1});
    QCOMPARE(cuda::find_gpu().ordinal, 0);
    reset({.gpus = 2});
    VERIFY_CONTAINS(error_of(cuda::find_gpu), "LOCAL_RANK is 2, but this process sees 2 GPUs");
    qputenv("LOCAL_RANK", "1st");
    VERIFY_CONTAINS(error_of(cuda::find_gpu), "LOCAL_RANK is 1st");
  }

  void running_out_of_memory_names_the_node_and_the_remedy() {
    reset({.device_bytes = 1 << 20});
    const Trial full = run_on("cuda", kLargeBatches);
    VERIFY_CONTAINS(full.error, "c: the GPU is out of memory: 1.9 MiB more is needed");
    VERIFY_CONTAINS(full.error, "Lower batch_size");
    reset({.pinned_bytes = 1 << 20});
    VERIFY_CONTAINS(run_on("cuda", kLargeBatches).error, "c: out of pinned memory");
  }
};

HEADRACE_SUITE(MessagesTest);
#include "messages_test.moc"
