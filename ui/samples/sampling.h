#pragma once

#include <QStringList>
#include <functional>
#include <stop_token>

#include "core/data/chunk.h"
#include "pipeline/check.h"

// Runs a pipeline as far as one node, for a look at its elements. Nothing after that node need be in order,
// no cache on disk is read or written, and no GPU is used.
namespace headrace::ui {

class Design;

// A copy of all that another thread needs.
struct Viewpoint {
  Viewpoint(const Design& design, std::string node);

  Document document;
  const Catalogue* catalogue;
  CheckOptions options;
  std::string node;
  int64_t epoch = 0;
  int64_t first = 0;  // the element to start from
};

struct Element {
  SignaturePtr signature;
  std::vector<Tensor> fields;
  std::string origin;  // its file or record
};

Element element_of(const Chunk& chunk, int64_t row);
// One sample of a batch that has `size` of them.
Element row_of(Element batch, int64_t row, int64_t size);

// Why something stopped short.
struct Failure {
  enum class Consent { None, Network, Python };

  QString text;                     // empty if nothing did
  Consent awaited = Consent::None;  // all that is missing
  Problem problem;
};

Failure failure_from(const Problem& problem);
// Of what `work` throws.
Failure failure_of(const std::function<void()>& work);

struct Sampling {
  std::vector<Element> elements;
  bool ended = false;  // the node has no more
  QStringList notes;   // how this differs from a run, and what was skipped
  Failure failure;
};

// The node that a run would deliver; with several to choose from, the last. Empty if there are no nodes.
std::string output_of(const Document& document, const Catalogue& catalogue);

// Checks the node and those before it. Throws Error for their first problem, and Cancelled.
CheckedPipeline check_up_to(const Viewpoint& view, const std::stop_token& stop);

struct SampleRequest {
  int64_t most = 1;
  std::function<void(const NodeSetup& output)> checked;  // called before the first element
  std::function<bool(const Element&)> wants_more;        // called with each
};

// It gives up on a pipeline that is too slow, and shrinks a shuffle that would take long to fill.
// Throws as check_up_to() does.
Sampling take_elements(Viewpoint view, const SampleRequest& request, const std::stop_token& stop);

// What goes into `node` at the view's position. Throws Error if nothing does, and Cancelled.
Element input_element(Viewpoint view, const NodeSetup& node, const std::stop_token& stop);

}  // namespace headrace::ui
