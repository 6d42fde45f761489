#pragma once

#include <functional>
#include <string>

class QMenu;

// Everything that the canvas can do, as menu entries with their keys.
namespace headrace::ui {

class Canvas;
class Design;

// Also gives the canvas its context menu. `focus_inspector` puts the cursor in the selected node's editor for
// a parameter, or for its name if it has none.
void add_editing_actions(QMenu& menu, Canvas& canvas, Design& design,
                         std::function<void(const std::string& parameter)> focus_inspector);
void add_viewing_actions(QMenu& menu, Canvas& canvas, Design& design);

}  // namespace headrace::ui
