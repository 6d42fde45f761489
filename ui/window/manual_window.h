#pragma once

#include <QDialog>
#include <QUrl>

class QLineEdit;
class QListWidget;
class QTextBrowser;

namespace headrace::ui {

// The manual, which is built in so that it needs no network and no browser.
class ManualWindow : public QDialog {
  Q_OBJECT

 public:
  explicit ManualWindow(QWidget* parent);

  // `page` is a path in the project, such as docs/nodes.md#batch.
  void show_page(const QUrl& page);

 private:
  void follow_link(const QUrl& link);
  void search();

  QLineEdit* search_;
  QListWidget* pages_;
  QTextBrowser* text_;
  QUrl page_;
};

}  // namespace headrace::ui
