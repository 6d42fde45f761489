#include "ui/export/export_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QStandardPaths>

#include "io/file.h"
#include "ui/document/design.h"
#include "ui/export/shard_form.h"
#include "ui/style/layout.h"
#include "ui/style/picture.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr QSizeF kPreviewSize(560, 280);

// Prefers the command-line program beside this one, which a shell may not find by its name alone.
std::string command_line_program() {
  const QFileInfo own(QApplication::applicationDirPath() + "/headrace");
  const QFileInfo on_path(QStandardPaths::findExecutable("headrace"));
  const bool name_is_enough = !own.isExecutable() || own.canonicalFilePath() == on_path.canonicalFilePath();
  return name_is_enough ? "headrace" : shell_quoted(own.filePath().toStdString());
}

QPlainTextEdit* make_text_box(const char* name) {
  auto* box = new QPlainTextEdit;
  box->setObjectName(name);
  box->setAccessibleName(name);
  box->setProperty("role", "boxed");
  box->setReadOnly(true);
  box->setFont(code_font());
  return box;
}

}  // namespace

struct ExportDialog::Page {
  const char* title;
  const char* help;
  void (*show)(ExportDialog& dialog);
};

const std::vector<ExportDialog::Page>& ExportDialog::pages() {
  static const std::vector<Page> all{
      {"Run headless", "The file that you edit here is also what the command line runs, with no display.",
       [](ExportDialog& self) { self.show_headless(); }},
      {"Bundle for a cluster",
       "A folder for another machine: the pipeline with its paths as variables, and scripts for one process, "
       "torchrun and Slurm. The data stays where it is.",
       [](ExportDialog& self) {
         self.offer(self.first_, "Export…", [&self] { self.export_code(ExportKind::Bundle, "_bundle", {}); });
       }},
      {"PyTorch script",
       "A short training script that takes its batches from this pipeline, through the headrace package.",
       [](ExportDialog& self) {
         self.offer(self.first_, "Export…",
                    [&self] { self.export_code(ExportKind::Torch, "_torch.py", "Python (*.py)"); });
       }},
      {"tf.data code",
       "The same stages and functions as TensorFlow code, which needs no Headrace. Whatever cannot be "
       "translated is named.",
       [](ExportDialog& self) {
         self.offer(self.first_, "Export…",
                    [&self] { self.export_code(ExportKind::TfData, "_tf.py", "Python (*.py)"); });
       }},
      {"Shards",
       "One epoch of a node, as a few large files that are quick to read. A job that is stopped goes on from "
       "its last whole shard.",
       [](ExportDialog& self) { self.shards_->show(); }},
      {"Picture of the graph", "The whole canvas, with the last run's figures, in the present theme.",
       [](ExportDialog& self) { self.show_picture(self.sources_.graph, "_graph"); }},
      {"Picture of the charts", "The timeline and the charts, over the stretch of time that they show now.",
       [](ExportDialog& self) { self.show_picture(self.sources_.charts, "_charts"); }},
      {"Table of nodes", "Each node's figures from the last run, for a spreadsheet.",
       [](ExportDialog& self) {
         const QByteArray table = QByteArray::fromStdString(self.sources_.node_table());
         if (table.isEmpty()) return self.show_status("Run the pipeline first.", "muted");
         self.text_->setPlainText(table);
         self.text_->show();
         self.offer(self.first_, "Save as CSV…", [&self, table] {
           self.save_file(
               "_nodes.csv", "CSV (*.csv)", [&table]() -> const auto& { return table; });
         });
       }},
  };
  return all;
}

ExportDialog::ExportDialog(Design& design, Sources sources, QWidget* window)
    : QDialog(window),
      design_(design),
      sources_(std::move(sources)),
      list_(new QListWidget),
      title_(make_label({}, "title")),
      help_(make_paragraph({}, "muted")),
      status_(make_paragraph({})),
      picture_(new QLabel),
      shards_(new ShardForm(design)),
      text_(make_text_box("Contents")),
      command_(make_text_box("Command")),
      copy_(new QPushButton("Copy the command")),
      first_(new QPushButton),
      second_(new QPushButton) {
  setWindowTitle("Export");
  setAttribute(Qt::WA_DeleteOnClose);
  list_->setAccessibleName("What to export");
  list_->setFixedWidth(180);
  for (const Page& page : pages()) (new QListWidgetItem(page.title, list_))->setSizeHint({0, 32});
  status_->setObjectName("status");
  status_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  picture_->setAlignment(Qt::AlignCenter);
  command_->setFixedHeight(64);
  command_->setWordWrapMode(QTextOption::WrapAnywhere);
  copy_->setObjectName("Copy the command");
  first_->setProperty("role", "primary");

  auto* close_button = new QPushButton("Close");
  auto* buttons = make_row(nullptr, {}, {first_, second_, copy_, spacer(), close_button});
  auto* page = make_column(
      nullptr, {.spacing = 10},
      {title_, help_, {picture_, 100}, {shards_, 100}, {text_, 100}, spacer(1), status_, command_, buttons});
  make_row(this, {QMargins(12, 16, 18, 16), 18}, {list_, {page, 1}});
  resize(820, 500);

  connect(close_button, &QPushButton::clicked, this, &QDialog::close);
  connect(copy_, &QPushButton::clicked, this, [this] {
    QApplication::clipboard()->setText(command_->toPlainText());
    copy_->setText("Copied");
  });
  connect(list_, &QListWidget::currentRowChanged, this, &ExportDialog::show_page);
  connect(&design, &Design::file_state_changed, this, [this] {
    if (!is_exporting_) show_page();
  });
  list_->setCurrentRow(0);
  list_->setFocus();
}

bool ExportDialog::is_writing() const { return is_exporting_ || shards_->is_writing(); }

void ExportDialog::show_page() {
  background_.abandon();
  is_exporting_ = false;
  const Page& page = pages()[std::max(0, list_->currentRow())];
  title_->setText(page.title);
  help_->setText(page.help);
  for (QWidget* part :
       std::initializer_list<QWidget*>{status_, picture_, shards_, text_, command_, copy_, first_, second_})
    part->hide();
  text_->setLineWrapMode(QPlainTextEdit::NoWrap);
  if (design_.document().node_ids().empty()) return show_status("There is no pipeline yet.", "muted");
  page.show(*this);
}

void ExportDialog::offer(QPushButton* button, const QString& text, std::function<void()> act) {
  button->setText(text);
  button->setObjectName(text);
  button->disconnect(this);
  // Queued, since acting may show the page afresh, and so disconnect this very function.
  connect(button, &QPushButton::clicked, this, std::move(act), Qt::QueuedConnection);
  button->setDefault(button == first_);
  button->show();
}

void ExportDialog::show_status(const QString& text, const char* role) {
  show_note(*status_, prose(text.toStdString()), role);
}

void ExportDialog::show_command(const QString& command) {
  command_->setPlainText(command);
  command_->show();
  copy_->setText("Copy the command");
  copy_->show();
}

void ExportDialog::show_headless() {
  text_->setPlainText(qstring(design_.document().to_text()));
  text_->show();
  const std::filesystem::path& path = design_.document().path();
  if (path.empty() || design_.modified()) {
    show_status(
        path.empty() ? "The pipeline has no file yet." : "The file does not have your latest changes.",
        "warning");
    return offer(first_, path.empty() ? "Save…" : "Save", [this] { sources_.save(); });
  }
  const CheckOptions options = sources_.run_options();
  std::string command =
      command_line_program() + " run " + shell_quoted(std::filesystem::absolute(path).string());
  if (options.allow_python) command += " --allow-python";
  if (options.eager) command += " --eager";
  if (!options.optimize) command += " --no-optimize";
  show_status("Add --watch to follow it from this window, or --trace FILE to open it here later.", "muted");
  show_command(qstring(command));
  copy_->setDefault(true);
}

void ExportDialog::show_picture(const std::function<Picture()>& source, const QString& ending) {
  const Picture picture = source();
  if (picture.size.isEmpty()) return show_status("Run the pipeline first.", "muted");
  const double fit = std::min(
      {1.0, kPreviewSize.width() / picture.size.width(), kPreviewSize.height() / picture.size.height()});
  const QSize size = (picture.size * fit * devicePixelRatio()).toSize().expandedTo({1, 1});
  QImage small = ui::render(picture, 2 * fit * devicePixelRatio())
                     .scaled(size, Qt::KeepAspectRatio, Qt::SmoothTransformation);
  small.setDevicePixelRatio(devicePixelRatio());
  picture_->setPixmap(QPixmap::fromImage(small));
  picture_->show();

  offer(first_, "Save as PNG…",
        [=, this] { save_file(ending + ".png", "PNG (*.png)", [&] { return to_png(source()); }); });
  offer(second_, "Save as SVG…",
        [=, this] { save_file(ending + ".svg", "SVG (*.svg)", [&] { return to_svg(source()); }); });
}

QString ExportDialog::ask_for_path(const QString& ending, const QString& filter, bool confirm_replacing) {
  const std::filesystem::path& file = design_.document().path();
  QFileDialog dialog(this, title_->text(), QDir(qstring(file.parent_path().string())).absolutePath(), filter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setOption(QFileDialog::DontConfirmOverwrite, !confirm_replacing);
  dialog.setDefaultSuffix(QFileInfo(ending).suffix());
  dialog.selectFile((file.empty() ? "pipeline" : qstring(file.stem().string())) + ending);
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().first() : QString();
}

void ExportDialog::save_file(const QString& ending, const QString& filter,
                             const std::function<QByteArray()>& contents) {
  const QString path = ask_for_path(ending, filter, true);
  if (path.isEmpty()) return;
  try {
    write_file_atomically(path.toStdString(), contents().toStdString());
    show_status("Saved " + path);
  } catch (const Error& error) {
    show_status(error.what(), "error");
  }
}

// The engine itself refuses to replace anything but its own unedited export.
void ExportDialog::export_code(ExportKind kind, const QString& ending, const QString& filter) {
  const QString path = ask_for_path(ending, filter, false);
  if (path.isEmpty()) return;
  show_page();
  show_status("Exporting…", "muted");
  is_exporting_ = true;
  background_.start([this, kind, path, document = design_.document(), &catalogue = design_.catalogue(),
                     options = design_.check_options()](const std::stop_token& stop,
                                                        const BackgroundTask::Reply& reply) {
    try {
      reply([this, exported = export_pipeline(document, catalogue, options, kind, path.toStdString(), stop)] {
        show_exported(exported);
      });
    } catch (const Error& error) {
      reply([this, reason = sentence_of(error.problem)] { show_status(reason, "error"); });
    } catch (const std::exception& error) {
      reply([this, reason = QString(error.what())] { show_status(reason, "error"); });
    }
    reply([this] { is_exporting_ = false; });
  });
}

void ExportDialog::show_exported(const Exported& exported) {
  QStringList lines;
  for (const std::filesystem::path& file : exported.files) lines << "Wrote " + qstring(file.string());
  for (const ExportNote& note : exported.notes) {
    lines << ""
          << (note.untranslated ? "Not translated. " : "") +
                 sentence_of({.message = note.text, .node = note.node});
  }
  text_->setLineWrapMode(QPlainTextEdit::WidgetWidth);
  text_->setPlainText(lines.join('\n'));
  text_->show();
  const bool whole = std::ranges::none_of(exported.notes, &ExportNote::untranslated);
  show_status(whole ? "Run it with:" : "Fill in what was not translated, and then run it with:",
              whole ? "" : "warning");
  show_command(qstring(exported.command));
}

}  // namespace headrace::ui
