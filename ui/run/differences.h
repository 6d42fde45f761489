#pragma once

#include <QColor>
#include <QString>
#include <vector>

#include "profile/report.h"

namespace headrace::ui {

// One figure of two runs. A value is empty where its run lacks it.
struct Difference {
  enum class Verdict { Neither, Better, Worse };

  QString figure;
  QString before;
  QString after;
  QString change;  // in words: "2.1× faster", "12 MiB more", "same"
  Verdict verdict = Verdict::Neither;
};

struct NodeDifferences {
  NodeInfo node;
  std::vector<Difference> figures;
};

struct Comparison {
  QString headline;
  QString details;
  std::vector<Difference> figures;
  std::vector<NodeDifferences> nodes;  // the later run's, and then those that only the baseline has
};

// How much two runs' speeds may differ by chance.
struct Noise {
  bool is_same_file = false;
  double share = 0;  // of the larger
};

// What to allow before any run has been repeated. Short runs differ more.
double least_noise(const Report& one, const Report& other);

Difference rate_difference(const Report& baseline, const Report& run, const Noise& noise);
Comparison compare_runs(const Report& baseline, const Report& run, const Noise& noise = {});
QColor colour_of(Difference::Verdict verdict);

}  // namespace headrace::ui
