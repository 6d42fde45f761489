#pragma once

#include <functional>

namespace headrace::ui {

// Call it once, before the application has a palette of its own. `changed` is called on the GUI thread.
void watch_system_look(const std::function<void()>& changed);
// Asks the desktop's settings portal, or else looks at whether the desktop's palette is dark.
bool system_is_dark();

}  // namespace headrace::ui
