#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/check.h"

namespace headrace::fuzz {

using Seeds = std::vector<std::string>;

// One parser under test. `feed` may throw Error or Cancelled; anything else, or a broken promise, is a
// finding.
struct Target {
  std::string name;
  std::function<void(std::string_view input)> feed;
  std::function<Seeds()> seeds;  // each is accepted
};

const std::vector<Target>& targets();
Target function_target();
Target pipeline_target();
Target parquet_indices_target();
std::vector<Target> image_targets();
std::vector<Target> media_targets();
std::vector<Target> source_targets();
std::vector<Target> stored_targets();

// Whether the input was accepted.
bool try_input(const Target& target, std::string_view input);

// Throws std::logic_error.
void promise(bool kept, const std::string& what);
// Overwrites the file of that name in a folder of this process's own.
std::filesystem::path scratch_file(const std::string& name, std::string_view contents);
// Of the lines under `nodes:`, in that folder. Throws its first problem.
CheckedPipeline checked(const std::string& nodes);
// Requested when an input has had its time.
const std::stop_token& deadline();

}  // namespace headrace::fuzz
