#pragma once

#include <algorithm>

#include "cuda/codegen/kernel_writer.h"
#include "function/ops/shapes.h"

namespace headrace::cuda {

// An operation's whole-number settings, of which the CPU reads those that are inputs for each row.
class HostSettings {
 public:
  HostSettings(KernelWriter& writer, const Node& node, std::vector<fn::Setting> settings)
      : settings_(std::move(settings)) {
    for (const fn::Setting& setting : settings_)
      inputs_.push_back(setting.is_input() ? writer.host_value(node.inputs[setting.value]) : nullptr);
  }

  bool vary() const {
    return std::any_of(inputs_.begin(), inputs_.end(), [](const auto& input) { return input != nullptr; });
  }

  // The settings for one row, with each input replaced by that row's value.
  std::vector<fn::Setting> in(const HostRow& row) const {
    std::vector<fn::Setting> fixed = settings_;
    for (size_t i = 0; i < fixed.size(); ++i) {
      if (inputs_[i]) fixed[i] = fn::Setting::fixed(inputs_[i](row).values<int64_t>()[0]);
    }
    return fixed;
  }

  // The shape rule of an operation whose constructor takes only these settings.
  template <typename Operation>
  KernelWriter::ShapeRule rule() const {
    if (!vary()) return {};
    return [settings = *this](fn::InputTypes types, const HostRow& row) {
      return Operation(settings.in(row)).result_type(types).shape;
    };
  }

 private:
  std::vector<fn::Setting> settings_;
  std::vector<KernelWriter::HostValue> inputs_;
};

}  // namespace headrace::cuda
