#pragma once

#include <QImage>
#include <QStringList>
#include <stop_token>
#include <vector>

#include "pipeline/descriptor.h"
#include "pipeline/document.h"

namespace headrace::ui {

inline constexpr int kThumbnailPixels = 104;

// An element made fit to show. A batch of pictures becomes one sample for each.
struct Sample {
  QImage picture;  // of the first field that looks like one; may be null
  QStringList fields;
};

struct Samples {
  std::vector<Sample> items;
  QString problem;  // why there are no more
};

// Runs the pipeline as far as that node, for its first few elements. Nothing downstream need be in order.
Samples take_samples(Document document, const Catalogue& catalogue, const std::string& id, bool network,
                     const std::stop_token& stop);

}  // namespace headrace::ui
