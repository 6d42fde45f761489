#include "ui/editing/validation_branch.h"

#include <algorithm>

#include "io/listing.h"
#include "io/location.h"
#include "ui/document/outputs.h"
#include "ui/document/spacing.h"
#include "ui/editing/commands.h"
#include "ui/editing/recipe.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

class Brancher {
 public:
  Brancher(const Design& design, Document& document) : design_(design), document_(document) {}

  QString add(const std::string& end) {
    std::vector<std::string> chain{end};
    while (const Value* input = document_.parameter(chain.front(), "input")) {
      if (!design_.descriptor_of(input->text) || chain.size() > kMaxDrawnNodes) break;
      chain.insert(chain.begin(), input->text);
    }
    if (!design_.descriptor_of(end) || design_.descriptor_of(chain.front())->role() != NodeRole::Source)
      fail("the chain that ends in {} does not start at one source.", end);
    if (named_output(document_).empty()) name_output(document_, end);

    auto rest = std::ranges::find_if(
        chain, [&](const std::string& id) { return document_.parameter(id, "fractions") != nullptr; });
    const QString how =
        rest != chain.end() ? read_other_part(*rest) : read_other_data(*(rest = chain.begin()));
    bool is_endless = false;
    for (++rest; rest != chain.end(); ++rest) {
      const NodeRole role = design_.descriptor_of(*rest)->role();
      is_endless = is_endless || role == NodeRole::Repeat;
      if (role == NodeRole::Shuffle || role == NodeRole::Repeat || role == NodeRole::Consumer ||
          (role == NodeRole::Take && is_endless))
        continue;
      copy(*rest);
      document_.set_parameter(last_, "drop_remainder", {});
      document_.set_parameter(last_, "note", {});
      if (const Value* function = document_.parameter(last_, "fn"))
        document_.set_parameter(last_, "fn", Value::scalar(without_randomness(function->text)));
    }
    lay_out(chain);
    return "The validation chain ends in " + qstring(last_) + ". " + how;
  }

 private:
  void copy(const std::string& id) {
    const std::string copied = document_.unused_id("val_" + id);
    const Value original = *document_.node(id);
    document_.add_node(copied, document_.type_of(id));
    for (const Value::Entry& entry : original.entries)
      document_.set_parameter(copied, entry.key, entry.value);
    if (!last_.empty()) document_.set_parameter(copied, "input", Value::scalar(last_));
    added_.push_back(last_ = copied);
  }

  QString read_other_part(const std::string& split) {
    std::vector<std::string> parts = document_.parameter(split, "fractions")->keys();
    if (const Value* own = document_.parameter(split, "part")) std::erase(parts, own->text);
    if (parts.empty()) fail("{} has only one part.", split);
    const auto named =
        std::ranges::find_if(parts, [](const std::string& part) { return part.starts_with("val"); });
    const std::string part = named != parts.end() ? *named : parts.front();
    copy(split);
    document_.set_parameter(last_, "part", Value::scalar(part));
    return "It reads the part " + qstring(part) + ".";
  }

  QString read_other_data(const std::string& source) {
    const ParameterSpec* spec = data_parameter(*design_.descriptor_of(source));
    const Value* path = spec ? document_.parameter(source, spec->name) : nullptr;
    if (const std::string other = path ? validation_path(path->text) : ""; !other.empty()) {
      copy(source);
      // Annotations and their images each have a path.
      for (const ParameterSpec& each : design_.descriptor_of(source)->parameters) {
        const Value* own = is_path(each.type) ? document_.parameter(source, each.name) : nullptr;
        if (const std::string its = own ? validation_path(own->text) : ""; !its.empty())
          document_.set_parameter(last_, each.name, Value::scalar(its));
      }
      return "It reads " + qstring(other) + ".";
    }
    const std::string split = insert_after(design_, document_, source, "part", "split");
    document_.set_parameter(split, "fractions", parse_yaml("{train: 0.9, validation: 0.1}"));
    document_.set_parameter(split, "part", Value::scalar("train"));
    place_new_stages(design_, document_);
    read_other_part(split);
    return "A new split keeps a tenth of the data for it.";
  }

  // The same path with another word for its last "train", if there is such data.
  std::string validation_path(const std::string& written) const {
    const size_t word = written.rfind("train");
    if (word == std::string::npos || is_remote(written)) return {};
    const size_t length = written.substr(word).starts_with("training") ? 8 : 5;
    for (const char* name : {"val", "valid", "validation", "dev", "test"}) {
      std::string path = std::string(written).replace(word, length, name);
      std::string resolved = path;
      if (const Value* variables = document_.root().find("variables")) {
        for (const Value::Entry& variable : variables->entries)
          resolved = qstring(resolved)
                         .replace(qstring("${" + variable.key + "}"), qstring(variable.value.text))
                         .toStdString();
      }
      std::error_code ignored;
      try {
        if (!is_remote(resolved) &&
            (std::filesystem::exists(resolve_path(document_.directory(), resolved), ignored) ||
             !expand_pattern(resolved, document_.directory()).empty()))
          return path;
      } catch (const Error&) {
        continue;
      }
    }
    return {};
  }

  void lay_out(const std::vector<std::string>& chain) {
    if (stay_arranged(design_, document_)) return;
    QPointF place = design_.position_of(chain.front());
    for (const std::string& id : document_.node_ids()) {
      if (design_.document().node(id))
        place.setY(std::max(place.y(), design_.position_of(id).y() + 1.5 * kRowPitch));
    }
    for (const std::string& id : added_)
      put(document_, id, std::exchange(place, place + QPointF(kColumnPitch, 0)));
  }

  const Design& design_;
  Document& document_;
  std::string last_;
  std::vector<std::string> added_;
};

}  // namespace

QString add_validation_branch(Design& design, const std::string& end) {
  design.finish_typing();
  Document edited = design.document();
  QString sentence = Brancher(design, edited).add(end);
  design.edit("add validation", [&](Document& document) { document = edited; });
  return sentence;
}

}  // namespace headrace::ui
