#pragma once

#include "tests/engine/cuda/doubles/cuda_double.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

namespace headrace::testing {

// A suite that runs on the stand-in for CUDA. Each of its tests fails if the stand-in has a complaint left at
// its end, or if anything that the driver gave out was not given back.
class OnDouble : public QObject {
  Q_OBJECT

 protected:
  // Starts a new record, and keeps the complaints so far.
  void reset(const cuda_double::Settings& settings = {});
  // For a test that provokes some.
  std::string take_violations();

  // Runs it with every DEVICE in its text replaced by `device`.
  static Trial run_on(std::string_view device, std::string nodes, const TrialOptions& options = {});
  // Whether it gives the same elements, error and skips with cpu as with cuda.
  static void verify_same(const std::string& nodes, const TrialOptions& options = {});

 private slots:
  void init();
  void cleanup();

 private:
  Scratch cache_;
  std::vector<std::string> violations_;
};

// `count` plain JPEG files of various sizes, in two classes.
void write_photos(const Scratch& folder, int count);

// The usual training recipe over those, in a map called `augment`, with these further parameters.
std::string augmented_photos(const Scratch& folder, std::string_view parameters = {}, int repeats = 1);

}  // namespace headrace::testing
