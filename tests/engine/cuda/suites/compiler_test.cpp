#include "cuda/load/compiler.h"

#include <algorithm>

#include "cuda/load/library.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::cuda;
using namespace headrace::testing;
namespace fs = std::filesystem;

namespace {

std::string kernel(int value) {
  return fmt::format("extern \"C\" __global__ void set(int* out) {{ *out = {}; }}", value);
}

bool is_cubin(const std::string& code) { return code.starts_with("\177ELF"); }

std::vector<fs::path> files_in(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

}  // namespace

// With the real NVRTC.
class CompilerTest : public QObject {
  Q_OBJECT

 private slots:
  void makes_cubins_and_ptx_for_a_gpu_that_it_does_not_know() {
    QVERIFY(is_cubin(Compiler::find(90).compile(kernel(1), 90)));
    VERIFY_CONTAINS(Compiler::find(990).compile(kernel(1), 990), ".entry set");
    VERIFY_CONTAINS(error_of([] { Compiler::find(90).compile("nonsense", 90); }), "headrace.cu(1)");
  }

  void says_what_to_install() {
    VERIFY_CONTAINS(error_of([] { Compiler::find(35); }), "no longer compiles for this GPU (sm_35)");
    VERIFY_CONTAINS(error_of([] { Compiler::find(90, 11); }), "pip install nvidia-cuda-nvrtc");
  }

  void caches_by_source_and_architecture_and_mends_damage() {
    const Scratch cache;
    const Compiler compiler = Compiler::find(80);
    const std::string code = compiler.compile_cached(kernel(1), 80, cache.path());
    const fs::path file = files_in(cache.path()).at(0);
    VERIFY_CONTAINS(file.filename().string(), "sm_80-nvrtc" + compiler.version());

    const auto long_ago = fs::last_write_time(file) - std::chrono::hours(1);
    fs::last_write_time(file, long_ago);
    QCOMPARE(compiler.compile_cached(kernel(1), 80, cache.path()), code);
    QVERIFY(fs::last_write_time(file) == long_ago);

    const auto size = fs::file_size(file);
    for (const auto cut : {size - 1, uintmax_t{0}}) {
      fs::resize_file(file, cut);
      QCOMPARE(compiler.compile_cached(kernel(1), 80, cache.path()), code);
      QCOMPARE(fs::file_size(file), size);
    }
    QVERIFY(compiler.compile_cached(kernel(2), 80, cache.path()) != code);
    QVERIFY(compiler.compile_cached(kernel(1), 90, cache.path()) != code);
    QCOMPARE(files_in(cache.path()).size(), 3U);
    QCOMPARE(compiler.compile_cached(kernel(1), 80, file / "not a folder"), code);
  }

  void looks_in_the_python_environment_for_what_the_driver_can_run() {
    const Scratch scratch;
    const std::string packages = "my [env]/lib/python3.12/site-packages/nvidia/";
    const std::string twelve = scratch.write(packages + "nvjpeg/lib/libnvjpeg.so.12");
    const std::string thirteen = scratch.write(packages + "cu13/lib/libnvjpeg.so.13");
    qputenv("VIRTUAL_ENV", scratch.path("my [env]").c_str());
    const auto offered = [](const std::string& path, int driver_major) {
      return std::ranges::count(toolkit_candidates("nvjpeg", driver_major), path) > 0;
    };
    QVERIFY(offered(twelve, 12) && offered(twelve, 13) && offered(thirteen, 13));
    QVERIFY(!offered(thirteen, 12));
    qunsetenv("VIRTUAL_ENV");
    QVERIFY(!offered(twelve, 12));
    // Where it is not activated, only the program's sys.path tells of it.
    search_python_packages({scratch.path("my [env]/lib/python3.12/site-packages")});
    QVERIFY(offered(twelve, 12));
    search_python_packages({});
  }
};

HEADRACE_SUITE(CompilerTest);
#include "compiler_test.moc"
