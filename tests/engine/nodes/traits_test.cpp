#include "nodes/catalogue.h"
#include "pipeline/upstream.h"
#include "plan/plan_streams.h"
#include "tests/engine/nodes/random_pipeline.h"
#include "tests/engine/nodes/sample_nodes.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

template <typename... Members>
constexpr bool none_has_a_default(const Members&... /*members*/) {
  return (!std::is_default_constructible_v<Members> && ...);
}

CheckedPipeline checked(const std::string& nodes, const std::filesystem::path& folder = {}) {
  return check_document(Document::parse("headrace: 1\nnodes:\n" + nodes, folder / "p.yaml"),
                        builtin_catalogue(), {.allow_python = true, .python = "/usr/bin/python3"});
}

void verify_access(const CheckedPipeline& pipeline, const std::string& nodes) {
  const Plan plan = make_plan(pipeline);
  Profile profile(profiled_nodes(plan.nodes), false);
  RunContext run(profile, 1, 1 << 30, true);
  PlanStreams streams(plan, run, 0);
  for (const NodeSetup* node : plan.nodes) {
    if (node->facts.access == Access::Unknown || depends_on_item(*node)) continue;
    QVERIFY2(streams.open(*node, {})->random_access().has_value() == (node->facts.access == Access::Random),
             (nodes + node->id).c_str());
  }
}

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  return text.replace(text.find(part), part.size(), by);
}

}  // namespace

// Others act on what a node says of itself, so these hold each node to its word.
class TraitsTest : public QObject {
  Q_OBJECT

 private slots:
  void a_node_that_leaves_out_a_trait_does_not_compile() {
    const auto& [role, flow, failures, randomness, code, access, gpu, fields, memory, files] =
        builtin_catalogue().descriptors().front().traits;
    QVERIFY(none_has_a_default(role, flow, failures, randomness, code, access, gpu, fields, memory, files));
    QVERIFY(!std::is_default_constructible_v<NodeDescriptor>);
  }

  void every_node_does_as_its_traits_say_data() {
    QTest::addColumn<QString>("type");
    for (const NodeDescriptor& node : builtin_catalogue().descriptors())
      QTest::newRow(node.type.c_str()) << QString::fromStdString(node.type);
  }

  void every_node_does_as_its_traits_say() {
    QFETCH(QString, type);
    const NodeTraits& traits = builtin_catalogue().find(type.toStdString())->traits;
    const Files scratch;
    const std::string nodes =
        replaced(sample_pipeline(type.toStdString(), scratch), "% 4) + random_int(0, 1000)", "% 4) + x");
    const auto digests = [&](uint64_t seed) {
      return Trial(nodes, {.run = {.seed = seed}, .folder = scratch.path()}).digests();
    };
    const auto one = digests(1);
    QCOMPARE(one != digests(2), traits.randomness != Randomness::None);
    if (traits.flow == ElementFlow::KeepsPositions || traits.flow == ElementFlow::KeepsCount)
      QCOMPARE(one.size(), 40);

    const CheckedPipeline pipeline = checked(nodes, scratch.path());
    const NodeSetup& node = *pipeline.find("it")->setup;
    QCOMPARE(traits.role == NodeRole::Source, node.inputs.empty());
    QCOMPARE(traits.user_code == UserCode::Function, node.parameters.has("fn"));
    QCOMPARE(traits.user_code == UserCode::Python, node.parameters.has("callable"));
    if (traits.flow == ElementFlow::DependsOnData) QVERIFY(!node.facts.count);
    verify_access(pipeline, nodes);
  }

  void what_comes_before_a_failure_does_not_depend_on_skipping_it_unless_a_node_overtakes_it() {
    for (const NodeDescriptor& node : builtin_catalogue().descriptors()) {
      if (node.role() == NodeRole::Source || node.traits.failures == Failures::MayBeOvertaken) continue;
      const Files scratch;
      const auto run = [&](const std::string& on_error) {
        const std::string failing =
            " all: {type: range, stop: 40}\n n: {type: map, input: all, on_error: " + on_error +
            ", fn: 'lambda x: x + 0 * (1 // (x - 20))'}";
        return Trial(replaced(sample_pipeline(node.type, scratch), " n: {type: range, stop: 40}", failing),
                     {.folder = scratch.path()});
      };
      const Trial stopped = run("stop");
      QVERIFY2(!stopped.error.empty() && !stopped.elements.empty(), node.type.c_str());
      auto skipped = run("skip").digests();
      skipped.resize(stopped.elements.size());
      QVERIFY2(skipped == stopped.digests(), node.type.c_str());
    }
  }

  void the_check_knows_which_nodes_can_be_read_in_any_order() {
    for (unsigned seed = 0; seed < 200 && !QTest::currentTestFailed(); ++seed) {
      const std::string nodes = RandomPipeline(seed).nodes;
      verify_access(checked(nodes), nodes);
    }
    const CheckedPipeline refused = checked(
        " a: {type: range, stop: 9}\n b: {type: filter, input: a, fn: 'lambda x: x > 2'}\n"
        " c: {type: shuffle, input: b, buffer_size: all, method: permutation}\n");
    QVERIFY(!refused.runnable());
    QCOMPARE(refused.problems.front().parameter, "method");
  }

  void nodes_name_the_fields_that_they_read() {
    const auto read_by = [](const std::string& node) {
      const CheckedPipeline pipeline =
          checked(" a: {type: values, fields: {x: [1], y: [2], z: [[3]]}}\n it: {input: a, " + node + "}\n");
      const NodeSetup& setup = *pipeline.find("it")->setup;
      return setup.traits().fields_read(setup, {"z"});
    };
    QVERIFY(read_by("type: map, fn: 'lambda y, x: x + y'") == FieldNames(FieldSet{"x", "y"}));
    QVERIFY(read_by("type: map, fn: 'lambda x: x + 1'") == FieldNames(FieldSet{"x", "y"}));
    QVERIFY(read_by("type: filter, fn: 'lambda **all: all[\"x\"] > 0'") == FieldNames(FieldSet{"x"}));
    QVERIFY(read_by("type: split, key: y, fractions: {p: 1}, part: p") ==
            FieldNames(std::set<std::string>{"y"}));
    QVERIFY(read_by("type: batch, batch_size: 2")->empty());
  }
};

HEADRACE_SUITE(TraitsTest);
#include "traits_test.moc"
