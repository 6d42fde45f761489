#include "ui/export/shard_form.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>

#include "ui/document/design.h"
#include "ui/samples/sampling.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

// The selected node; or else the last before any batch, since each element becomes a record.
std::string node_to_write(const Design& design) {
  std::string chosen = design.selected_node().empty() ? output_of(design.document(), design.catalogue())
                                                      : design.selected_node();
  std::string id = chosen;
  for (size_t step = 0; step < kMaxDrawnNodes; ++step) {
    const Value* input = design.document().parameter(id, "input");
    const NodeDescriptor* descriptor = design.descriptor_of(id);
    if (!input || !descriptor) break;
    if (descriptor->is_consumer() || descriptor->find("batch_size") || descriptor->find("batch_sizes"))
      chosen = input->text;
    id = input->text;
  }
  return chosen;
}

}  // namespace

ShardForm::ShardForm(const Design& design)
    : design_(design),
      node_(new QComboBox),
      format_(new QComboBox),
      size_(new QSpinBox),
      folder_(new QLineEdit),
      start_(new QPushButton("Write")),
      bar_(new QProgressBar),
      status_(make_paragraph({})) {
  node_->addItems(qstrings(design.document().node_ids()));
  node_->setCurrentText(qstring(node_to_write(design)));
  for (const ShardFormat& format : kShardFormats) format_->addItem(qstring(format.name));
  size_->setRange(1, 1 << 20);
  size_->setValue(static_cast<int>(ShardOptions().shard_bytes >> 20));
  size_->setSuffix(" MiB");
  folder_->setObjectName("shard folder");
  folder_->setAccessibleName("Folder");
  folder_->setText(QDir(qstring(design.document().directory().string())).absoluteFilePath("shards"));
  QToolButton* browse = make_tool_button("…", "choose shard folder", "Choose the folder");
  start_->setObjectName("write shards");
  start_->setProperty("role", "primary");
  status_->setObjectName("shard status");
  bar_->hide();
  auto* form = new QFormLayout;
  form->addRow("&Elements of", node_);
  form->addRow("&Format", format_);
  form->addRow("&Size of a shard", size_);
  form->addRow("Folder", make_row(nullptr, {}, {{folder_, 1}, browse}));
  make_column(this, {QMargins(), 10},
              {form, make_row(nullptr, {}, {start_, {bar_, 100}, spacer(1)}), status_, spacer(1)});

  connect(browse, &QToolButton::clicked, this, [this] {
    if (const QString chosen =
            QFileDialog::getExistingDirectory(this, "Folder for the shards", folder_->text());
        !chosen.isEmpty())
      folder_->setText(chosen);
  });
  connect(start_, &QPushButton::clicked, this, &ShardForm::start_or_stop);
  connect(&design, &Design::meaning_changed, this, [this] {
    const QString chosen = node_->currentText();
    node_->clear();
    node_->addItems(qstrings(design_.document().node_ids()));
    node_->setCurrentText(node_->findText(chosen) >= 0 ? chosen : qstring(node_to_write(design_)));
  });
  connect(&tick_, &QTimer::timeout, this, &ShardForm::show_progress);
}

void ShardForm::start_or_stop() {
  if (tick_.isActive()) return task_.request_stop();
  start_->setText("Stop");
  bar_->setRange(0, 0);
  bar_->show();
  show_note(*status_, "Starting…", "muted");
  tick_.start(kProgressMs);
  Viewpoint view(design_, node_->currentText().toStdString());
  view.options.takes_steps = false;
  const std::string folder =
      QDir(qstring(design_.document().directory().string())).absoluteFilePath(folder_->text()).toStdString();
  const ShardOptions options{format_->currentText().toStdString(), folder, int64_t{size_->value()} << 20};
  task_.start([this, view, options](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
    QString summary;
    const Failure failure = failure_of([&] {
      ShardJob job(check_up_to(view, stop), options, {}, stop);
      reply([this, profile = job.profile()] { profile_ = profile; });
      const RunOutcome outcome = job.execute(stop);
      summary = qstring(job.summary());
      if (outcome.status == RunOutcome::Status::Failed) throw Error(outcome.problem);
    });
    const bool has_failed = !failure.text.isEmpty() && !stop.stop_requested();
    reply([=, this] {
      finish(has_failed ? failure.text + ' ' + summary : summary, has_failed ? "error" : "");
    });
  });
}

void ShardForm::show_progress() {
  if (!profile_) return;
  const Report report = profile_->report();
  bar_->setRange(0, report.planned_elements > 0 ? 1000 : 0);
  if (report.planned_elements > 0)
    bar_->setValue(static_cast<int>(1000.0 * report.elements / *report.planned_elements));
  show_note(*status_, "Written " + count_text(report.elements) + "…", "muted");
}

void ShardForm::finish(const QString& text, const char* role) {
  tick_.stop();
  profile_.reset();
  bar_->hide();
  start_->setText("Write");
  show_note(*status_, text, role);
}

}  // namespace headrace::ui
