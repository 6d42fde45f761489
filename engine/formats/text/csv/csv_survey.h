#pragma once

#include "formats/text/csv/csv_file.h"
#include "formats/text/survey.h"

namespace headrace {

// What one column holds, in all the rows that have the right number of cells.
struct CsvColumnSurvey {
  static constexpr size_t kKinds = static_cast<size_t>(NumberKind::Text) + 1;

  std::array<int64_t, kKinds> counts{};
  std::array<Occurrence, kKinds> first;
  Occurrence own_name;     // where a one-column table repeats its header
  bool is_wide = false;    // float32 would change one of its numbers
  bool has_signs = false;  // on numbers that are not PhoneLike

  int64_t count(NumberKind kind) const { return counts[static_cast<size_t>(kind)]; }
  const Occurrence& sighting(NumberKind kind) const { return first[static_cast<size_t>(kind)]; }
  int64_t numbers() const;
  int64_t values() const;
  // Whether it has numbers like +4912345, and no other sign or fraction to show that they are quantities.
  bool looks_like_phone_numbers() const;
  // The inferred type, with float32 for any decimals, or nothing if the column has no values.
  std::optional<DType> dtype() const;
};

struct CsvSurvey : Survey {
  size_t columns() const override { return by_column.size(); }

  std::vector<CsvColumnSurvey> by_column;
};

// Surveys the columns `names`, in whatever order each file has them.
std::shared_ptr<const CsvSurvey> survey_csv(const TableFiles& files, const CsvOptions& options,
                                            const std::vector<std::string>& names);

}  // namespace headrace
