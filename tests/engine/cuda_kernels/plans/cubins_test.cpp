#include "cuda/load/compiler.h"
#include "tests/support/kernel_cases/kernel_cases.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

class CubinsTest : public QObject {
  Q_OBJECT

 private slots:
  void every_kernel_compiles_data() {
    QTest::addColumn<int>("architecture");
    QTest::addColumn<int>("driver");
    // With an older driver the older NVRTC is chosen, where there are two.
    QTest::newRow("sm_80") << 80 << 12;
    QTest::newRow("sm_90") << 90 << 13;
  }
  void every_kernel_compiles() {
    QFETCH(int, architecture);
    QFETCH(int, driver);
    const std::vector<cuda::GpuPlan> plans = plans_of(kernel_cases());
    std::string cubin;
    const std::string error = error_of([&] {
      cubin = cuda::Compiler::find(architecture, driver).compile(joined_source(plans), architecture);
    });
    QVERIFY2(error.empty(), error.c_str());
    QVERIFY(cubin.starts_with("\177ELF"));
    for (size_t number = 0; number < plans.size(); ++number) {
      for (const std::string& name : plans[number].kernel_names())
        QVERIFY2(cubin.find(fmt::format(".text.{}_{}", name, number)) != std::string::npos, name.c_str());
    }
  }
};

HEADRACE_SUITE(CubinsTest);
#include "cubins_test.moc"
