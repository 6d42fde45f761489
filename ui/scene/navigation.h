#pragma once

#include "ui/scene/scene.h"

namespace headrace::ui {

enum class Step { Upstream, Downstream, Up, Down, Previous, Next };

// The card or sticky that a key leads to from another, or from none; empty where there is nothing that way.
// Upstream and Downstream follow a wire if there is one. Previous and Next go round the file's order.
std::string item_after(const Scene& scene, const std::string& from, Step step);

}  // namespace headrace::ui
