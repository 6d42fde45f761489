#include "advisor/edits/function_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "function/syntax/lexer.h"
#include "function/syntax/names.h"
#include "function/syntax/parser.h"

namespace headrace::advisor {
namespace {

using fn::Definition;
using fn::Expression;
using fn::offset_of;
using fn::Statement;
using Names = std::set<std::string>;

constexpr size_t kMostStatements = 64;

Names names_read(const Statement& statement, const Expression* except = nullptr) {
  Names names;
  for (fn::FreeName& use : fn::name_usage({&statement, 1}, except).free) names.insert(std::move(use.name));
  return names;
}

void collect_target(const Expression& target, Names& names) {
  if (target.kind == Expression::Kind::Name) names.insert(target.text);
  if (target.kind == Expression::Kind::Subscript) return collect_target(target.parts[0], names);
  for (const Expression& part : target.parts) collect_target(part, names);
}

void collect_assigned(const Statement& statement, Names& names) {
  using Kind = Statement::Kind;
  if (statement.kind == Kind::Define) names.insert(statement.text);
  if (statement.kind == Kind::Assign || statement.kind == Kind::Update || statement.kind == Kind::For) {
    for (size_t part = 0; part + 1 < statement.parts.size(); ++part)
      collect_target(statement.parts[part], names);
  }
  // A method call such as items.append(x) changes its object.
  if (statement.kind == Kind::Evaluate && statement.parts[0].kind == Expression::Kind::Call &&
      statement.parts[0].parts[0].kind == Expression::Kind::Attribute) {
    collect_target(statement.parts[0].parts[0].parts[0], names);
  }
  for (const auto* block : {&statement.body, &statement.otherwise}) {
    for (const Statement& inner : *block) collect_assigned(inner, names);
  }
}

bool returns(const Statement& statement) {
  return statement.kind == Statement::Kind::Return ||
         std::any_of(statement.body.begin(), statement.body.end(), returns) ||
         std::any_of(statement.otherwise.begin(), statement.otherwise.end(), returns);
}

// The calls of named functions that are made whenever the expression is evaluated, the innermost first.
void collect_calls(const Expression& expression, std::vector<const Expression*>& calls) {
  using Kind = Expression::Kind;
  if (expression.kind == Kind::Comprehension || expression.kind == Kind::Format) return;
  const bool branches = expression.kind == Kind::Conditional || expression.kind == Kind::Logical ||
                        (expression.kind == Kind::Comparison && expression.parts.size() > 2);
  for (size_t part = 0; part < (branches ? 1 : expression.parts.size()); ++part)
    collect_calls(expression.parts[part], calls);
  if (expression.kind == Kind::Call && expression.parts[0].kind == Kind::Name) calls.push_back(&expression);
}

bool overlap(const Names& a, const Names& b) {
  return std::any_of(a.begin(), a.end(), [&](const std::string& name) { return b.contains(name); });
}

// Rewrites a lambda as a def, and makes sure that the text ends with a newline.
std::string as_def(std::string_view source) {
  const Statement last = fn::parse_module(source).back();
  std::string text(source);
  if (last.text == "lambda") {
    const size_t word = offset_of(text, last.parts[0].position);
    const size_t body = offset_of(text, last.parts[0].definition->body[0].position);
    const size_t parameters = text.find_first_not_of(' ', word + std::string_view("lambda").size());
    text = fmt::format("{}def transform({}):\n    return {}", text.substr(0, word),
                       text.substr(parameters, text.rfind(':', body - 1) - parameters), text.substr(body));
  }
  return text.ends_with('\n') ? text : text + '\n';
}

class Splitter {
 public:
  Splitter(std::string source, const Signature& input, const Signature& output)
      : text_(std::move(source)),
        tokens_(fn::tokenize(text_)),
        module_(fn::parse_module(text_)),
        function_(*module_.back().parts[0].definition),
        body_(function_.body),
        input_(input),
        output_(output) {}

  std::vector<Halves> split() {
    if (function_.parameters.empty() || body_.size() > kMostStatements || !find_lines()) return {};
    for (const fn::Parameter& parameter : function_.parameters) from_data_.insert(parameter.name);
    if (!function_.rest.empty()) from_data_.insert(function_.rest);
    for (size_t index = 0; index < body_.size(); ++index) {
      const Statement& statement = body_[index];
      std::vector<const Expression*> calls;
      if (statement.kind == Statement::Kind::Assign || statement.kind == Statement::Kind::Update ||
          statement.kind == Statement::Kind::Return) {
        collect_calls(statement.parts.back(), calls);
      }
      for (const Expression* call : calls) {
        // A cut around the whole right-hand side would repeat the cut after the statement.
        if (call != &statement.parts.back() || statement.kind != Statement::Kind::Assign) cut(index, call);
      }
      if (returns(statement)) break;
      move_before_cut(index);
      if (index + 1 < body_.size()) cut(index + 1, nullptr);
    }
    return std::move(ways_);
  }

 private:
  // Finds where each statement begins, with the comments above it. Returns false if statements share a line.
  bool find_lines() {
    for (const Statement& statement : body_) {
      const size_t word = offset_of(text_, statement.position);
      size_t begin = text_.rfind('\n', word) + 1;
      indent_ = text_.substr(begin, word - begin);
      if (begin < 2 || indent_.find_first_not_of(" \t") != std::string::npos) return false;
      for (size_t above = 0; begin >= 2; begin = above) {
        above = text_.rfind('\n', begin - 2) + 1;
        if (text_[text_.find_first_not_of(" \t", above)] != '#') break;
      }
      begins_.push_back(begin);
    }
    begins_.push_back(text_.size());
    return true;
  }

  std::string lines(size_t from, size_t to) const {
    return text_.substr(begins_[from], begins_[to] - begins_[from]);
  }

  // A constant would change its type on the way through a field, so the second half works it out again.
  void move_before_cut(size_t index) {
    const Names read = names_read(body_[index]);
    Names assigned;
    collect_assigned(body_[index], assigned);
    const bool defines = body_[index].kind == Statement::Kind::Define;
    if (defines || !(overlap(read, from_data_) || overlap(assigned, from_data_))) {
      // A closure reads its variables when it is called, which may be after the cut.
      captured_.insert(read.begin(), read.end());
      if (!assigned.empty()) constants_.emplace_back(lines(index, index + 1), std::move(assigned));
      return;
    }
    std::erase_if(constants_, [&](const auto& constant) { return overlap(constant.second, assigned); });
    from_data_.insert(assigned.begin(), assigned.end());
    changed_.insert(assigned.begin(), assigned.end());
  }

  std::string constants() const {
    std::string text;
    for (const auto& constant : constants_) text += constant.first;
    return text;
  }

  // The call's bytes, from the callee's name to the closing bracket.
  std::pair<size_t, size_t> extent_of(const Expression& call) const {
    auto token = std::find_if(tokens_.begin(), tokens_.end(), [&](const fn::Token& each) {
      return each.position == call.position && each.kind == fn::Token::Kind::Name;
    });
    for (int depth = 0; token != tokens_.end(); ++token) {
      if (token->kind != fn::Token::Kind::Operator) continue;
      depth += token->text == "(" ? 1 : token->text == ")" ? -1 : 0;
      if (depth <= 0) return {offset_of(text_, call.position), token->end};
    }
    return {0, 0};
  }

  bool is_parameter(const std::string& name) const {
    return std::any_of(function_.parameters.begin(), function_.parameters.end(),
                       [&](const fn::Parameter& each) { return each.name == name; });
  }

  std::string unused_name(std::string name) const {
    while (find_field(input_, name) >= 0 ||
           std::any_of(tokens_.begin(), tokens_.end(),
                       [&](const fn::Token& token) { return token.text == name; })) {
      name += '_';
    }
    return name;
  }

  // The first half is the statements before `index`, and `call` if there is one.
  struct Cut {
    size_t index = 0;
    std::string name;
    std::string call;
    std::string before_call;  // in the second half; all of it if there is no call
    std::string after_call;
    Names needed;  // the data-dependent names that the second half reads

    std::string second_body(const std::string& result) const {
      return call.empty() ? before_call : before_call + result + after_call;
    }
  };

  void cut(size_t index, const Expression* call) {
    Cut cut{.index = index, .before_call = lines(index, body_.size())};
    if (call != nullptr) {
      const auto [begin, end] = extent_of(*call);
      if (end == 0) return;
      cut.name = call->parts[0].text;
      cut.call = text_.substr(begin, end - begin);
      cut.before_call = text_.substr(begins_[index], begin - begins_[index]);
      cut.after_call = text_.substr(end);
    } else {
      cut.name = fmt::format("line {}", body_[index - 1].position.line);
    }
    for (const std::string& name : captured_) {
      if (from_data_.contains(name)) cut.needed.insert(name);
    }
    Names overwritten;
    for (size_t later = index; later < body_.size(); ++later) {
      for (const std::string& name : names_read(body_[later], call)) {
        if (from_data_.contains(name) && !overwritten.contains(name)) cut.needed.insert(name);
      }
      if (body_[later].kind == Statement::Kind::Assign) collect_assigned(body_[later], overwritten);
    }
    ++cuts_;
    through_first_field(cut);
    through_new_fields(cut);
  }

  // One value crosses the cut, in place of the first parameter's. Both halves keep the function's heading.
  void through_first_field(const Cut& cut) {
    const std::string& first = function_.parameters.front().name;
    std::vector<std::string> crossing;
    if (!cut.call.empty()) crossing.push_back(cut.call);
    for (const std::string& name : cut.needed) {
      if (name == first || changed_.contains(name)) crossing.push_back(name);
    }
    if (crossing.size() > 1) return;
    const std::string value = crossing.empty() ? first : crossing.front();
    const std::string heading = text_.substr(0, begins_.front());
    const std::string naming =
        cut.call.empty() && value != first ? fmt::format("{}{} = {}\n", indent_, value, first) : "";
    ways_.push_back({heading + lines(0, cut.index) + indent_ + "return " + value + '\n',
                     heading + naming + constants() + cut.second_body(first), cut.name, cuts_});
  }

  // Each value crosses the cut as a field of its own.
  void through_new_fields(const Cut& cut) {
    const std::string result = unused_name("prepared");
    std::string body = cut.second_body(result);
    std::vector<std::string> parameters;
    std::vector<std::string> fields;
    const auto send = [&](const std::string& name, const std::string& value) {
      parameters.push_back(name);
      fields.push_back(fmt::format("\"{}\": {}", name, value));
    };
    Names needed = cut.needed;
    needed.erase(function_.rest);
    const Statement& last = body_.back();
    if (last.kind != Statement::Kind::Return) return;
    if (last.parts[0].kind != Expression::Kind::Dict && !spell_out_result(body, needed)) return;
    for (const std::string& name : needed) {
      const bool among_the_rest =
          !function_.rest.empty() && find_field(input_, name) >= 0 && !is_parameter(name);
      if (among_the_rest) return;
      send(name, name);
    }
    if (!cut.call.empty()) send(result, cut.call);
    if (!function_.rest.empty()) {
      parameters.push_back("**" + function_.rest);
      fields.push_back(parameters.back());
    }
    const size_t def = offset_of(text_, function_.position);
    ways_.push_back(
        {fmt::format("{}{}return {{{}}}\n", text_.substr(0, begins_[cut.index]), indent_, join(fields, ", ")),
         fmt::format("{}def {}({}):\n{}{}", text_.substr(0, def), function_.name, join(parameters, ", "),
                     constants(), body),
         cut.name, cuts_});
  }

  // A bare result would hand on the new fields too, so it becomes a dict. Only fields that are parameters,
  // and that nothing assigns, can be passed on that way.
  bool spell_out_result(std::string& body, Names& needed) const {
    if (std::any_of(body_.begin(), body_.end() - 1, returns)) return false;
    Names assigned;
    for (const Statement& statement : body_) collect_assigned(statement, assigned);
    const std::string result = unused_name("result");
    std::vector<std::string> fields;
    for (const Field& field : output_) {
      const bool replaced = output_.size() == 1 || field.name == function_.parameters.front().name;
      if (!replaced && (!is_parameter(field.name) || assigned.contains(field.name))) return false;
      if (!replaced) needed.insert(field.name);
      fields.push_back(fmt::format("{:?}: {}", field.name, replaced ? result : field.name));
    }
    const size_t word = ('\n' + body).rfind('\n' + indent_ + "return");
    if (word == std::string::npos) return false;
    body.replace(word + indent_.size(), std::string_view("return").size(), result + " =");
    body += fmt::format("{}return {{{}}}\n", indent_, join(fields, ", "));
    return true;
  }

  const std::string text_;
  const std::vector<fn::Token> tokens_;
  const std::vector<Statement> module_;
  const Definition& function_;
  const std::vector<Statement>& body_;
  const Signature& input_;
  const Signature& output_;
  std::vector<size_t> begins_;
  std::string indent_;

  // What is known of the statements before the cut.
  Names from_data_;
  Names changed_;
  Names captured_;
  std::vector<std::pair<std::string, Names>> constants_;  // their lines, and what they assign

  size_t cuts_ = 0;
  std::vector<Halves> ways_;
};

}  // namespace

std::vector<Halves> ways_to_split(std::string_view source, const Signature& input, const Signature& output) {
  try {
    return Splitter(as_def(source), input, output).split();
  } catch (const Error&) {
    return {};  // a lambda in brackets, which is no def
  }
}

}  // namespace headrace::advisor
