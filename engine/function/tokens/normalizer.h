#pragma once

#include <functional>

#include "function/tokens/part.h"

namespace headrace::fn::tokens {

class Normalizer {
 public:
  explicit Normalizer(const Part& file);

  // The result may lie in `storage`.
  std::string_view apply(std::string_view text, std::string& storage) const;

 private:
  struct Step {
    std::function<void(std::string_view text, std::string& out)> append;
    bool changes_ascii = false;
  };

  void add_berts(const Part& part);

  std::vector<Step> steps_;
};

}  // namespace headrace::fn::tokens
