// Parses Python expressions by recursive descent, loosest binding first.
#include <charconv>

#include "plugins/kernel/python.hpp"

namespace kernel {
namespace {

using Node = Python::Node;
using Tokens = std::initializer_list<std::string_view>;

// Evaluation recurses as deep as the tree is.
constexpr int max_operators = 300;
constexpr int max_depth = 50;
constexpr std::size_t max_length = 1 << 16;

bool in_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// NOLINTBEGIN(misc-no-recursion): max_depth bounds it.
class PythonParser {
 public:
  explicit PythonParser(std::string_view text) : rest_(text) {}

  Node whole() {
    Node node = expression();
    if (!peek().empty()) unsupported();
    return node;
  }

 private:
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  [[noreturn]] void unsupported() {
    if (peek().empty()) common::reject("it ends too early");
    common::reject("'{}' is not supported here", rest_.substr(0, 24));
  }

  // Longer tokens must come first. Empty if none is next.
  std::string accept(Tokens tokens) {
    for (const std::string_view token : tokens) {
      if (!peek().starts_with(token) ||
          (in_name(token.back()) && rest_.size() > token.size() && in_name(rest_[token.size()])))
        continue;
      rest_.remove_prefix(token.size());
      return std::string(token);
    }
    return "";
  }
  bool accept(std::string_view token) { return !accept(Tokens{token}).empty(); }
  void expect(std::string_view token) {
    if (!accept(token)) unsupported();
  }

  template <class... Operands>
  Node make(std::string op, Json value, Operands... operands) {
    if (++operators_ > max_operators) common::reject("it has more than {} operations", max_operators);
    Node node{std::move(op), std::move(value), {}};
    (node.operands.push_back(std::move(operands)), ...);
    return node;
  }

  Node deeper(Node (PythonParser::*rule)()) {
    if (++depth_ > max_depth) common::reject("it is nested too deeply");
    Node node = (this->*rule)();
    --depth_;
    return node;
  }

  Node chain(Node (PythonParser::*operand)(), Tokens tokens) {
    Node left = (this->*operand)();
    for (std::string op; !(op = accept(tokens)).empty();)
      left = make(op, {}, std::move(left), (this->*operand)());
    return left;
  }

  Node expression() {
    Node chosen = disjunction();
    if (!accept("if")) return chosen;
    Node condition = disjunction();
    expect("else");
    return make("if", {}, std::move(condition), std::move(chosen), deeper(&PythonParser::expression));
  }
  Node disjunction() { return chain(&PythonParser::conjunction, {"or"}); }
  Node conjunction() { return chain(&PythonParser::negation, {"and"}); }
  Node negation() { return accept("not") ? make("not", {}, deeper(&PythonParser::negation)) : comparison(); }

  // a < b < c is one node: its operands are a, b and c, and its value lists the operators.
  Node comparison() {
    Node node{"compare", Json::array(), {}};
    node.operands.push_back(shift());
    for (std::string op; !(op = accept({"<=", ">=", "==", "!=", "<", ">", "in", "not"})).empty();) {
      if (op == "not") expect("in");
      node.value.push_back(op == "not" ? "not in" : op);
      node.operands.push_back(shift());
    }
    return node.value.empty() ? std::move(node.operands.front()) : std::move(node);
  }

  Node shift() { return chain(&PythonParser::sum, {"<<", ">>"}); }
  Node sum() { return chain(&PythonParser::product, {"+", "-"}); }
  Node product() { return chain(&PythonParser::unary, {"*", "//", "/", "%"}); }

  Node unary() {
    if (const std::string sign = accept({"-", "+"}); !sign.empty())
      return make(sign, {}, Node{"value", 0, {}}, deeper(&PythonParser::unary));
    Node node = atom();
    while (accept("[")) {
      node = make("index", {}, std::move(node), deeper(&PythonParser::expression));
      expect("]");
    }
    return accept("**") ? make("**", {}, std::move(node), deeper(&PythonParser::unary)) : std::move(node);
  }

  std::string name() {
    std::size_t length = 0;
    while (length < peek().size() && in_name(rest_[length])) ++length;
    if (length == 0) unsupported();
    return std::string(std::exchange(rest_, rest_.substr(length)).substr(0, length));
  }

  // Its operands are the element, what the variable runs through, and a condition.
  Node comprehension(Node element) {
    const std::string variable = name();
    expect("in");
    Node source = deeper(&PythonParser::disjunction);
    Node condition = accept("if") ? deeper(&PythonParser::disjunction) : Node{"value", true, {}};
    return make("for", variable, std::move(element), std::move(source), std::move(condition));
  }

  // A list or a comprehension, up to `close`. `comma` tells whether it had one.
  Node items(std::string_view close, bool& comma) {
    Node list{"list", {}, {}};
    while (!accept(close)) {
      if (!list.operands.empty() && !comma) unsupported();
      list.operands.push_back(deeper(&PythonParser::expression));
      if (list.operands.size() == 1 && accept("for")) {
        Node node = comprehension(std::move(list.operands.front()));
        expect(close);
        return node;
      }
      comma = accept(",");
    }
    return list;
  }

  Node number() {
    const char* end = rest_.data() + rest_.size();
    double real = 0;
    std::int64_t whole = 0;
    const auto as_real = std::from_chars(rest_.data(), end, real);
    const auto as_whole = std::from_chars(rest_.data(), end, whole);
    if (as_real.ec != std::errc()) unsupported();
    rest_ = {as_real.ptr, end};
    return {
        "value", as_whole.ec == std::errc() && as_whole.ptr == as_real.ptr ? Json(whole) : Json(real), {}};
  }

  Node atom() {
    bool comma = false;
    if (accept("[")) return items("]", comma);
    if (accept("(")) {
      Node inner = items(")", comma);
      return inner.op == "list" && inner.operands.size() == 1 && !comma ? std::move(inner.operands.front())
                                                                        : std::move(inner);
    }
    if (const std::string quote = accept({"'", "\""}); !quote.empty()) {
      const std::size_t end = rest_.find_first_of(quote + "\\");
      if (end == std::string_view::npos || rest_[end] == '\\') unsupported();
      return {"value", std::exchange(rest_, rest_.substr(end + 1)).substr(0, end), {}};
    }
    if (peek().find_first_of("0123456789.") == 0) return number();
    accept({"math.", "np.", "numpy."});
    const std::string word = name();
    if (word == "True" || word == "False" || word == "true" || word == "false")
      return {"value", word.size() == 4, {}};
    if (word == "lambda" || word == "import") common::reject("{} is not supported", word);
    if (!accept("(")) return {"name", word, {}};
    Node arguments = items(")", comma);
    return arguments.op == "for" ? make("call", word, std::move(arguments))
                                 : Node{"call", word, std::move(arguments.operands)};
  }

  std::string_view rest_;
  int depth_ = 0;
  int operators_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Python::Node parse_python(std::string_view text) {
  if (text.size() > max_length) common::reject("it has more than {} characters", max_length);
  return PythonParser(text).whole();
}

}  // namespace kernel
