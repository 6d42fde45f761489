#include <QDirIterator>
#include <QRegularExpression>

#include "tests/support/suite.h"

namespace {

const QString kRoot = HEADRACE_SOURCE_DIR "/";

QStringList matches_in(const QString& path, const QString& pattern) {
  QFile file(path);
  if (!file.open(QIODevice::ReadOnly)) qFatal("cannot read %s", qPrintable(path));
  QStringList found;
  for (const auto& match : QRegularExpression(pattern).globalMatch(file.readAll()))
    found << match.captured(1);
  return found;
}

// Lowest first, as includes spell them.
QStringList layers() {
  return matches_in(kRoot + "engine/CMakeLists.txt", "add_subdirectory[(](.+)[)]") << "ui"
                                                                                   << "app"
                                                                                   << "tests";
}

qsizetype layer_of(const QString& path) {
  static const QStringList all = layers();
  return std::ranges::find_if(all, [&](const QString& layer) { return path.startsWith(layer + '/'); }) -
         all.begin();
}

}  // namespace

class LayersTest : public QObject {
  Q_OBJECT

 private slots:
  void no_folder_includes_one_above_it_and_only_the_designer_includes_qt() {
    int files = 0;
    QStringList wrong;
    for (const QString top : {"engine", "ui", "app"}) {
      for (QDirIterator each(kRoot + top, {"*.cpp", "*.h"}, QDir::Files, QDirIterator::Subdirectories);
           each.hasNext(); ++files) {
        const QString path = each.next();
        const QString name = path.mid(kRoot.size() + (top == "engine" ? top.size() + 1 : 0));
        if (layer_of(name) == layers().size()) wrong << name + " is in no layer";
        for (const QString& header : matches_in(path, "#include \"(.+/.+)\"")) {
          if (layer_of(header) > layer_of(name) && !header.startsWith("hwy/"))
            wrong << name + " includes " + header;
        }
        if (top != "ui" && !name.startsWith("app/designer") &&
            !matches_in(path, "#include <(Q[A-Z].*)>").empty())
          wrong << name + " includes Qt";
      }
    }
    QVERIFY(files > 100);
    QVERIFY2(wrong.empty(), qPrintable(wrong.join('\n')));
  }
};

HEADRACE_SUITE(LayersTest);
#include "layers_test.moc"
