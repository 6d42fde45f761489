#include "tests/engine/binary_formats/files.h"

#include <QProcess>
#include <numeric>
#include <random>

#include "core/data/digest.h"
#include "formats/arrays/array_files.h"
#include "formats/arrays/npy.h"
#include "formats/records/record_formats.h"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

// A mutated header may promise endless rows of nothing.
constexpr size_t kMostElements = 100'000;

constexpr std::string_view kExtremes = "\xff\x7f\x80\x39";

struct Reading {
  Texts elements;  // digests, or errors
  std::vector<std::pair<size_t, std::vector<int64_t>>> cursors;
  bool any_failed = false;
};

Reading read_on(RecordFile& file) {
  Reading reading;
  while (const std::optional<RecordBlock> block = file.next_block()) {
    if (!block->cursor.empty()) reading.cursors.emplace_back(reading.elements.size(), block->cursor);
    for (const Chunk& chunk : block->parse()) {
      reading.any_failed |= chunk.failed();
      for (int64_t row = 0; row < chunk.size; ++row)
        reading.elements.push_back(chunk.failed() ? chunk.error->message
                                                  : digest(chunk, row) + chunk.origins.name(row));
    }
    if (reading.elements.size() > kMostElements) break;
  }
  return reading;
}

std::string mutated(std::string bytes, std::mt19937& random) {
  const size_t place = random() % bytes.size();
  const size_t length = 1 + random() % 8;
  switch (random() % 5) {
    case 0:
      return bytes.substr(0, place);
    case 1:
      return bytes.erase(place, length);
    case 2:
      return bytes.replace(place, length, length, kExtremes[random() % kExtremes.size()]);
    default:
      bytes[place] = static_cast<char>(bytes[place] ^ (1 << (length - 1)));
      return bytes;
  }
}

}  // namespace

std::string Files::make(const char* group) const {
  QProcess python;
  QProcessEnvironment environment;
  environment.insert("PYTHONPATH", HEADRACE_ARROW);
  python.setProcessEnvironment(environment);
  python.setWorkingDirectory(path().c_str());
  // Without site packages, as pyarrow refuses to start beside Debian's older NumPy.
  const char* script = HEADRACE_SOURCE_DIR "/tests/engine/binary_formats/make_files.py";
  python.start("/usr/bin/python3", {"-S", "-B", "-Xutf8", script, group});
  if (!python.waitForFinished(-1)) return python.errorString().toStdString();
  return python.exitCode() == 0 ? "" : "failed: " + python.readAllStandardError().toStdString();
}

Trial Files::run(const std::string& parameters, const std::string& others, const RunOptions& options) const {
  return Trial(" a: {" + parameters + "}\n" + others, {.run = options, .folder = path()});
}

int64_t Files::sound_cursors(const RecordFormat& format, const std::string& name) const {
  const Reading whole = read_on(*format.open(path(name)));
  for (const auto& [position, cursor] : whole.cursors) {
    const auto file = format.open(path(name));
    if (!file->go_to(cursor)) return -1;
    if (read_on(*file).elements != Texts(whole.elements.begin() + position, whole.elements.end())) return -1;
  }
  return std::ssize(whole.cursors);
}

int Files::refused_mutations(const std::string& name, const MakeFormatOfFile& make_format) const {
  const int wanted = qEnvironmentVariableIntValue("HEADRACE_MUTATIONS");
  const std::string sound = read(name);
  std::mt19937 random(sound.size());
  int refused = 0;
  for (int count = wanted > 0 ? wanted : 200; count > 0; --count) {
    const std::string file = write("mutated", mutated(sound, random));
    try {
      const auto format = make_format(file);
      refused += read_on(*format->open(file)).any_failed ? 1 : 0;
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& values,
                bool fortran_order, char version) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}  \n", type,
                                         fortran_order ? "True" : "False", shape);
  return "\x93NUMPY"s + version + '\0' + bytes_of<size_t>({header.size()}).substr(0, version == 1 ? 2 : 4) +
         header + values;
}

std::shared_ptr<const RecordFormat> numpy_of(const std::string& path) {
  return std::make_shared<ArrayFormat>(SourcePaths{{path}},
                                       [](const std::string& file) { return open_numpy(file, "value", {}); });
}

std::shared_ptr<const RecordFormat> webdataset_of(const std::string& path) {
  return webdataset_format({{path}}, {}, no_default);
}

std::shared_ptr<const RecordFormat> parquet_of(const std::string& path) {
  return parquet_format({{path}}, {.default_of = no_default});
}

Numbers numbers_up_to(int64_t end) {
  Numbers numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::string signature_of(const Trial& trial) {
  return trial.elements.empty() ? trial.error : to_string(*trial.elements.front().signature);
}

}  // namespace headrace::testing
