#include "ui/data/sample_model.h"

#include <algorithm>

#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int64_t kPage = 24;
constexpr int64_t kSparePages = 3;
constexpr int kSettlingMs = 30;

}  // namespace

SampleModel::SampleModel() {
  settling_.setSingleShot(true);
  settling_.setInterval(kSettlingMs);
  connect(&settling_, &QTimer::timeout, this, &SampleModel::make_next_page);
}

void SampleModel::set_rows(SampleRows rows) {
  beginResetModel();
  task_.abandon();
  rows_ = std::move(rows);
  pages_.clear();
  coming_.reset();
  first_page_ = last_page_ = 0;
  has_had_a_page_ = false;
  endResetModel();
  make_next_page();
}

void SampleModel::set_count(int64_t count) {
  if (count <= rows_.count) return;
  const int before = rowCount();
  const auto after =
      static_cast<int>(grid_columns_ > 0 ? (count + grid_columns_ - 1) / grid_columns_ : count);
  if (after > before) beginInsertRows({}, before, after - 1);
  rows_.count = count;
  if (after > before) endInsertRows();
  make_next_page();
}

void SampleModel::set_grid_columns(int columns) {
  if (columns == grid_columns_) return;
  beginResetModel();
  grid_columns_ = columns;
  endResetModel();
}

void SampleModel::want(int64_t first, int64_t last) {
  first_page_ = first / kPage;
  last_page_ = last / kPage;
  const auto is_far = [this](int64_t page) {
    return page < first_page_ - kSparePages || page > last_page_ + kSparePages;
  };
  std::erase_if(pages_, [&](const auto& page) { return is_far(page.first); });
  if (coming_ && is_far(*coming_)) {
    task_.abandon();
    coming_.reset();
    settling_.start();
  } else if (settling_.isActive()) {
    settling_.start();
  }
  make_next_page();
}

void SampleModel::make_next_page() {
  for (int64_t page = first_page_; !coming_ && !settling_.isActive() && page <= last_page_ + 1; ++page) {
    const int64_t count = std::min(kPage, rows_.count - page * kPage);
    if (count <= 0 || (pages_.contains(page) && std::ssize(pages_[page]) == count)) continue;
    coming_ = page;
    task_.start([this, page, count, make = rows_.make](const std::stop_token& stop,
                                                       const BackgroundTask::Reply& reply) {
      std::vector<Sample> samples;
      const Failure failure = failure_of([&] { samples = make(page * kPage, count, kLongestSide, stop); });
      samples.resize(count, {.failure = failure.text});
      reply([this, page, samples] { adopt(page, samples); });
    });
  }
}

void SampleModel::adopt(int64_t page, std::vector<Sample> samples) {
  coming_.reset();
  const bool is_first = !std::exchange(has_had_a_page_, true);
  QStringList fields = is_first ? QStringList() : fields_;
  for (const Sample& sample : samples) {
    for (const Sample::Cell& cell : sample.cells) fields << cell.field;
  }
  fields.removeDuplicates();
  const std::vector<Sample>& kept = pages_[page] = std::move(samples);
  if (fields != fields_) {
    if (grid_columns_ == 0) beginResetModel();
    fields_ = fields;
    if (grid_columns_ == 0) endResetModel();
  }
  emit dataChanged(index(index_of(page * kPage).row(), 0),
                   index(index_of(page * kPage + std::ssize(kept) - 1).row(), columnCount() - 1));
  make_next_page();
  emit page_arrived(std::vector(kept), is_first);
}

int64_t SampleModel::number_of(const QModelIndex& index) const {
  return !index.isValid()    ? -1
         : grid_columns_ > 0 ? int64_t{index.row()} * grid_columns_ + index.column()
                             : index.row();
}

QModelIndex SampleModel::index_of(int64_t number) const {
  const int columns = std::max(grid_columns_, 1);
  return number < 0 ? QModelIndex()
                    : index(static_cast<int>(number / columns), static_cast<int>(number % columns));
}

const Sample* SampleModel::sample(int64_t number) const {
  const auto page = pages_.find(number / kPage);
  return number >= 0 && page != pages_.end() && number % kPage < std::ssize(page->second)
             ? &page->second[number % kPage]
             : nullptr;
}

int SampleModel::rowCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(grid_columns_ > 0 ? (rows_.count + grid_columns_ - 1) / grid_columns_
                                            : rows_.count);
}

// A table has the sample's number first, and its origin last.
int SampleModel::columnCount(const QModelIndex& /*parent*/) const {
  return grid_columns_ > 0 ? grid_columns_ : static_cast<int>(fields_.size()) + 2;
}

QVariant SampleModel::data(const QModelIndex& index, int role) const {
  const Sample* shown = sample(number_of(index));
  if (!shown || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
  const auto as_asked = [role](const QString& text) {
    return role == Qt::DisplayRole ? text : plain_tooltip(text);
  };
  if (grid_columns_ > 0) return as_asked(role == Qt::DisplayRole ? shown->caption : shown->origin);
  if (index.column() == 0) return as_asked(shown->place);
  if (index.column() > fields_.size())
    return as_asked(shown->failure.isEmpty() ? shown->origin : shown->failure);
  const auto cell = std::ranges::find(shown->cells, fields_[index.column() - 1], &Sample::Cell::field);
  if (cell == shown->cells.end()) return {};
  if (role == Qt::ToolTipRole) return as_asked(cell->type + '\n' + cell->whole);
  if (cell->field != shown->tokens.field || shown->tokens.tokens.empty()) return cell->brief;
  QString text;
  for (const ShownToken& token :
       std::span(shown->tokens.tokens).first(std::min<size_t>(60, shown->tokens.tokens.size())))
    text += token.text;
  return text.simplified();
}

QVariant SampleModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation == Qt::Vertical || role != Qt::DisplayRole) return {};
  return section == 0 ? "#" : fields_.value(section - 1, "origin");
}

Qt::ItemFlags SampleModel::flags(const QModelIndex& index) const {
  return number_of(index) < rows_.count ? Qt::ItemIsEnabled | Qt::ItemIsSelectable : Qt::NoItemFlags;
}

}  // namespace headrace::ui
