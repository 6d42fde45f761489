#include "function/program.h"

#include "function/passes/pass.h"
#include "function/run/eager.h"
#include "function/run/executor.h"
#include "function/trace/trace.h"

namespace headrace::fn {
namespace {

constexpr std::pair<const char*, Pass> kOptimizations[] = {
    {"constant folding", fold_constants},
    {"arithmetic simplification", simplify_arithmetic},
    {"branch flattening", flatten_small_branches},
    {"loop-invariant hoisting", hoist_loop_invariants},
    {"common subexpressions", merge_common_subexpressions},
    {"image fusion", fuse_image_chains},
    {"text fusion", fuse_hashed_words},
    {"elementwise fusion", fuse_elementwise},
};

class CompiledProgram : public Program {
 public:
  CompiledProgram(Trace trace, SignaturePtr input, const FunctionOptions& options)
      : input_(std::move(input)),
        output_(make_signature(std::move(trace.output))),
        warnings_(std::move(trace.warnings)),
        effects_(options.effects),
        eager_(options.eager),
        optimizes_(options.optimize && !eager_),
        traced_(std::move(trace.graph)),
        graph_(traced_) {
    note("sides from headers", measure_from_headers(graph_));
    note("draft decoding", apply_drafts(graph_));
    if (!eager_) note("dead code", remove_dead_code(graph_));
    if (optimizes_) {
      for (const auto& [name, pass] : kOptimizations) {
        note(name, pass(graph_));
        remove_dead_code(graph_);
      }
    }
    prepare();
  }

  CompiledProgram(const CompiledProgram& whole, Graph part, SignaturePtr output, bool has_effects)
      : input_(whole.input_),
        output_(std::move(output)),
        effects_(has_effects ? whole.effects_ : nullptr),
        eager_(whole.eager_),
        optimizes_(whole.optimizes_),
        traced_(std::move(part)),
        graph_(traced_) {
    prepare();
  }

  const Graph& graph() const { return graph_; }
  const Graph& traced() const { return traced_; }
  const Signature& input() const { return *input_; }
  bool eager() const { return eager_; }

  const SignaturePtr& output() const override { return output_; }
  bool waits() const override { return block_.traits.waits; }
  std::optional<int64_t> scratch_bytes() const override {
    return block_.is_unbounded ? std::nullopt : std::optional(block_.peak_bytes);
  }
  bool draws_random_numbers() const override { return block_.traits.random; }
  std::vector<Problem> warnings() const override { return warnings_; }

  Explanation explain() const override {
    return {input_,    output_,           describe(traced_, *input_), describe(graph_, *input_),
            rewrites_, block_.peak_bytes, block_.has_unknown_sizes};
  }

  std::vector<Chunk> run(const Chunk& input, const Call& call) const override {
    Outcome outcome = eager_ ? run_eagerly(input, call) : run_graph(input, call);
    Chunk whole{.signature = output_,
                .size = input.size,
                .columns = std::move(outcome.results),
                .origins = input.origins};
    std::vector<Chunk> chunks;
    int64_t done = 0;
    for (Failure& failure : outcome.failures) {
      if (failure.row > done) chunks.push_back(whole.slice(done, failure.row - done));
      chunks.push_back(input.failure_of(failure.row, std::move(failure.problem)));
      done = failure.row + 1;
    }
    if (done < input.size)
      chunks.push_back(done == 0 ? std::move(whole) : whole.slice(done, input.size - done));
    return chunks;
  }

 private:
  void prepare() {
    block_ = plan(graph_, optimizes_);
    note("buffer reuse", block_.reused_buffers);

    computed_from_.resize(input_->size());
    for (const Step& step : block_.steps) {
      for (const Operand& operand : step.inputs) {
        if (is_field(operand)) computed_from_[operand.slot] = true;
      }
    }
    for (const Operand& result : block_.results) passes_through_.push_back(is_field(result));
  }

  void note(std::string pass, int count) {
    if (count > 0) rewrites_.push_back({std::move(pass), count});
  }

  bool is_field(const Operand& operand) const {
    return !operand.constant && operand.slot < std::ssize(*input_);
  }

  ColumnBuilder builder_for(size_t field, const Chunk& input, const Call& call) const {
    const bool offered = !call.destinations.empty() && call.destinations[field].defined();
    return {input.size, (*output_)[field].type, offered ? &call.destinations[field] : nullptr};
  }

  Outcome run_graph(const Chunk& input, const Call& call) const {
    const auto tile = [&](int64_t first, int64_t count) {
      Rows rows{.count = count};
      rows.values.reserve(block_.slots);
      for (size_t i = 0; i < input.columns.size(); ++i) {
        rows.values.push_back(computed_from_[i]
                                  ? densified(slice_rows(input.columns[i], first, count), (*input_)[i].type)
                                  : Column());
      }
      if (block_.traits.random) {
        rows.identities.resize(count);
        for (int64_t row = 0; row < count; ++row)
          rows.identities[row].position = call.first_position + first + row;
      }
      return rows;
    };
    Outcome outcome =
        Executor(call.key, effects_.get(), call.spare_cores, call.epoch)
            .run_in_tiles(block_, input.size, std::cref(tile), call.destinations, false, passes_through_);
    for (size_t i = 0; i < outcome.results.size(); ++i) {
      if (!passes_through_[i]) continue;
      ColumnBuilder field = builder_for(i, input, call);
      field.put(0, input.size, input.columns[block_.results[i].slot]);
      outcome.results[i] = field.finish();
    }
    return outcome;
  }

  Outcome run_eagerly(const Chunk& input, const Call& call) const {
    std::vector<ColumnBuilder> fields;
    fields.reserve(output_->size());
    for (size_t i = 0; i < output_->size(); ++i) fields.push_back(builder_for(i, input, call));
    EagerInterpreter interpreter(graph_, call.key, effects_.get(), {}, call.epoch);
    Outcome outcome;
    for (int64_t row = 0; row < input.size; ++row) {
      std::vector<Tensor> element;
      element.reserve(input.columns.size());
      for (const Column& column : input.columns) element.push_back(column.row(row));
      try {
        element = interpreter.run(element, call.first_position + row);
        for (size_t i = 0; i < fields.size(); ++i) fields[i].put(row, 1, Column(std::vector{element[i]}));
      } catch (const Error& error) {
        outcome.failures.push_back({row, error.problem});
      }
    }
    for (ColumnBuilder& field : fields) outcome.results.push_back(field.finish());
    return outcome;
  }

  SignaturePtr input_;
  SignaturePtr output_;
  std::vector<Problem> warnings_;
  std::shared_ptr<Effects> effects_;
  bool eager_;
  bool optimizes_;
  Graph traced_;
  Graph graph_;
  std::vector<Explanation::Rewrite> rewrites_;
  Block block_;
  std::vector<bool> computed_from_;   // by input field
  std::vector<bool> passes_through_;  // by output field
};

const CompiledProgram& compiled(const Program& program) {
  return dynamic_cast<const CompiledProgram&>(program);
}

}  // namespace

std::shared_ptr<const Program> compile(Trace trace, SignaturePtr input, const FunctionOptions& options) {
  return std::make_shared<const CompiledProgram>(std::move(trace), std::move(input), options);
}

const Graph& graph_of(const Program& program) { return compiled(program).graph(); }
const Graph& traced_graph_of(const Program& program) { return compiled(program).traced(); }
const Signature& input_of(const Program& program) { return compiled(program).input(); }
bool is_eager(const Program& program) { return compiled(program).eager(); }

std::shared_ptr<const Program> compile_part(const Program& whole, Graph part, SignaturePtr output) {
  return std::make_shared<const CompiledProgram>(compiled(whole), std::move(part), std::move(output), true);
}

std::shared_ptr<const Program> without_effects(const Program& program) {
  return std::make_shared<const CompiledProgram>(compiled(program), graph_of(program), program.output(),
                                                 false);
}

}  // namespace headrace::fn
