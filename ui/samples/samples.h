#pragma once

#include "ui/samples/figure.h"
#include "ui/samples/histogram.h"
#include "ui/samples/sampling.h"
#include "ui/samples/token_text.h"

namespace headrace::ui {

// An element prepared for display. A batch becomes one sample for each of its rows.
struct Sample {
  struct Cell {
    QString field;
    QString type;
    QString brief;  // one line
    QString whole;  // a page at most
    bool is_text = false;
  };

  QString place;  // "3", or "1.4" for the fourth row of the first batch
  QString origin;
  QString caption;  // its class, or else what best tells it from the others
  std::vector<Cell> cells;
  std::vector<Figure> figures;
  TokenRow tokens;
  QString failure;  // why it has no cells
};

enum class View { Pictures, Table, Text, Histogram };

struct Samples {
  std::vector<Sample> items;
  std::vector<Histogram> histograms;
  View best = View::Table;
  int64_t elements = 0;  // that the items come from
  bool batched = false;
  bool ended = false;
  QStringList notes;
  QString rows_note;  // where the items are only some rows of those elements
  Failure failure;
};

using SamplesPtr = std::shared_ptr<const Samples>;

// A sample for each element; of a batch, for its first row. Pictures are at most `longest_side` pixels each
// way, and with 0 there are none.
std::vector<Sample> samples_from(std::span<const Element> elements, const FieldHints& hints,
                                 int longest_side);
// "Padding is 12% of these 4,096 positions." It is empty if nothing is padded.
QString padding_note(std::span<const Sample> samples);

// Never throws: a failure is in the result.
Samples take_samples(const Viewpoint& view, const std::stop_token& stop);
// A thumbnail of the first element, or a null image if it has no picture. Never throws.
QImage first_picture(const Viewpoint& view, const std::stop_token& stop);

}  // namespace headrace::ui
