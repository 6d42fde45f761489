#include "ui/document/examples.h"

#include <QCryptographicHash>
#include <QDir>
#include <QSaveFile>
#include <QStandardPaths>
#include <algorithm>

#include "core/json_writer.h"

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
    if (key == "module") example.module = value;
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
  for (const QFileInfo& info : QDir(":/examples").entryInfoList({"*.yaml"}))
    examples.push_back(read_example(info));
  std::ranges::sort(examples, {}, &Example::order);
  return examples;
}

std::string unpack(const Example& example) {
  if (example.module.isEmpty()) return example.text;
  QFile built_in(":/examples/" + example.module + ".py");
  built_in.open(QIODevice::ReadOnly);
  const QByteArray code = built_in.readAll();
  // Each version has its own folder, so a copy that the user has edited is never overwritten.
  const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/examples/" +
                    QCryptographicHash::hash(code, QCryptographicHash::Sha1).toHex().left(8));
  const QString path = folder.filePath(example.module + ".py");
  // Should this fail, the check says that the file is missing.
  if (QSaveFile copy(path); !QFile::exists(path) && folder.mkpath(".") && copy.open(QIODevice::WriteOnly)) {
    copy.write(code);
    copy.commit();
  }
  const QString opening_quote_and_path = QString::fromStdString(json_string(path.toStdString())).chopped(1);
  return QString::fromStdString(example.text)
      .replace('"' + example.module + ':', opening_quote_and_path + ':')
      .toStdString();
}

}  // namespace headrace::ui
