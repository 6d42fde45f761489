#include "tests/engine/cuda/suites/harness.h"

#include "core/text.h"
#include "tests/engine/kernels/image/test_images.h"

namespace headrace::testing {

void OnDouble::init() {
  qputenv("HEADRACE_CUDA_PATH", HEADRACE_CUDA_DOUBLE);
  qputenv("NVTX_INJECTION64_PATH", HEADRACE_CUDA_DOUBLE "/libcuda.so.1");
  qputenv("XDG_CACHE_HOME", cache_.path().c_str());
  for (const char* variable :
       {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID", "CUDA_VISIBLE_DEVICES"})
    qunsetenv(variable);
  cuda_double::reset();
}

void OnDouble::cleanup() {
  const std::string violations = take_violations();
  QVERIFY2(violations.empty(), violations.c_str());
  QCOMPARE(cuda_double::record().live_allocations, 0);
  QCOMPARE(cuda_double::record().live_handles, 0);
}

void OnDouble::reset(const cuda_double::Settings& settings) {
  for (const std::string& violation : cuda_double::record().violations) violations_.push_back(violation);
  cuda_double::reset(settings);
}

std::string OnDouble::take_violations() {
  reset();
  return join(std::exchange(violations_, {}), "\n");
}

Trial OnDouble::run_on(std::string_view device, std::string nodes, const TrialOptions& options) {
  constexpr std::string_view kMark = "DEVICE";
  for (size_t at = 0; (at = nodes.find(kMark)) != std::string::npos;)
    nodes.replace(at, kMark.size(), fmt::format("{:6}", device));  // columns in errors stay the same
  return Trial(nodes, options);
}

void OnDouble::verify_same(const std::string& nodes, const TrialOptions& options) {
  const Trial cpu = run_on("cpu", nodes, options);
  const Trial gpu = run_on("cuda", nodes, options);
  QVERIFY2(!cpu.elements.empty(), cpu.error.c_str());
  QVERIFY2(gpu.error == cpu.error, (gpu.error + "\nin place of\n" + cpu.error + "\nfor\n" + nodes).c_str());
  QVERIFY2(gpu.digests() == cpu.digests(), nodes.c_str());
  QVERIFY(!gpu.report.gpu.empty());
  for (const NodeReport& node : cpu.report.nodes) QCOMPARE(gpu.node(node.info.id).skipped, node.skipped);
}

void write_photos(const Scratch& folder, int count) {
  Dice dice(7);
  for (int index = 0; index < count; ++index) {
    const Image picture = make_picture({dice.between(40, 90), dice.between(40, 90)}, 3, index);
    folder.write(fmt::format("{}/{:03}.jpg", index % 2, index),
                 encode_jpeg(picture, {.across = 2, .down = dice.between(1, 2)}));
  }
}

std::string augmented_photos(const Scratch& folder, std::string_view parameters, int repeats) {
  return fmt::format(
      " files: {{type: image_folder, path: '{}'}}\n"
      " passes: {{type: repeat, input: files, count: {}}}\n"
      " augment: {{type: map, input: passes, device: DEVICE, {} fn: 'lambda image: normalize(random_flip("
      "random_resized_crop(decode_image(image), 16)), [124, 116, 104], [58, 57, 57])'}}\n",
      folder.path().string(), repeats, parameters);
}

}  // namespace headrace::testing
