#pragma once

#include <functional>

#include "advisor/sketch.h"
#include "pipeline/document.h"

namespace headrace::advisor {

using Settings = std::vector<std::pair<std::string, Value>>;

// A sketch with edits. Each is made to the sketch at once, and to a document only if it is wanted.
class Draft {
 public:
  // Notes which stages cannot be moved. The document and the catalogue must outlive every copy.
  Draft(Sketch sketch, const Document& document, const Catalogue& catalogue);

  const Sketch& sketch() const { return sketch_; }
  const Stage& operator[](int place) const { return sketch_.stages[place]; }
  // The original, with all the edits so far.
  Document document() const;

  // Whether a node put after this one would be read in its place.
  bool can_follow(int place) const;

  // Returns its place. `stage.id` is only a stem.
  int add(Stage stage, std::string type, Settings settings);
  // The readers of `place` read the new stage instead.
  int insert_after(int place, Stage stage, std::string type, Settings settings = {});
  // The same, but `place` becomes the branch of a new interleave over `items`.
  int interleave(int place, int items, Stage stage, Settings settings);
  // `place` alone reads the new stage.
  int insert_before(int place, Stage stage, std::string type, Settings settings);
  void move_after(int place, int other);
  void move_before(int place, int other);
  // The caller brings the returned stage into line with the settings.
  Stage& change(int place, Settings settings);

 private:
  using Edit = std::function<void(Document&)>;

  void redirect(int from, int to);
  void set_input(int place, int input);
  void detach(int place);

  Sketch sketch_;
  const Document* original_;
  const Catalogue* catalogue_;
  std::vector<Edit> edits_;
  std::set<int> unfollowable_;
};

}  // namespace headrace::advisor
