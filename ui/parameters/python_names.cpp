#include "ui/parameters/python_names.h"

#include <QDir>
#include <QRegularExpression>

#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int64_t kMaxBytesRead = 1 << 20;
constexpr int kMaxFilesRead = 50;

QDir folder_of(const Document& document) { return {qstring(document.directory().string())}; }

}  // namespace

QStringList callables_in(const QString& file, const Document& document) {
  static const QRegularExpression kDefinition(
      R"(^def +([^\W_]\w*))",
      QRegularExpression::MultilineOption | QRegularExpression::UseUnicodePropertiesOption);
  static const QRegularExpression kModule(R"(^\w+\.py$)");
  QFile source(folder_of(document).absoluteFilePath(file));
  if (!QFileInfo(source).isFile() || !source.open(QIODevice::ReadOnly)) return {};
  const QString module = file.contains(kModule) ? file.chopped(3) : file;
  const QString text = QString::fromUtf8(source.read(kMaxBytesRead)).remove(QChar::ByteOrderMark);
  QStringList names;
  for (const QRegularExpressionMatch& definition : kDefinition.globalMatch(text))
    names << module + ':' + definition.captured(1);
  return names;
}

QStringList callables_near(const QString& callable, const Document& document) {
  QString module = callable.contains(':') ? callable.section(':', 0, -2) : callable;
  QStringList names =
      callables_in(module.endsWith(".py") ? module : module.replace('.', '/') + ".py", document);
  for (const QString& file : folder_of(document).entryList({"*.py"}, QDir::Files).mid(0, kMaxFilesRead))
    names << callables_in(file, document);
  names.removeDuplicates();
  return names;
}

}  // namespace headrace::ui
