#pragma once

#include <QTemporaryDir>
#include <filesystem>
#include <fstream>
#include <string>

namespace headrace::testing {

// A temporary folder for a test's files.
class Scratch {
 public:
  std::filesystem::path path(const std::string& name = {}) const {
    const std::filesystem::path root = folder_.path().toStdString();
    return name.empty() ? root : root / name;
  }

  std::string write(const std::string& name, std::string_view contents = {}) const {
    std::filesystem::create_directories(path(name).parent_path());
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  QTemporaryDir folder_;
};

// A 24-bit BMP of one grey level: the simplest image that needs no encoder.
inline std::string grey_bmp(int width, int height, char level) {
  const int pixel_bytes = (width * 3 + 3) / 4 * 4 * height;
  std::string file = "BM";
  for (const int word :
       {54 + pixel_bytes, 0, 54, 40, width, height, 1 | 24 << 16, 0, pixel_bytes, 0, 0, 0, 0}) {
    file.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  return file + std::string(pixel_bytes, level);
}

}  // namespace headrace::testing
