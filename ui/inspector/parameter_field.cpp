#include "ui/inspector/parameter_field.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QStyle>
#include <QToolButton>

#include "ui/inspector/function_editor.h"
#include "ui/inspector/value_text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kNameWidth = 128;

bool is_path(ParameterType type) { return type == ParameterType::Folder || type == ParameterType::Files; }

QString placeholder_of(const ParameterSpec& spec) {
  if (spec.required()) return "required";
  return qstring(spec.default_value.value_or("").empty() ? spec.when_absent.value_or("")
                                                         : *spec.default_value);
}

// Leaves the cursor where the change ends, as an editor's own undo would.
void replace_text(QPlainTextEdit& editor, const QString& text) {
  const QString old = editor.toPlainText();
  editor.setPlainText(text);
  if (!editor.hasFocus()) return;
  QTextCursor cursor = editor.textCursor();
  cursor.setPosition(text.rend() - std::mismatch(text.rbegin(), text.rend(), old.rbegin(), old.rend()).first);
  editor.setTextCursor(cursor);
}

// Relative when it lies within the pipeline's folder, so that the two can move together.
Value path_value(const QString& chosen, const QDir& base, bool has_file) {
  const QString relative = base.relativeFilePath(chosen);
  return Value::scalar((has_file && !relative.startsWith("..") ? relative : chosen).toStdString());
}

}  // namespace

ParameterField::ParameterField(ParameterSpec spec, const Document& document)
    : spec_(std::move(spec)), document_(document), problem_(make_paragraph({}, "error")) {
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(3);
  QLabel* name = make_label(qstring(spec_.name));
  const bool is_block =
      spec_.type == ParameterType::Function || spec_.type == ParameterType::Table || spec_.name == "note";
  if (is_block) {
    layout->addWidget(name);
    layout->addWidget(make_block());
  } else {
    auto* row = new QHBoxLayout;
    name->setMinimumWidth(is_path(spec_.type) ? 0 : kNameWidth);
    row->setSpacing(8);
    row->addWidget(name);
    row->addWidget(make_line(), 1);
    layout->addLayout(row);
  }
  layout->addWidget(problem_);
  layout->addWidget(make_paragraph(qstring(spec_.help), "help"));
  problem_->hide();

  QWidget* editor = is_block ? static_cast<QWidget*>(block_) : line_;
  editor->setObjectName(qstring(spec_.name));
  editor->setAccessibleName(qstring(spec_.name));
  editor->setAccessibleDescription(qstring(spec_.help));
  setFocusProxy(editor);
  show_text({});
}

QWidget* ParameterField::make_block() {
  if (spec_.type == ParameterType::Text) {
    block_ = new QPlainTextEdit;
    block_->setFixedHeight(fontMetrics().lineSpacing() * 4 + 14);
    block_->setTabChangesFocus(true);
  } else {
    block_ = new FunctionEditor;
  }
  connect(block_, &QPlainTextEdit::textChanged, this, [this] {
    const Value typed = value_of(block_->toPlainText(), spec_.type);
    if (showing_ || typed == value_) return;  // highlighting counts as a change too
    value_ = typed;
    emit edited(typed, true);
  });
  return block_;
}

QWidget* ParameterField::make_line() {
  auto* box = new QWidget;
  auto* row = new QHBoxLayout(box);
  row->setContentsMargins(0, 0, 0, 0);
  row->setSpacing(2);

  line_ = new QLineEdit;
  line_->setPlaceholderText(placeholder_of(spec_));
  row->addWidget(line_, 1);
  connect(line_, &QLineEdit::textEdited, this, [this](const QString& text) {
    value_ = value_of(text, spec_.type);
    emit edited(Value(value_), true);
  });

  if (spec_.type == ParameterType::Boolean) {
    check_ = new QCheckBox;
    check_->setObjectName(qstring(spec_.name));
    check_->setAccessibleName(qstring(spec_.name));
    row->addWidget(check_, 1);
    connect(check_, &QCheckBox::clicked, this, [this](bool checked) {
      const std::string word = checked ? "true" : "false";
      pick(word == spec_.default_value ? Value() : Value::scalar(word));
    });
  }
  if (is_path(spec_.type)) {
    auto* browse = new QToolButton;
    browse->setText("Browse…");
    row->addWidget(browse);
    connect(browse, &QToolButton::clicked, this, &ParameterField::browse);
  }
  auto* more = new QToolButton;
  auto* menu = new QMenu(more);
  more->setText("▾");
  more->setAccessibleName("Choices for " + qstring(spec_.name));
  more->setFocusPolicy(Qt::NoFocus);
  more->setPopupMode(QToolButton::InstantPopup);
  more->setMenu(menu);
  row->addWidget(more);
  connect(menu, &QMenu::aboutToShow, this, [this, menu] { fill_menu(*menu); });
  return box;
}

void ParameterField::fill_menu(QMenu& menu) {
  const auto offer = [&](QString text, const Value& value) {
    menu.addAction(text.replace("&", "&&"), this, [this, value] { pick(value); });
  };
  menu.clear();
  for (const std::string& word : spec_.words) offer(qstring(word), Value::scalar(word));
  menu.addSeparator();
  if (const Value* variables = document_.root().find("variables")) {
    for (const std::string& name : variables->keys())
      offer(qstring("${" + name + "}"), Value::scalar("${" + name + "}"));
  }
  menu.addSeparator();
  offer(spec_.required() ? "Clear" : "Default (" + placeholder_of(spec_) + ")", {});
}

void ParameterField::browse() {
  const QDir base(qstring(document_.directory().string()));
  const QString start = base.absoluteFilePath(line_->text());
  const QStringList chosen =
      spec_.type == ParameterType::Folder
          ? QStringList{QFileDialog::getExistingDirectory(this, "Choose a folder", start)}
          : QFileDialog::getOpenFileNames(this, "Choose files", start);
  if (chosen.empty() || chosen.first().isEmpty()) return;
  std::vector<Value> paths;
  for (const QString& path : chosen) paths.push_back(path_value(path, base, !document_.path().empty()));
  pick(paths.size() == 1 ? paths.front() : Value::list(paths));
}

void ParameterField::pick(const Value& value) {
  show_value(&value);
  emit edited(value, false);
}

void ParameterField::show_value(const Value* value) {
  const Value wanted = value ? *value : Value();
  if (wanted == value_) return;  // most often an echo of what is being typed
  value_ = wanted;
  show_text(text_of(value, spec_.type));
}

void ParameterField::show_text(const QString& text) {
  showing_ = true;
  if (block_) replace_text(*block_, text);
  showing_ = false;
  if (!line_) return;
  line_->setMaxLength(std::max<int>(line_->maxLength(), text.size() * 2));
  line_->setText(text);
  if (!check_) return;
  const QString word = text.isEmpty() ? placeholder_of(spec_) : text;
  const bool plain = word == "true" || word == "false";
  check_->setChecked(word == "true");
  check_->setVisible(plain);
  line_->setVisible(!plain);
}

void ParameterField::show_problem(const Problem* problem) {
  problem_->setText(problem ? message_of(*problem) : QString());
  problem_->setVisible(problem != nullptr);
  const bool wrong = problem && problem->kind != ProblemKind::Warning;
  problem_->setProperty("role", wrong ? "error" : "warning");
  style()->polish(problem_);
  if (line_) {
    line_->setProperty("wrong", wrong);
    style()->polish(line_);
  }
  if (auto* editor = qobject_cast<FunctionEditor*>(block_)) {
    const TextPosition place = problem ? problem->in_parameter : TextPosition();
    editor->mark_error(place.line, place.column);
  }
}

}  // namespace headrace::ui
