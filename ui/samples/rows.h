#pragma once

#include "inspect/field_hints.h"
#include "ui/samples/figure_making.h"
#include "ui/samples/sampling.h"
#include "ui/samples/stacks.h"

// Takes batches apart, and guesses from each field's name, shape and source how it is best shown.
namespace headrace::ui {

inline constexpr int64_t kMaxRows = 200;
inline constexpr int64_t kMaxFigures = 64;  // a batch is shown whole, up to this

bool mentions(const std::string& field, std::initializer_list<std::string_view> words);
bool is_label(const std::string& field);

enum class Role { Plain, File, Picture, Clip, Mask, Instances, Boxes, Keypoints, Waveform, Spectrogram };

// One element, or one row of a batch.
struct Row {
  struct Field {
    std::string name;
    Tensor tensor;
    Role role;
    const FieldHint* hint;

    bool is_numbers() const { return role == Role::Plain || role == Role::Boxes || role == Role::Keypoints; }
    bool is_mask() const { return role == Role::Mask || role == Role::Instances; }
    Pixels pixels() const {
      return *Pixels::of(role == Role::Clip        ? contact_sheet(tensor)
                         : role == Role::Instances ? instance_map(tensor)
                                                   : tensor);
    }
  };

  QString place;
  std::string origin;
  std::vector<Field> fields;

  bool has_figure() const {
    return std::ranges::any_of(fields, [](const Field& field) { return !field.is_numbers(); });
  }
};

// Turns elements into rows as they arrive, until there are enough.
class RowCollector {
 public:
  // Returns whether it has room for more.
  bool add(const Element& element, int64_t number);

  FieldHints hints;
  std::vector<Row> rows;
  bool batched = false;
  bool cut_short = false;  // a batch has more rows than are kept
  int64_t most_rows = kMaxRows;

 private:
  bool has_room(int64_t for_figures) const;
  void add_rows(const Element& element, const std::vector<Tensor>& fields, const QString& place, int axes);

  int64_t bytes_ = 0;
};

}  // namespace headrace::ui
