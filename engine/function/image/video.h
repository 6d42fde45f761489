#pragma once

#include <functional>
#include "function/image/image_chain.h"

namespace headrace::fn {

// Decodes a clip, and takes each frame through a recipe. Inputs: the file's bytes or its path, those of the
// clip's settings, and then the recipe's own.
class DecodeVideo final : public Operation {
 public:
  enum class Start : uint8_t { Given, Random, Spread };
  struct Clip {
    Setting frames;
    Setting stride;
    Setting first;
    Start start = Start::Given;
    uint64_t random_stream = 0;
    std::function<std::string(std::string_view name)> locate;  // set if the input is a path
    TextPosition position;
  };

  explicit DecodeVideo(Clip clip, Recipe recipe = {});

  std::string_view name() const override { return name_; }
  Attributes attributes() const override;
  Traits traits() const override;
  TensorType result_type(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Clip clip;
  const Recipe recipe;

 private:
  std::vector<int64_t> choose(int64_t available, Inputs inputs, const Invocation& call) const;

  std::string name_ = "decode_video";
};

}  // namespace headrace::fn
