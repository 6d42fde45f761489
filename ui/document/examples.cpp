#include "ui/document/examples.h"

#include <QDir>
#include <algorithm>

namespace headrace::ui {
namespace {

Example read_example(const QFileInfo& info) {
  Example example{.name = info.baseName(), .title = info.baseName()};
  QFile file(info.filePath());
  file.open(QIODevice::ReadOnly);
  while (!file.atEnd()) {
    const QString line = QString::fromUtf8(file.readLine());
    if (!line.startsWith("#:")) {
      example.text += line.toStdString();
      continue;
    }
    const QString key = line.section(':', 1, 1).trimmed();
    const QString value = line.section(':', 2).trimmed();
    if (key == "order") example.order = value.toInt();
    if (key == "folder") example.folder_variable = value.toStdString();
    if (key == "menu") {
      example.heading = value.section(" / ", 0, 0);
      example.title = value.section(" / ", 1);
    }
  }
  return example;
}

}  // namespace

std::vector<Example> load_examples() {
  std::vector<Example> examples;
  for (const QFileInfo& info : QDir(":/examples").entryInfoList()) examples.push_back(read_example(info));
  std::ranges::sort(examples, {}, &Example::order);
  return examples;
}

}  // namespace headrace::ui
