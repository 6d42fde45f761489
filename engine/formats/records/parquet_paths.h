#pragma once

#include <optional>
#include <string>
#include <vector>

// What the paths of a table's files say, as Hive and Spark lay them out.
namespace headrace::parquet {

// A `name=value` folder.
struct Partition {
  std::string name;
  std::optional<std::string> value;  // nothing for a null

  // The value, if it is an integer.
  std::optional<int64_t> integer() const;
};

// Outermost first.
std::vector<Partition> partitions_of(std::string_view path);

// Which of these paths are data, and not what a writer leaves beside it under names that start with _ or a
// dot.
std::vector<bool> which_are_data(const std::vector<std::string>& paths);

}  // namespace headrace::parquet
