// Parses expressions by recursive descent, loosest binding first.
#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tuner/space/expression.hpp"

namespace tune {
namespace {

using Op = Expression::Op;
using Spellings = std::initializer_list<std::pair<std::string_view, Op>>;

constexpr std::size_t max_length = 4096;
constexpr int max_depth = 100;

bool is_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// NOLINTBEGIN(misc-no-recursion): max_depth bounds it.
class Parser {
 public:
  Parser(std::string_view text, Scope& scope) : text_(text), scope_(scope) {}

  Expression parse() && {
    const Term whole = disjunction();
    if (skip_space() < text_.size()) {
      fail(next_, text_[next_] == '=' ? "write == to compare" : "expected an operator or the end");
    }
    number(whole);
    return Expression(std::move(nodes_));
  }

 private:
  struct Term {
    std::uint16_t node;
    bool is_text;
    std::size_t start;
  };

  [[noreturn]] void fail(std::size_t at, const std::string& problem) const {
    std::string shown(text_);
    std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    const auto column = static_cast<std::size_t>(
        std::ranges::count_if(text_.substr(0, at), [](unsigned char c) { return (c & 0xC0) != 0x80; }));
    throw InputError("column {}: {}\n  {}\n  {}^", column + 1, problem, shown, std::string(column, ' '));
  }

  std::size_t skip_space() {
    next_ = std::min(text_.find_first_not_of(" \t\r\n", next_), text_.size());
    return next_;
  }

  bool accept(std::string_view token) {
    const std::string_view rest = text_.substr(skip_space());
    if (!rest.starts_with(token)) return false;
    if (is_word(token.back()) && rest.size() > token.size() && is_word(rest[token.size()])) return false;
    next_ += token.size();
    return true;
  }

  // Longer spellings must come first.
  std::optional<Op> accept(Spellings spellings) {
    for (const auto& [token, op] : spellings) {
      if (accept(token)) return op;
    }
    return std::nullopt;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(next_, fmt::format("expected '{}'", token));
  }

  Term emit(Expression::Node node, bool is_text, std::size_t start) {
    if (nodes_.size() == Expression::max_nodes)
      fail(start, "the expression is too long; split it into several");
    nodes_.push_back(node);
    return {static_cast<std::uint16_t>(nodes_.size() - 1), is_text, start};
  }

  std::uint16_t number(Term term) const {  // NOLINT(modernize-use-nodiscard): also called just to check.
    if (term.is_text) fail(term.start, "text can only be compared with other text, by == or !=");
    return term.node;
  }

  Term combine(Op op, Term a, Term b) {
    if ((op == Op::equal || op == Op::not_equal) && a.is_text && b.is_text) a.is_text = b.is_text = false;
    return emit({op, number(a), number(b), 0}, false, a.start);
  }

  Term left_to_right(Term (Parser::*operand)(), Spellings spellings) {
    Term left = (this->*operand)();
    while (const auto op = accept(spellings)) left = combine(*op, left, (this->*operand)());
    return left;
  }

  Term deeper(Term (Parser::*rule)()) {
    if (++depth_ > max_depth) fail(next_, "the expression is nested too deeply");
    const Term term = (this->*rule)();
    --depth_;
    return term;
  }

  Term prefixed(Op op, Term (Parser::*rule)()) {
    const Term operand = deeper(rule);
    return combine(op, operand, operand);
  }

  Term disjunction() {
    return left_to_right(&Parser::conjunction, {{"or", Op::logical_or}, {"||", Op::logical_or}});
  }
  Term conjunction() {
    return left_to_right(&Parser::negation, {{"and", Op::logical_and}, {"&&", Op::logical_and}});
  }
  Term negation() { return accept("not") ? prefixed(Op::logical_not, &Parser::negation) : comparison(); }

  // a < b < c means a < b and b < c.
  Term comparison() {
    Term left = sum();
    std::optional<Term> chain;
    while (const auto op = accept({{"<=", Op::less_equal},
                                   {">=", Op::greater_equal},
                                   {"==", Op::equal},
                                   {"!=", Op::not_equal},
                                   {"<", Op::less},
                                   {">", Op::greater}})) {
      const Term right = sum();
      const Term link = combine(*op, left, right);
      chain = chain ? combine(Op::logical_and, *chain, link) : link;
      left = right;
    }
    return chain.value_or(left);
  }

  Term sum() { return left_to_right(&Parser::product, {{"+", Op::add}, {"-", Op::subtract}}); }
  Term product() {
    return left_to_right(
        &Parser::unary,
        {{"*", Op::multiply}, {"//", Op::floor_divide}, {"/", Op::divide}, {"%", Op::modulo}});
  }

  // `!` binds as tightly as in C, `not` as loosely as in Python.
  Term unary() {
    if (const auto op = accept({{"-", Op::negate}, {"!", Op::logical_not}}))
      return prefixed(*op, &Parser::unary);
    if (accept("+")) return deeper(&Parser::unary);
    const Term base = atom();
    return accept("**") ? combine(Op::power, base, deeper(&Parser::unary)) : base;
  }

  Term atom() {
    const std::size_t start = skip_space();
    if (accept("(")) {
      const Term inner = deeper(&Parser::disjunction);
      expect(")");
      return {inner.node, inner.is_text, start};
    }
    const char first = start < text_.size() ? text_[start] : '\0';
    if (first == '"' || first == '\'') return text_literal(first);
    if (first == '.' || (first >= '0' && first <= '9')) return number_literal();
    if (!is_word(first)) fail(start, "expected a number, a name or '('");
    while (next_ < text_.size() && is_word(text_[next_])) ++next_;
    const std::string_view name = text_.substr(start, next_ - start);
    return accept("(") ? call(name, start) : symbol(name, start);
  }

  Term text_literal(char quote) {
    const std::size_t start = next_;
    const std::size_t end = text_.find(quote, start + 1);
    if (end == std::string_view::npos) fail(start, "this quote is never closed");
    next_ = end + 1;
    return emit({Op::constant, 0, 0, scope_.number_of(std::string(text_.substr(start + 1, end - start - 1)))},
                true, start);
  }

  Term number_literal() {
    const std::size_t start = next_;
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[start], text_.data() + text_.size(), value);
    if (error != std::errc()) fail(start, "this is not a number in range");
    next_ = static_cast<std::size_t>(end - text_.data());
    return emit({Op::constant, 0, 0, value}, false, start);
  }

  Term call(std::string_view name, std::size_t start) {
    if (name != "min" && name != "max" && name != "abs")
      fail(start, unknown_name("function", name, {"min", "max", "abs"}));
    Term result = name == "abs" ? prefixed(Op::abs, &Parser::disjunction) : deeper(&Parser::disjunction);
    while (name != "abs" && accept(",")) {
      result = combine(name == "min" ? Op::min : Op::max, result, deeper(&Parser::disjunction));
    }
    expect(")");
    return {number(result), false, start};
  }

  Term symbol(std::string_view name, std::size_t start) {
    if (const std::string word = lower_case(name); word == "true" || word == "false") {
      return emit({Op::constant, 0, 0, word == "true" ? 1.0 : 0.0}, false, start);
    }
    const auto found = scope_.symbols().find(name);
    if (found == scope_.symbols().end()) {
      std::vector<std::string> known;
      for (const auto& entry : scope_.symbols()) known.push_back(entry.first);
      fail(start, unknown_name("name", name, known));
    }
    const Scope::Symbol& meaning = found->second;
    if (!meaning.slot) return emit({Op::constant, 0, 0, meaning.constant}, meaning.is_text, start);
    return emit({Op::variable, static_cast<std::uint16_t>(*meaning.slot), 0, 0}, meaning.is_text, start);
  }

  std::string_view text_;
  Scope& scope_;
  std::size_t next_ = 0;
  int depth_ = 0;
  std::vector<Expression::Node> nodes_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Expression parse_expression(std::string_view text, Scope& scope) {
  if (text.size() > max_length) throw InputError("an expression may have at most {} characters", max_length);
  return Parser(text, scope).parse();
}

}  // namespace tune
