#include "ui/data/step_view.h"

#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "core/text.h"
#include "inspect/step.h"
#include "ui/document/design.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kMostRanks = 1'000'000;

QSpinBox* make_number(const char* name, int least, int most, const QString& help) {
  auto* box = new QSpinBox;
  box->setObjectName(name);
  box->setAccessibleName(name);
  box->setRange(least, most);
  box->setKeyboardTracking(false);
  box->setToolTip(help);
  return box;
}

struct Batch {
  CheckedPipeline checked;
  const NodeSetup* node = nullptr;
  FieldHints hints;
  std::vector<Element> rows;
  int64_t epoch = 0;
};

std::shared_ptr<const Batch> batch_at(const Viewpoint& view, int64_t step, std::optional<uint64_t> seed,
                                      const std::stop_token& stop) {
  auto batch = std::make_shared<Batch>(Batch{check_up_to(view, stop)});
  batch->node = batch->checked.find(batch->checked.output)->setup.get();
  batch->hints = hints_of(*batch->node);
  const inspect::Step found = inspect::step_of(batch->checked, step, seed, stop);
  const std::vector<std::string> origins = found.element.origins.samples(0);
  const Element whole = element_of(found.element, 0);
  batch->epoch = found.epoch;
  if (batch->hints.batch_axes == 0 || origins.empty()) {
    batch->rows = {whole};
    return batch;
  }
  --batch->hints.batch_axes;
  // A packed row has several samples in it, so there may be more origins than rows.
  const auto has_rows = [](const Tensor& field) { return field.shape().rank() > 0; };
  const bool fits = std::ranges::any_of(whole.fields, [&](const Tensor& field) {
    return has_rows(field) && field.shape()[0] == std::ssize(origins);
  });
  const auto first = std::ranges::find_if(whole.fields, has_rows);
  const int64_t size = fits || first == whole.fields.end() ? std::ssize(origins) : first->shape()[0];
  for (int64_t row = 0; row < size; ++row)
    batch->rows.emplace_back(row_of(whole, row, size)).origin = fits ? origins[row] : "";
  return batch;
}

SampleRows rows_of(const std::shared_ptr<const Batch>& batch) {
  const auto make = [batch](int64_t first, int64_t count, int longest_side, const std::stop_token& /*stop*/) {
    std::vector<Sample> samples =
        samples_from(std::span(batch->rows).subspan(first, count), batch->hints, longest_side);
    for (Sample& sample : samples) sample.place = QString::number(++first);
    return samples;
  };
  return {std::ssize(batch->rows), make, [batch](int64_t /*row*/) { return batch->node; }};
}

}  // namespace

StepView::StepView(Design& design)
    : DataView(design),
      step_(make_number("step", 0, INT32_MAX, "Counted from 0, over all epochs")),
      rank_(make_number("rank", 0, kMostRanks - 1, "Counted from 0")),
      ranks_(make_number("ranks", 1, kMostRanks, "How many ranks the job has")),
      seed_(new QLineEdit),
      browser_(new SampleBrowser(design)) {
  seed_->setObjectName("job seed");
  seed_->setAccessibleName("Seed");
  seed_->setPlaceholderText("the file's");
  seed_->setMaximumWidth(110);
  make_row(controls_, {QMargins()},
           {make_label("Step"), step_, make_label("Rank"), rank_, make_label("of"), ranks_,
            make_label("Seed"), seed_, spacer(1)});
  make_column(this, {QMargins()}, {browser_});
  setFocusProxy(step_);
  connect(rank_, &QSpinBox::valueChanged, this,
          [this](int rank) { ranks_->setValue(std::max(ranks_->value(), rank + 1)); });
  connect(ranks_, &QSpinBox::valueChanged, this,
          [this](int ranks) { rank_->setValue(std::min(rank_->value(), ranks - 1)); });
  for (const QSpinBox* box : {step_, rank_, ranks_})
    connect(box, &QSpinBox::valueChanged, this, &StepView::refresh);
  connect(seed_, &QLineEdit::returnPressed, this, &StepView::refresh);
}

void StepView::refresh() {
  task_.abandon();
  browser_->show_rows({});
  if (node_.empty()) return browser_->say("Add a source to see its data here.");
  bool is_number = true;
  const std::optional<uint64_t> seed =
      seed_->text().isEmpty() ? std::nullopt : std::optional<uint64_t>(seed_->text().toLongLong(&is_number));
  if (!is_number) return browser_->say("The seed is a whole number.", "error");
  browser_->say("Making that step again…");
  Viewpoint view(design_, node_);
  view.options.given_rank = Rank{rank_->value(), ranks_->value()};
  task_.start([this, view, seed, step = step_->value()](const std::stop_token& stop,
                                                        const BackgroundTask::Reply& reply) {
    std::shared_ptr<const Batch> batch;
    const Failure failure = failure_of([&] { batch = batch_at(view, step, seed, stop); });
    reply([this, batch, failure, seed, step, rank = *view.options.given_rank] {
      browser_->say({});
      if (!batch) return emit failed(failure);
      browser_->set_moment(rank, batch->epoch, seed);
      browser_->show_rows(rows_of(batch));
      browser_->say(
          qstring(fmt::format("Step {} of rank {} has {}, in epoch {}.", format_count(step), rank.index,
                              count_of(std::ssize(batch->rows), "sample"), batch->epoch + 1)));
    });
  });
}

}  // namespace headrace::ui
