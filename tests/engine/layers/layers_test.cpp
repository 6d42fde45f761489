#include <QDirIterator>
#include <QRegularExpression>
#include <map>
#include <set>

#include "nodes/catalogue.h"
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

// The product's source files: each one's name as includes spell it, and its path.
std::map<QString, QString> sources() {
  std::map<QString, QString> all;
  for (const QString top : {"engine", "ui", "app"}) {
    for (QDirIterator each(kRoot + top, {"*.cpp", "*.h"}, QDir::Files, QDirIterator::Subdirectories);
         each.hasNext();) {
      const QString path = each.next();
      all[path.mid(kRoot.size() + (top == "engine" ? top.size() + 1 : 0))] = path;
    }
  }
  if (all.size() < 100) qFatal("the sources are not in %s", qPrintable(kRoot));
  return all;
}

QStringList includes_of(const QString& path) { return matches_in(path, "#include \"((?!hwy/).+/.+)\""); }

// Lowest first, as includes spell them.
QStringList layers() {
  return matches_in(kRoot + "engine/CMakeLists.txt", "add_subdirectory[(](.+)[)]") +
         QStringList{"ui", "app", "tests"};
}

qsizetype layer_of(const QString& path) {
  static const QStringList all = layers();
  return std::ranges::find_if(all, [&](const QString& layer) { return path.startsWith(layer + '/'); }) -
         all.begin();
}

// io hands URLs to io/remote, which implements io's interfaces, so the two count as one.
QString folder_of(const QString& name) { return name.section('/', 0, -2).replace("io/remote", "io"); }

}  // namespace

class LayersTest : public QObject {
  Q_OBJECT

 private slots:
  void no_layer_includes_one_above_it_and_only_the_designer_includes_qt() {
    QStringList wrong;
    for (const auto& [name, path] : sources()) {
      if (layer_of(name) == layers().size()) wrong << name + " is in no layer";
      for (const QString& header : includes_of(path)) {
        if (layer_of(header) > layer_of(name)) wrong << name + " includes " + header;
      }
      if (!name.startsWith("ui/") && !name.startsWith("app/designer") &&
          !matches_in(path, "#include <(Q[A-Z].*)>").empty())
        wrong << name + " includes Qt";
    }
    QVERIFY2(wrong.empty(), qPrintable(wrong.join('\n')));
  }

  void the_folders_within_a_layer_form_no_cycle() {
    std::map<QString, std::set<QString>> uses;
    for (const auto& [name, path] : sources()) {
      for (const QString& header : includes_of(path)) {
        if (folder_of(header) != folder_of(name)) uses[folder_of(name)].insert(folder_of(header));
      }
    }
    // What is left after peeling off the lowest folders, again and again, is a cycle or lies above one.
    const auto is_lowest = [&](const auto& folder) {
      return std::ranges::none_of(folder.second, [&](const QString& used) { return uses.contains(used); });
    };
    while (std::erase_if(uses, is_lowest) > 0) {
    }
    QStringList left;
    for (const auto& [folder, used] : uses) left << folder;
    QVERIFY2(left.empty(), qPrintable(left.join(' ')));
  }

  void no_folder_has_more_than_25_source_files() {
    std::map<QString, int> counts;
    for (const auto& [name, path] : sources())
      QVERIFY2(++counts[name.section('/', 0, -2)] <= 25, qPrintable(name));
  }

  void only_the_tf_data_translator_goes_by_the_name_of_a_type_of_node() {
    QStringList types;
    for (const headrace::NodeDescriptor& node : headrace::builtin_catalogue().descriptors())
      types << QString::fromStdString(node.type);
    // A comparison or a table. A fix's kind and a value of on_error may be spelt like a type.
    const QString pattern =
        QString(
            R"((?m)^(?!.*(?:kind|on_error))(.*(?:[!=]= %1|%1 [!=]=|\{%1, (?:%1|NodeRole)|\btype\.(?:starts_with|ends_with|contains)\().*)$)")
            .arg("\"(?:" + types.join('|') + ")\"");
    QStringList wrong;
    int translator = 0;
    for (const auto& [name, path] : sources()) {
      if (name.startsWith("function/")) continue;  // its built-ins have such names too
      for (const QString& line : matches_in(path, pattern)) {
        if (name.startsWith("export/tf/")) {
          ++translator;
        } else {
          wrong << name + ": " + line;
        }
      }
    }
    QVERIFY2(wrong.empty(), qPrintable(wrong.join('\n')));
    QVERIFY2(translator > 10, "the pattern no longer finds the comparisons that there are");
  }
};

HEADRACE_SUITE(LayersTest);
#include "layers_test.moc"
