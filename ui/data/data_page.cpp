#include "ui/data/data_page.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>

#include "runtime/streams/loading_stream.h"
#include "ui/data/browse_view.h"
#include "ui/data/report_view.h"
#include "ui/data/step_view.h"
#include "ui/data/studio_view.h"
#include "ui/document/branches.h"
#include "ui/document/outputs.h"
#include "ui/document/spacing.h"
#include "ui/editing/commands.h"
#include "ui/editing/presets.h"
#include "ui/editing/table_maps.h"
#include "ui/editing/validation_branch.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

std::vector<std::string> ask_for_columns(const stats::Statistics& statistics, QWidget* parent) {
  QDialog dialog(parent);
  dialog.setWindowTitle("Columns to keep");
  auto* list = new QListWidget;
  list->setAccessibleName("Columns");
  for (const stats::FieldStatistics& each : statistics.fields)
    (new QListWidgetItem(qstring(each.field.name), list))->setCheckState(Qt::Checked);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  make_column(&dialog, {}, {list, buttons});
  if (dialog.exec() != QDialog::Accepted) throw Cancelled();
  std::vector<std::string> columns;
  for (int row = 0; row < list->count(); ++row) {
    if (list->item(row)->checkState() == Qt::Checked) columns.push_back(statistics.fields[row].field.name);
  }
  return columns;
}

stats::Statistics statistics_of(const OpenNode& open, bool needs_all, const std::stop_token& stop) {
  stats::Statistics statistics;
  inspect::NodeReader reader(open.node(), {.seed = open.checked.seed});
  headrace::Selection rows;
  rows.add(0, needs_all ? inspect::kMostRows : 1);
  reader.read(
      rows,
      [&](const Chunk& chunk, int64_t /*position*/) {
        if (chunk.failed()) throw Error(*chunk.error);
        if (needs_all && has_deferred_bytes(chunk)) fail("{} gives files, and is no table.", open.node().id);
        Chunk whole = chunk;
        load_files({&whole, 1});
        if (!whole.failed()) statistics.add(whole);
        return true;
      },
      stop);
  return statistics;
}

}  // namespace

DataPage::DataPage(Design& design)
    : design_(design),
      tabs_(make_tab_bar("data views", "View of the data")),
      nodes_(new QComboBox),
      controls_(new QStackedWidget),
      pages_(new QStackedWidget),
      additions_(new QMenu(this)),
      message_(make_paragraph({})),
      consent_(new QPushButton) {
  setAccessibleName("The data");
  nodes_->setObjectName("data node");
  nodes_->setAccessibleName("Node");
  nodes_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  nodes_->setMinimumContentsLength(12);
  message_->setObjectName("data message");
  consent_->setObjectName("data consent");
  add_ready_made();
  views_ = {new BrowseView(design), new ReportView(design), new StudioView(design, additions_),
            new StepView(design)};
  for (const char* title : {"Browse", "Report", "Studio", "Go to step"}) tabs_->addTab(title);
  for (DataView* view : views_) {
    pages_->addWidget(view);
    controls_->addWidget(view->controls());
    connect(view, &DataView::node_wanted, this, &DataPage::choose_node);
    connect(view, &DataView::failed, this, &DataPage::show_failure);
  }
  controls_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  pages_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  make_column(this, {QMargins(12, 4, 6, 0), 6},
              {make_row(nullptr, {QMargins(0, 0, 6, 0), 10},
                        {tabs_, make_label("of", "muted"), nodes_, {controls_, 1}}),
               make_row(nullptr, {}, {{message_, 1}, consent_}),
               {pages_, 1}});
  show_failure({});

  connect(tabs_, &QTabBar::currentChanged, this, &DataPage::show_tab);
  connect(nodes_, &QComboBox::activated, this, [this] { choose_node(node()); });
  connect(&design, &Design::meaning_changed, this, &DataPage::list_nodes);
  connect(&design, &Design::replaced, this, [this] { fitting_.abandon(); });
  connect(consent_, &QPushButton::clicked, this, [this] {
    awaited_ == Failure::Consent::Python ? design_.allow_python() : design_.allow_network();
  });
}

void DataPage::open(std::optional<Tab> tab) {
  if (!isVisible()) {
    list_nodes();
    const std::string selected = design_.selected_node();
    choose_node(selected.empty() ? output_of(design_.document(), design_.catalogue()) : selected);
  }
  if (tab) tabs_->setCurrentIndex(static_cast<int>(*tab));
  show_tab();
}

// As after Tab, typing replaces what is in a box.
void DataPage::focus_view() { pages_->currentWidget()->setFocus(Qt::TabFocusReason); }

QList<QAction*> DataPage::additions() const { return additions_->actions(); }

std::string DataPage::node() const { return nodes_->currentText().toStdString(); }

void DataPage::list_nodes() {
  const std::string before = node();
  nodes_->clear();
  nodes_->addItems(qstrings(design_.document().node_ids()));
  choose_node(design_.document().node(before) ? before : output_of(design_.document(), design_.catalogue()));
}

void DataPage::choose_node(const std::string& id) {
  nodes_->setCurrentText(qstring(id));
  show_failure({});
  views_[tabs_->currentIndex()]->set_node(id);
}

void DataPage::show_tab() {
  // A step is what the training loop receives.
  if (tabs_->currentIndex() == static_cast<int>(Tab::Step) &&
      pages_->currentIndex() != tabs_->currentIndex()) {
    const std::vector<Wire> wires = wires_of(design_.document(), design_.catalogue());
    std::string end = output_of(design_.document(), design_.catalogue());
    for (const std::string& other : ends_of(design_.document(), design_.catalogue())) {
      if (!upstream_of(end, wires).contains(node())) end = other;
    }
    nodes_->setCurrentText(qstring(end));
  }
  choose_node(node());
  controls_->setCurrentIndex(tabs_->currentIndex());
  pages_->setCurrentIndex(tabs_->currentIndex());
}

void DataPage::show_failure(const Failure& failure) {
  awaited_ = failure.awaited;
  show_note(*message_, failure.text, awaited_ == Failure::Consent::None ? "error" : "warning");
  consent_->setText(awaited_ == Failure::Consent::Python ? "Allow Python" : "Allow network");
  consent_->setVisible(awaited_ != Failure::Consent::None);
}

void DataPage::add_ready_made() {
  additions_->addAction("&Validation branch", this, [this] {
    const Failure failure = failure_of([&] {
      emit validation_added(
          add_validation_branch(design_, output_of(design_.document(), design_.catalogue())));
    });
    if (!failure.text.isEmpty()) show_error(this, "No validation branch could be added.", failure.text);
  });
  additions_->addSeparator();
  additions_->addAction("A map that &augments photos", this, [this] {
    add_fitted_map(
        "augment",
        [](const stats::Statistics& statistics) {
          Signature fields;
          for (const stats::FieldStatistics& each : statistics.fields) fields.push_back(each.field);
          std::string function = fitted_function("def augment(", fields);
          if (function.empty()) fail("no field seems to hold a photo.");
          return function;
        },
        false);
  });
  additions_->addAction("A map that se&lects columns…", this, [this] {
    add_fitted_map(
        "select",
        [this](const stats::Statistics& statistics) {
          return selecting_function(ask_for_columns(statistics, this));
        },
        false);
  });
  additions_->addAction("A map that &scales numbers", this,
                        [this] { add_fitted_map("scale", scaling_function, true); });
  additions_->addAction("A map that &encodes text", this,
                        [this] { add_fitted_map("encode", encoding_function, true); });
}

// The map goes after the node in view, or else before the batch that comes earlier.
void DataPage::add_fitted_map(const std::string& name,
                              const std::function<std::string(const stats::Statistics&)>& make,
                              bool needs_all) {
  if (!isVisible()) open(std::nullopt);
  if (node().empty()) return;
  show_note(*message_, "Reading the data…", "muted");
  fitting_.start([=, this, view = Viewpoint(design_, node())](const std::stop_token& stop,
                                                              const BackgroundTask::Reply& reply) {
    std::string after;
    stats::Statistics statistics;
    const Failure failure = failure_of([&] {
      OpenNode open(view, inspect::unbatched, stop);
      after = open.node().id;
      statistics = statistics_of(open, needs_all, stop);
    });
    reply([=, this] {
      show_failure({});
      const Failure unfit =
          !failure.text.isEmpty() ? failure : failure_of([&] { add_map(after, name, make(statistics)); });
      if (!unfit.problem.message.empty())
        isVisible() ? show_failure(unfit) : show_error(this, "No map could be added.", unfit.text);
    });
  });
}

void DataPage::add_map(const std::string& after, const std::string& name, const std::string& function) {
  if (!design_.document().node(after)) return;
  std::string id;
  design_.finish_typing();
  design_.edit("add node", [&](Document& document) {
    id = insert_after(design_, document, after, name, "map");
    document.set_parameter(id, "fn", Value::scalar(function));
    place_new_stages(design_, document);
  });
  design_.select({id});
  choose_node(id);
}

}  // namespace headrace::ui
