#include "ui/style/text.h"

#include <QLabel>
#include <QMessageBox>
#include <QRegularExpression>
#include <QTextDocument>
#include <cmath>

#include "core/text.h"
#include "pipeline/descriptor.h"

namespace headrace::ui {

QStringList qstrings(const std::vector<std::string>& texts) {
  QStringList list;
  for (const std::string& text : texts) list << qstring(text);
  return list;
}

QLabel* make_label(const QString& text, const char* role) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setProperty("role", role);
  return label;
}

QLabel* make_paragraph(const QString& text, const char* role) {
  QLabel* label = make_label(text, role);
  label->setWordWrap(true);
  label->setMinimumWidth(1);  // or else one long path would widen the window
  return label;
}

QString plain_tooltip(const QString& text) {
  constexpr int kLongest = 2000;
  if (text.isEmpty()) return {};
  const bool short_enough = text.size() < 70;
  return Qt::convertFromPlainText(text.left(kLongest),
                                  short_enough ? Qt::WhiteSpacePre : Qt::WhiteSpaceNormal);
}

QString prose(std::string_view text) {
  static const QRegularExpression kCode("`([^`\n]+)`");
  return qstring(text).replace(kCode, "‘\\1’");
}

QString percent(double share) { return qstring(format_percent(share)); }

QString format_rate(double per_second) {
  if (per_second >= 100) return qstring(format_count(std::llround(per_second)));
  return QString::number(per_second, 'f', per_second >= 1 ? 1 : 2);
}

QString bytes_text(double bytes) { return qstring(format_bytes(std::llround(bytes))); }

QString seconds_text(double seconds) { return qstring(format_seconds(seconds)); }

QString count_text(int64_t elements) {
  return elements == kEndless ? "endless" : qstring(count_of(elements, "element"));
}

QString message_of(const Problem& problem) {
  if (!problem.in_parameter.known()) return prose(problem.message);
  return "line " + QString::number(problem.in_parameter.line) + ": " + prose(problem.message);
}

QString sentence_of(const Problem& problem) {
  return problem.node.empty() ? message_of(problem) : qstring(problem.node) + ": " + message_of(problem);
}

void show_error(QWidget* parent, const QString& summary, const QString& reason) {
  QMessageBox box(QMessageBox::NoIcon, "Headrace", summary + "\n\n" + prose(reason.toStdString()),
                  QMessageBox::Ok, parent);
  box.setTextFormat(Qt::PlainText);
  box.exec();
}

}  // namespace headrace::ui
