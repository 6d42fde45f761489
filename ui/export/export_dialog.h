#pragma once

#include <QDialog>

#include "export/export.h"
#include "ui/jobs/background_task.h"
#include "ui/style/picture.h"

class QLabel;
class QListWidget;
class QPlainTextEdit;
class QPushButton;

namespace headrace::ui {

class ShardForm;

class Design;

// Every way of taking the pipeline, or what a run showed, out of the designer.
class ExportDialog : public QDialog {
  Q_OBJECT

 public:
  // What it needs of the window.
  struct Sources {
    std::function<bool()> save;
    std::function<CheckOptions()> run_options;
    std::function<Picture()> graph;
    std::function<Picture()> charts;
    std::function<std::string()> node_table;  // empty before a run
  };

  ExportDialog(Design& design, Sources sources, QWidget* window);

  bool is_writing() const;

 private:
  struct Page;
  static const std::vector<Page>& pages();

  void show_page();
  void show_headless();
  void show_picture(const std::function<Picture()>& source, const QString& ending);
  void show_command(const QString& command);
  void show_status(const QString& text, const char* role = "");
  void offer(QPushButton* button, const QString& text, std::function<void()> act);
  QString ask_for_path(const QString& ending, const QString& filter, bool confirm_replacing);
  void save_file(const QString& ending, const QString& filter, const std::function<QByteArray()>& contents);
  void export_code(ExportKind kind, const QString& ending, const QString& filter);
  void show_exported(const Exported& exported);

  Design& design_;
  Sources sources_;
  QListWidget* list_;
  QLabel* title_;
  QLabel* help_;
  QLabel* status_;
  QLabel* picture_;
  ShardForm* shards_;
  QPlainTextEdit* text_;
  QPlainTextEdit* command_;
  QPushButton* copy_;
  QPushButton* first_;
  QPushButton* second_;
  bool is_exporting_ = false;
  BackgroundTask background_;
};

}  // namespace headrace::ui
