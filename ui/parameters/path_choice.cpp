#include "ui/parameters/path_choice.h"

#include <QFileDialog>

#include "pipeline/document/references.h"
#include "ui/style/text.h"

namespace headrace::ui {

Value choose_path(QWidget* parent, PathKind kind, const Document& document, const QString& start) {
  const QDir base(qstring(document.directory().string()));
  const QString from =
      base.exists(start.isEmpty() ? "." : start) ? base.absoluteFilePath(start) : base.absolutePath();
  QStringList chosen;
  switch (kind) {
    case PathKind::Folder:
      chosen << QFileDialog::getExistingDirectory(parent, "Choose a folder", from);
      break;
    case PathKind::Files:
      chosen = QFileDialog::getOpenFileNames(parent, "Choose files", from);
      break;
    case PathKind::JsonFile:
      chosen << QFileDialog::getOpenFileName(parent, "Load a variable", from, "JSON (*.json);;All files (*)");
      break;
    case PathKind::PythonFile:
      chosen << QFileDialog::getOpenFileName(parent, "Choose a Python file", from, "Python (*.py)");
  }
  if (chosen.value(0).isEmpty()) return {};
  std::vector<Value> paths;
  for (const QString& path : chosen) {
    const QString relative = base.relativeFilePath(path);
    paths.push_back(Value::scalar(escape_references(
        (!document.path().empty() && !relative.startsWith("..") ? relative : path).toStdString())));
  }
  return paths.size() == 1 ? paths.front() : Value::list(paths);
}

}  // namespace headrace::ui
