#include "tests/support/kernel_cases/kernel_cases.h"

#include <numeric>
#include <sstream>

#include "tests/engine/function/program_writer.h"
#include "tests/engine/kernels/image/test_images.h"

namespace headrace::testing {
namespace {

constexpr double kRounding = 2e-5;

Chunk made_by(const std::string& source, int64_t count) {
  const Tensor numbers = Tensor::empty(DType::Int64, {count});
  std::iota(numbers.values<int64_t>().begin(), numbers.values<int64_t>().end(), 0);
  const Chunk input{.signature = make_signature({{"i", numbers.row(0).type()}}),
                    .size = count,
                    .columns = {Column(numbers)},
                    .origins = {numbered_records("record"), 0, count}};
  return Function(source, {}).program_for(input.signature)->run(input, {RandomKey(3)}).at(0);
}

// Of many sizes and kinds, with a turned one and a damaged one among them.
Chunk image_files() {
  const std::vector<std::string> files{encode_jpeg(make_picture({61, 83}, 3, 1), {.across = 2, .down = 2}),
                                       encode_jpeg(make_picture({140, 97}, 3, 2)),
                                       encode_png(make_picture({9, 30}, 4, 3)),
                                       encode_jpeg(make_picture({40, 40}, 3, 4)).substr(0, 700),
                                       encode_jpeg(make_picture({33, 50}, 3, 5), {.exif = exif_block(6)}),
                                       encode_jpeg(make_picture({24, 24}, 1, 6)),
                                       encode_bmp(make_picture({1, 2}, 3, 7))};
  Chunk chunk = made_by("lambda i: {'file': '', 'label': i}", std::ssize(files));
  chunk.columns[0] = Column(Tensor::of_bytes(std::vector<Bytes>(files.begin(), files.end())));
  return chunk;
}

}  // namespace

std::vector<KernelCase> kernel_cases(int random_programs) {
  std::istringstream text(
#include "cases.inc"
  );
  std::vector<KernelCase> cases;
  Chunk input;
  for (std::string line; std::getline(text, line);) {
    const std::string rest = line.substr(line.find(' ') + 1);
    if (line == "input files") {
      input = image_files();
    } else if (line.starts_with("input ")) {
      input = made_by(rest.substr(rest.find(' ') + 1), std::stoi(rest));
    } else if (line.starts_with("exact ") || line.starts_with("close ")) {
      cases.push_back({.name = rest, .input = input, .tolerance = line[0] == 'c' ? kRounding : 0});
    } else if (line.starts_with("cpu ")) {
      cases.back().cpu_steps = rest;
    } else if (line.starts_with("  ")) {
      cases.back().source += line.substr(2) + "\n";
    } else if (!line.empty() && !line.starts_with('#')) {
      fail("cases.txt has a line of no known kind: {}", line);
    }
  }

  input = made_by(ProgramWriter::kInput, 7);
  for (int seed = 0; seed < random_programs; ++seed)
    cases.push_back(
        {fmt::format("random program {}", seed), ProgramWriter(seed).program(), input, "?", 50 * kRounding});
  return cases;
}

std::vector<KernelCase> builtin_cases(bool on_gpu) {
  constexpr size_t kCallColumn = 13;
  std::istringstream text(
#include "builtins.inc"
  );
  std::vector<KernelCase> cases;
  Chunk input;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("lambda")) input = made_by(line, 3);
    if (!line.starts_with(on_gpu ? "cuda" : "-")) continue;
    const std::string call = line.substr(kCallColumn);
    cases.push_back({call, "lambda n, x, image, s, file: {'y': " + call + "}", input, "", kRounding});
  }
  return cases;
}

cuda::GpuPlan plan_of(std::string_view source, const Chunk& input, FunctionOptions options) {
  return cuda::GpuPlan(Function(source, std::move(options)).program_for(input.signature));
}

std::vector<cuda::GpuPlan> plans_of(const std::vector<KernelCase>& cases) {
  std::vector<cuda::GpuPlan> plans;
  for (const KernelCase& each : cases) {
    try {
      plans.push_back(plan_of(each.source, each.input));
    } catch (const Error& error) {
      fail("{}: {}", each.name, error.what());
    }
  }
  return plans;
}

std::string joined_source(std::span<const cuda::GpuPlan> plans) {
  std::string all(cuda::kernel_prelude());
  for (size_t number = 0; number < plans.size(); ++number) {
    std::string source = plans[number].kernel_source();
    for (const std::string& name : plans[number].kernel_names())
      source.insert(source.find(name + "(") + name.size(), fmt::format("_{}", number));
    all += source;
  }
  return all;
}

}  // namespace headrace::testing
