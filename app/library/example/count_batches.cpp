// Prints the fields of a pipeline's first batch, and how many batches an epoch has.
#include <headrace/loader.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: count_batches PIPELINE");
  headrace::v1::Loader loader(argv[1]);
  int64_t batches = 0;
  while (const auto batch = loader.next()) {
    if (batches++ > 0) continue;
    for (const auto& [name, array] : *batch) std::cout << name << ": " << array.dtype << '\n';
  }
  std::cout << batches << " batches\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
