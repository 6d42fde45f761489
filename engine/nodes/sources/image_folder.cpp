#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "io/access_observer.h"
#include "io/listing.h"
#include "nodes/common/common.h"
#include "nodes/common/file_list.h"
#include "nodes/detection/data_sets.h"
#include "nodes/detection/source_guesses.h"
#include "pipeline/document/unicode.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

const SignaturePtr& image_folder_signature() {
  static const SignaturePtr fields = make_signature(
      {{"image", {DType::Bytes, {}}}, {"label", {DType::Int64, {}}}, {"path", {DType::Bytes, {}}}});
  return fields;
}

bool has_extension(const std::string& name, std::string_view extensions) {
  const size_t dot = name.rfind('.');
  return dot != std::string::npos && !name.starts_with('.') &&
         has_word(extensions, lower_ascii(name.substr(dot + 1)));
}

bool is_image(const std::string& name) { return has_extension(name, kPhotoExtensions); }

bool is_unreadable_image(const std::string& name) { return has_extension(name, "heic heif avif jxl jp2"); }

class ImageListing {
 public:
  explicit ImageListing(const Parameters& parameters)
      : files(parameters.directory()), root_(parameters.folder("path")) {
    FolderContents top = list_folder(root_.path);
    std::erase_if(top.folders,
                  [](const std::string& name) { return name.starts_with('.') || name == "__MACOSX"; });
    const bool chosen = parameters.has("classes");
    class_names = chosen ? parameters.texts("classes") : top.folders;
    if (chosen) spell_as_folders(top.folders);
    add_classes(class_names, top.folders);
    if (!chosen && files.size() > 0) refuse_folders_that_are_no_classes();
    if (files.size() == 0 && !chosen) {  // a flat folder
      class_ends_.clear();
      class_names.clear();
      add_class("", top.files);
    } else if (const auto loose = std::count_if(top.files.begin(), top.files.end(), is_image); loose > 0) {
      warnings.push_back(fmt::format("left out {} directly in {}, as each sub-folder there is a class.",
                                     count_of(loose, "image"), root_.path));
    }
    if (unreadable_ > 0) {
      warnings.push_back(
          fmt::format("left out {}, such as {}: only JPEG, PNG, WebP, BMP, TIFF, GIF and PNM can be decoded.",
                      count_of(unreadable_, "image"), an_unreadable_));
    }
    if (files.size() == 0) {
      fail("there are no JPEG, PNG, WebP, BMP, TIFF, GIF or PNM images in {}{}.", root_.path,
           chosen ? " under the folders that classes names" : "");
    }
    // Files are read by the node that first uses them, so this node can skip only those that it finds
    // unreadable now.
    const bool looks_ahead = parameters.text("on_error") == "skip" && !is_remote(root_.path);
    for (int64_t file = 0; looks_ahead && file < files.size(); ++file) {
      throw_if_cancelled();
      if (access(files.name(file).c_str(), R_OK) == 0) continue;
      inaccessible.insert(file);
      if (AccessObserver* observer = current_work().files) observer->saw_file(files.name(file), {.size = -1});
    }
  }

  int64_t classes() const { return std::ssize(class_ends_); }
  int64_t label(int64_t file) const {
    return std::upper_bound(class_ends_.begin(), class_ends_.end(), file) - class_ends_.begin();
  }

  FileList files;
  std::vector<std::string> class_names;
  std::set<int64_t> inaccessible;
  std::vector<std::string> warnings;

 private:
  void spell_as_folders(const std::vector<std::string>& folders) {
    std::map<std::string, const std::string*> by_composed;
    for (const std::string& folder : folders) by_composed[composed(folder)] = &folder;
    for (std::string& name : class_names) {
      const auto folder = by_composed.find(composed(name));
      if (folder != by_composed.end() && !std::ranges::binary_search(folders, name)) name = *folder->second;
    }
  }

  // A path one level too high gives labels that look sound and mean nothing.
  void refuse_folders_that_are_no_classes() const {
    const std::string first = resolve_path(root_.path, class_names.front());
    if (std::ranges::all_of(class_names, [](const std::string& name) {
          return data_sets::names_a_split(lower_ascii(name));
        })) {
      fail(
          "the folders in {} ({}) are parts of the data, not classes. Name one, such as {}; or if they are "
          "classes, list them in classes.",
          root_.path, join(class_names, ", "), first);
    }
    if (class_names.size() > 1) return;
    std::set<std::string> inner;
    const size_t start = resolve_path(resolve_path(root_.name, class_names.front()), "").size();
    for (int64_t file = 0; file < files.size(); ++file) {
      const BytesView path = files.field(file);
      const std::string name(path.view().substr(start));
      if (name.find('/') == std::string::npos) return;
      inner.insert(name.substr(0, name.find('/')));
    }
    if (inner.size() < 2) return;
    fail(
        "{} holds only the folder {}, so every image would have the same label. Name {} as the path; or if "
        "it is the one class, list it in classes.",
        root_.path, class_names.front(), first);
  }

  void add_classes(const std::vector<std::string>& names, const std::vector<std::string>& folders) {
    std::set<std::string> seen;
    std::vector<size_t> labels;
    std::vector<std::string> paths;
    for (const std::string& name : names) {
      if (!seen.insert(name).second) fail("classes names {} twice.", name);
      if (std::binary_search(folders.begin(), folders.end(), name)) {
        labels.push_back(seen.size() - 1);
        paths.push_back(resolve_path(root_.path, name));
      } else {
        warnings.push_back(fmt::format("the class {} has no folder in {}. {}", name, root_.path,
                                       suggest_name(name, folders)));
      }
    }
    list_files_under_each(paths, [&](size_t index, const std::vector<std::string>& found) {
      class_ends_.resize(labels[index], files.size());
      add_class(names[labels[index]], found);
    });
    class_ends_.resize(names.size(), files.size());
  }

  void add_class(const std::string& folder, const std::vector<std::string>& names) {
    const fs::path place = resolve_path(root_.name, folder);
    const std::string prefix = place / "";
    const bool remote = is_remote(prefix);
    for (const std::string& name : names) {
      if (is_image(name)) files.add(remote ? resolve_path(place, name) : prefix + name);
      if (is_unreadable_image(name) && unreadable_++ == 0) an_unreadable_ = name;
    }
    class_ends_.push_back(files.size());
  }

  NamedFile root_;
  std::vector<int64_t> class_ends_;
  int64_t unreadable_ = 0;
  std::string an_unreadable_;
};

std::shared_ptr<ImageListing> listing_of(const NodeSetup& node, const Parameters& resolved) {
  return node.prepared<ImageListing>(resolved, [](const Parameters& parameters) {
    return about_parameter("path", ProblemKind::Data,
                           [&] { return std::make_shared<ImageListing>(parameters); });
  });
}

class ImageFolderStream : public IndexedSource {
 public:
  ImageFolderStream(const std::shared_ptr<ImageListing>& listing, bool reads_images)
      : IndexedSource(listing->files.size()),
        listing_(listing),
        records_(listing, &listing->files),
        reads_images_(reads_images) {}

  Chunk next(int64_t most) override {
    if (listing_->inaccessible.empty()) return IndexedSource::next(most);
    Chunk chunk = IndexedSource::next(1);
    if (chunk.empty() || !listing_->inaccessible.contains(chunk.origins.record(0))) return chunk;
    return chunk.failure_of(0, {.message = "the file is gone, or may not be read."});
  }

  std::optional<RandomAccess> random_access() override {
    return listing_->inaccessible.empty() ? IndexedSource::random_access() : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    Chunk chunk{image_folder_signature(), std::ssize(positions)};
    for (const Field& field : *image_folder_signature())
      chunk.columns.emplace_back(Tensor::empty(field.type.dtype, {chunk.size}));
    BytesView* image = chunk.columns[0].dense().values<BytesView>().data();
    int64_t* label = chunk.columns[1].dense().values<int64_t>().data();
    BytesView* path = chunk.columns[2].dense().values<BytesView>().data();
    for (const int64_t position : positions) {
      if (reads_images_) *image++ = listing_->files.contents(position);
      *label++ = listing_->label(position);
      *path++ = listing_->files.field(position);
      chunk.origins.append(records_, position);
    }
    for (const Column& column : chunk.columns) column.dense().keep_contents();
    return chunk;
  }

 private:
  std::shared_ptr<ImageListing> listing_;
  RecordNamesPtr records_;
  bool reads_images_;
};

void describe_image_folder(const NodeSetup& node, NodeFacts& facts) {
  facts.signature = image_folder_signature();
  facts.access = Access::Unknown;
  if (node.parameters.need_item()) return;
  const auto listing = listing_of(node, node.parameters);
  node.state->get_shared<FileList>([&] { return std::shared_ptr<FileList>(listing, &listing->files); });
  const NamedFile root = node.parameters.folder("path");
  const bool finds_classes =
      !node.parameters.has("classes") && !listing->class_names.empty() && !is_remote(root.path);
  facts.source = {.class_names = listing->class_names,
                  .class_folder = finds_classes ? root.path : "",
                  .path_prefixes = {root.name}};
  facts.access = listing->inaccessible.empty() ? Access::Random : Access::Sequential;
  facts.count = listing->files.size();
  facts.summary = count_of(*facts.count, "image") + " · " + count_of(listing->classes(), "class", "classes");
  if (listing->classes() > 1) facts.class_run = *facts.count / listing->classes();
  for (const std::string& warning : listing->warnings)
    facts.warnings.push_back({.message = warning, .parameter = "path", .code = "files-left-out"});
}

StreamPtr open_image_folder(const StreamContext& context) {
  const auto listing = listing_of(context.node(), context.parameters());
  if (context.node().parameters.need_item()) {  // the check could not see these
    for (const std::string& warning : listing->warnings) context.warn(warning);
  }
  return std::make_unique<ImageFolderStream>(listing, !context.unread_fields().contains("image"));
}

}  // namespace

NodeDescriptor image_folder_node() {
  return {.type = "image_folder",
          .title = "Image folder",
          .help =
              "Photos in a sub-folder for each class, as `image` (the file, read at first use), `label` and "
              "`path`.",
          .parameters = {{.name = "path",
                          .type = ParameterType::Folder,
                          .help = "The folder of class folders. A flat folder is one class."},
                         {.name = "classes",
                          .type = ParameterType::TextList,
                          .help = "The sub-folders to read, in the order of their labels.",
                          .when_absent = "all, sorted"}},
          .traits = source_traits(kNoFiles),
          .describe = describe_image_folder,
          .open = open_image_folder};
}

}  // namespace headrace
