#pragma once

#include "formats/record_format.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

namespace headrace::testing {

using Texts = std::vector<std::string>;
using MakeFormatOfFile = std::function<std::shared_ptr<const RecordFormat>(const std::string& path)>;

// A folder of files, and ways to read them.
class Files : public Scratch {
 public:
  // Runs make_files.py here. Returns what it complained of.
  std::string make(const char* group) const;

  // Runs a node `a` that has these parameters, and any lines after it.
  Trial run(const std::string& parameters, const std::string& others = {},
            const RunOptions& options = {}) const;

  // Reads a file from each of its cursors, and compares that with reading it whole. Returns how many there
  // are, or -1 if any differs.
  int64_t sound_cursors(const RecordFormat& format, const std::string& name) const;

  // Reads many seeded mutations of a file, and returns how many gave an error. Any other exception escapes.
  int refused_mutations(const std::string& name, const MakeFormatOfFile& make_format) const;
};

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// An .npy file. `type` and `shape` are as Python writes them.
std::string npy(const std::string& type, const std::string& shape, const std::string& values,
                bool fortran_order = false, char version = 1);

// With every parameter left out.
std::shared_ptr<const RecordFormat> numpy_of(const std::string& path);
std::shared_ptr<const RecordFormat> webdataset_of(const std::string& path);
std::shared_ptr<const RecordFormat> parquet_of(const std::string& path);

Numbers numbers_up_to(int64_t end);
std::string signature_of(const Trial& trial);
inline Tensor no_default(const Field& /*field*/) { return {}; }

}  // namespace headrace::testing
