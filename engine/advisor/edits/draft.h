#pragma once

#include <functional>

#include "model/cost_graph.h"
#include "pipeline/document/document.h"

namespace headrace::advisor {

using namespace model;

// A graph with edits. Each is made to the graph at once, and to a document only if it is wanted.
class Draft {
 public:
  // Notes which stages cannot be moved. The document and the catalogue must outlive every copy.
  Draft(CostGraph graph, const Document& document, const Catalogue& catalogue);

  const CostGraph& graph() const { return graph_; }
  const Catalogue& catalogue() const { return *catalogue_; }
  const Stage& operator[](int place) const { return graph_.stages[place]; }
  // The original, with all the edits so far.
  Document document() const;

  // Whether a node put after this one would be read in its place.
  bool can_follow(int place) const;

  // Adds a stage and returns its place. A number is appended to `stage.id` if that is taken.
  int add(Stage stage, std::string type, Settings settings);
  // Adds a stage after `place`, whose readers then read the new stage.
  int insert_after(int place, Stage stage, std::string type, Settings settings = {});
  // The same, but `place` becomes the branch of a new interleave over `items`.
  int interleave(int place, int items, Stage stage, Settings settings);
  // Adds a stage that only `place` reads.
  int insert_before(int place, Stage stage, std::string type, Settings settings);
  void move_after(int place, int other);
  void move_before(int place, int other);
  // Changes parameters in the document. The caller must update the returned stage to match.
  Stage& change(int place, Settings settings);

 private:
  using Edit = std::function<void(Document&)>;

  void redirect(int from, int to);
  void set_input(int place, int input);
  void detach(int place);

  CostGraph graph_;
  const Document* original_;
  const Catalogue* catalogue_;
  std::vector<Edit> edits_;
  std::set<int> unfollowable_;
};

}  // namespace headrace::advisor
