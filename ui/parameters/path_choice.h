#pragma once

#include "pipeline/document/document.h"

class QString;
class QWidget;

namespace headrace::ui {

enum class PathKind { Folder, Files, JsonFile, PythonFile };

// Asks with a dialog that opens at `start`. A path is relative when it lies within the pipeline's folder, so
// that the two can move together; several make a list. Null if the user cancels.
Value choose_path(QWidget* parent, PathKind kind, const Document& document, const QString& start);

}  // namespace headrace::ui
