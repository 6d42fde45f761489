#include "tests/ui/user.h"

#include <QApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>

#include "nodes/catalogue.h"
#include "ui/canvas/palette.h"
#include "ui/window/verdict_banner.h"

namespace headrace::ui {
namespace {

constexpr int kPatienceMs = 60'000;

void drag_within(QWidget* widget, QPoint from, QPoint to, Qt::MouseButton button) {
  QTest::mousePress(widget, button, {}, from);
  for (int step = 1; step <= 4; ++step) QTest::mouseMove(widget, from + (to - from) * step / 4);
  QTest::mouseRelease(widget, button, {}, to);
}

}  // namespace

QString labels_in(const QWidget* widget) {
  QStringList lines;
  for (const QLabel* label : widget->findChildren<QLabel*>()) lines << label->text();
  return lines.join('\n');
}

User::User(const std::string& pipeline) : window(builtin_catalogue()) {
  QObject::connect(&dialog_watch_, &QTimer::timeout, [this] { answer_dialog(); });
  dialog_watch_.start(10);
  window.resize(1366, 768);
  window.show();
  if (!QTest::qWaitForWindowActive(&window)) qFatal("the window did not become active");
  if (!pipeline.empty()) window.open(write("pipeline.yaml", pipeline));
  wait_for_check();
}

void User::answer_dialog() {
  auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
  if (!dialog || dialog->property("answered").toBool()) return;
  dialog->setProperty("answered", true);
  auto* box = qobject_cast<QMessageBox*>(dialog);
  if (box) messages << box->text();
  if (answers_.empty())
    qFatal("an unexpected dialog opened: %s", qPrintable(box ? box->text() : dialog->windowTitle()));
  const QString answer = answers_.front();
  answers_.pop_front();
  if (qobject_cast<QFileDialog*>(dialog) && answer != "Cancel") {
    for (QAbstractItemView* files : dialog->findChildren<QAbstractItemView*>()) files->clearSelection();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(answer);
  }
  for (QPushButton* button : dialog->findChildren<QPushButton*>()) {
    // Posted, since a dialog that follows would otherwise open inside this timer's handler.
    if (button->text().remove('&') == answer) return QTimer::singleShot(0, button, &QPushButton::click);
  }
  QTimer::singleShot(0, dialog, &QDialog::accept);
}

std::string User::parameter(const std::string& id, const std::string& name) {
  const Value* value = window.design().document().parameter(id, name);
  return value ? to_flow_yaml(*value) : "";
}

QPoint User::centre(const std::string& id) { return canvas().from_scene(card(id).rect.center()); }

QPoint User::output(const std::string& id) { return canvas().from_scene(card(id).output()); }

QPoint User::input(const std::string& id, const std::string& port, int index) {
  for (const Socket& socket : card(id).sockets) {
    if (socket.port == port && index-- == 0) return canvas().from_scene(card(id).at(socket));
  }
  qFatal("%s has no such socket", id.c_str());
}

void User::drag(QPoint from, QPoint to, Qt::MouseButton button) { drag_within(&canvas(), from, to, button); }

std::string User::drag_from_palette(const QString& title, QPoint to) {
  auto* list = find<Palette>()->findChild<QListWidget*>();
  const QListWidgetItem* item = list->findItems(title, Qt::MatchExactly).last();
  list->scrollToItem(item);
  drag_within(list->viewport(), list->visualItemRect(item).center(),
              list->viewport()->mapFromGlobal(canvas().mapToGlobal(to)), Qt::LeftButton);
  return window.design().selected_node();
}

void User::drop(const QString& path, QWidget& onto, QPoint at) {
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(path)});
  QDragEnterEvent entering(at, Qt::CopyAction, &data, Qt::LeftButton, {});
  QDropEvent dropping(at, Qt::CopyAction, &data, Qt::LeftButton, {});
  QCoreApplication::sendEvent(&onto, &entering);
  QCoreApplication::sendEvent(&onto, &dropping);
}

void User::click(const std::string& id) { QTest::mouseClick(&canvas(), Qt::LeftButton, {}, centre(id)); }

void User::click_button(const QString& name) {
  if (!find<QPushButton>(name)) qFatal("there is no button called %s", qPrintable(name));
  QTest::mouseClick(find<QPushButton>(name), Qt::LeftButton);
}

void User::type(const QString& editor, const QString& text) {
  QCoreApplication::processEvents();
  if (!QTest::qWaitFor([&] { return find<QWidget>(editor) != nullptr; }))
    qFatal("there is no editor for %s", qPrintable(editor));
  auto* widget = find<QWidget>(editor);
  widget->setFocus();
  QTest::keyClick(widget, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(widget, Qt::Key_Backspace);
  for (const QChar letter : text) {
    letter == '\n' ? QTest::keyClick(widget, Qt::Key_Return) : QTest::keyClick(widget, letter.toLatin1());
  }
}

void User::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  if (!QApplication::activePopupWidget() && !window.isActiveWindow()) {
    window.activateWindow();  // there is no window manager to do it after a dialog
    if (!QTest::qWaitForWindowActive(&window)) qFatal("the window did not become active");
  }
  QTest::keyClick(QApplication::focusWidget() ? QApplication::focusWidget() : &window, key, modifiers);
}

std::string User::banner() { return labels_in(find<VerdictBanner>()).toStdString(); }

bool User::wait_for_check() {
  return QTest::qWaitFor([this] { return window.checker().up_to_date(); }, kPatienceMs);
}

Runner::State User::run_to_end() {
  click_button("run");
  const bool ended = QTest::qWaitFor([this] { return !window.runner().busy(); }, kPatienceMs);
  return ended ? window.runner().state() : Runner::State::Running;
}

QString User::write(const QString& name, const std::string& contents) const {
  QFile file(folder.filePath(name));
  QDir().mkpath(QFileInfo(file).path());
  file.open(QIODevice::WriteOnly);
  file.write(contents.data(), static_cast<qint64>(contents.size()));
  return file.fileName();
}

std::string User::read(const QString& name) const {
  QFile file(folder.filePath(name));
  return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
}

}  // namespace headrace::ui
