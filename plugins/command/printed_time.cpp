// A pattern's group only points at a time. The figure and its unit are then read from the line itself, so
// that a group that stops short, as (\d+) does in "1.5 s", still gives the right time.
#include "plugins/command/printed_time.hpp"

#include <fmt/core.h>
#include <langinfo.h>
#include <tune/stage.hpp>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <regex>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "base/time_units.hpp"
#include "base/units.hpp"

namespace command {
namespace {

constexpr std::size_t npos = std::string_view::npos;
// std::regex recurses once for each character.
constexpr std::size_t longest_searched_line = 2000;
constexpr double second_ms = 1000;
constexpr double minute_ms = 60 * second_ms;

struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};

struct Match {
  std::string_view line;
  std::size_t offset = 0;  // Of the line in the whole text.
  Span whole;
  Span group;
  const std::regex* expression = nullptr;
  bool has_time = true;  // An alternative without a group only marks text that varies.
};

// A figure and its unit; "1m30s" and "1:30" have two.
struct Term {
  std::string figure;
  std::optional<double> unit_ms;
};

struct Scanned {
  std::vector<Term> terms;
  Span span;
};

bool is_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool is_one_of_at(std::string_view text, std::size_t at, std::string_view characters) {
  return at < text.size() && characters.find(text[at]) != npos;
}

// The shell's `time` prints 1m30s.
std::optional<double> unit_named(const std::string& name) {
  if (tune::lower_case(name) == "m") return minute_ms;
  return tune::milliseconds_per(name);
}

// The length of the space at `at`, which may be one of those that do not break a line.
std::size_t space_at(std::string_view line, std::size_t at) {
  for (const std::string_view space : {" ", "\t", "\u00A0", "\u202F", "\u2009"}) {
    if (line.substr(std::min(at, line.size())).starts_with(space)) return space.size();
  }
  return 0;
}

std::size_t after_spaces(std::string_view line, std::size_t at) {
  while (space_at(line, at) > 0) at += space_at(line, at);
  return at;
}

// A comma or a space joins digits only inside the group, since outside it may part two fields.
std::size_t figure_end(std::string_view line, std::size_t at, std::size_t group_end) {
  while (true) {
    std::size_t joint = 0;
    if (is_one_of_at(line, at, ".'_")) joint = 1;
    if (at < group_end) joint = is_one_of_at(line, at, ",") ? 1 : std::max(joint, space_at(line, at));
    if (!is_digit_at(line, at + joint)) break;
    at += joint + 1;
  }
  const std::size_t exponent = at + (is_one_of_at(line, at + 1, "+-") ? 2 : 1);
  if (!is_one_of_at(line, at, "eE") || !is_digit_at(line, exponent)) return at;
  for (at = exponent; is_digit_at(line, at);) ++at;
  return at;
}

std::size_t word_end(std::string_view line, std::size_t at) {
  while (at < line.size() && (std::isalpha(static_cast<unsigned char>(line[at])) != 0 ||
                              static_cast<unsigned char>(line[at]) >= 0x80))
    ++at;
  return at;
}

// The word after a figure, which may stand alone in brackets. It may be empty.
Span word_after(std::string_view line, std::size_t at) {
  const std::size_t start = after_spaces(line, at);
  if (is_one_of_at(line, start, "[(") && is_one_of_at(line, word_end(line, start + 1), "])"))
    return {.start = start + 1, .end = word_end(line, start + 1)};
  return {.start = start, .end = word_end(line, start)};
}

std::string text_in(std::string_view line, const Span& span) {
  return std::string(line.substr(span.start, span.end - span.start));
}

// Moves `at` past the unit, if there is one.
std::optional<double> take_unit(std::string_view line, std::size_t& at, std::size_t group_end) {
  const auto [start, end] = word_after(line, at);
  const std::optional<double> unit = unit_named(std::string(line.substr(start, end - start)));
  if (!unit) return std::nullopt;
  // A word that stands apart may be the next field's name, as in "5 min 3 max 7" and "5 s=2".
  const bool stands_apart = start > at && end > group_end;
  const std::size_t next = after_spaces(line, end);
  if (stands_apart && (is_one_of_at(line, end, "=:_") || is_digit_at(line, end))) return std::nullopt;
  if (stands_apart && *unit >= minute_ms && is_digit_at(line, next)) {
    const std::size_t next_unit = after_spaces(line, figure_end(line, next, 0));
    if (!is_one_of_at(line, next_unit, "s")) return std::nullopt;
  }
  const bool is_in_brackets = is_one_of_at(line, start - 1, "[(");
  at = is_in_brackets ? end + 1 : end;
  return unit;
}

// As in "1s 200ms": a whole number is followed by less than one of its units.
bool is_continued(const Term& term, std::string_view line, std::size_t at) {
  if (!term.unit_ms || !is_digit_at(line, at)) return false;
  if (*term.unit_ms >= minute_ms) return true;
  std::size_t end = figure_end(line, at, 0);
  const std::optional<double> figure = tune::parse_number(text_in(line, {.start = at, .end = end}));
  const std::optional<double> unit_ms = take_unit(line, end, 0);
  return figure && unit_ms && *unit_ms < *term.unit_ms && *figure * *unit_ms < *term.unit_ms &&
         term.figure.find('.') == npos && !is_one_of_at(line, end, "/");
}

Scanned scan(const Match& match) {
  const std::string_view line = match.line;
  std::size_t at = std::min(line.find_first_of("0123456789", match.group.start), match.group.end);
  if (at == match.group.end) return {.span = match.group};
  while (is_digit_at(line, at - 1) || is_one_of_at(line, at - 1, ".") ||
         (is_one_of_at(line, at - 1, "'_") && is_digit_at(line, at - 2))) {
    // A row of dots may lead up to the figure.
    if (line[at - 1] == '.' && at >= 2 && !is_digit_at(line, at - 2) && !is_one_of_at(line, at - 2, " =:("))
      break;
    --at;
  }
  Scanned scanned{.span = {.start = at}};
  for (bool goes_on = true; goes_on;) {
    const std::size_t end = figure_end(line, at, match.group.end);
    Term& term = scanned.terms.emplace_back(Term{.figure = std::string(line.substr(at, end - at))});
    at = end;
    term.unit_ms = take_unit(line, at, match.group.end);
    scanned.span.end = at;
    const bool is_clock =
        !term.unit_ms && at < match.group.end && is_one_of_at(line, at, ":") && is_digit_at(line, at + 1);
    at = is_clock ? at + 1 : after_spaces(line, at);
    goes_on = is_clock || is_continued(term, line, at);
  }
  return scanned;
}

[[noreturn]] void refuse_time(const Match& match, const std::string& why) {
  throw tune::BadInput(
      fmt::format("the time in '{}' cannot be read: {}", tune::shorten(tune::trim(match.line), 200), why));
}

bool locale_has_decimal_comma() {
  locale_t locale = newlocale(LC_NUMERIC_MASK, "", nullptr);
  if (locale == nullptr) return false;
  const bool has_comma = std::string_view(nl_langinfo_l(RADIXCHAR, locale)) == ",";
  freelocale(locale);
  return has_comma;
}

// Null unless the groups after the first have three digits, or two before the last as in India.
std::optional<double> value_of(std::string figure, char decimal_mark) {
  for (const char* space : {" ", "\t", "\u00A0", "\u202F", "\u2009", "'", decimal_mark == '.' ? "," : "."})
    figure = tune::replace_all(figure, space, "_");
  std::ranges::replace(figure, ',', '.');
  const std::vector<std::string> groups = tune::split(figure.substr(0, figure.find_first_of(".eE")), '_');
  if (groups.size() > 1) {
    const auto is_middle = [](const std::string& group) { return group.size() == 2 || group.size() == 3; };
    if (groups.front().empty() || groups.front().size() > 3 || groups.front().starts_with('0') ||
        groups.back().size() != 3 || !std::all_of(groups.begin() + 1, groups.end(), is_middle))
      return std::nullopt;
  }
  if (figure.find('_', figure.find('.')) != npos) return std::nullopt;
  std::erase(figure, '_');
  return tune::parse_number(figure);
}

// 1,430 is taken for a thousand and more, unless the locale or another of the program's times has a decimal
// comma.
double read_figure(const Match& match, const std::string& figure, CommaEvidence& commas) {
  const std::optional<double> with_point = value_of(figure, '.');
  const std::optional<double> with_comma = value_of(figure, ',');
  if (!with_point && !with_comma) refuse_time(match, fmt::format("{} is no number", figure));
  if (with_point == with_comma) return *with_point;
  const bool has_decimal_comma =
      !with_point || (with_comma && (!commas.decimal.empty() || locale_has_decimal_comma()));
  std::string& evidence = has_decimal_comma ? commas.decimal : commas.grouping;
  if (evidence.empty()) evidence = figure;
  if (!commas.decimal.empty() && !commas.grouping.empty()) {
    refuse_time(match, fmt::format("{} was read with a decimal point and {} needs a decimal comma; let the "
                                   "program print plain numbers",
                                   commas.grouping, commas.decimal));
  }
  return has_decimal_comma ? *with_comma : *with_point;
}

// Whether the pattern asks for the very character at `at`, and does not just pass over it as .* does.
bool is_spelt_out(const Match& match, std::size_t at) {
  if (at < match.whole.start || at >= match.whole.end) return false;
  std::string altered(match.line);
  altered[at] = '\x01';
  for (std::sregex_iterator found(altered.begin(), altered.end(), *match.expression), none; found != none;
       ++found) {
    if (std::cmp_equal(found->position(1), match.group.start) &&
        std::cmp_equal(found->length(1), match.group.end - match.group.start))
      return false;
  }
  return true;
}

// A word after a figure is its unit, unless it names the next field, as in "5 max 7", or the pattern has it.
void require_known_unit(const Match& match, std::size_t figure_end) {
  const std::string_view line = match.line;
  const Span word = word_after(line, figure_end);
  const std::size_t next = after_spaces(line, word.end);
  const bool names_a_field = is_one_of_at(line, next, "=:_") || is_digit_at(line, next);
  if (word.start == word.end || names_a_field || is_spelt_out(match, word.start)) return;
  refuse_time(match, fmt::format("'{0}' is no unit of time; to read the figure in time_unit all the same, "
                                 "write {0} in the pattern",
                                 text_in(line, word)));
}

// Where the group stops at a comma between digits, that may part two fields or lie within one figure.
void require_clear_edges(const Match& match, const Span& figure) {
  const std::string_view line = match.line;
  const bool is_cut_before = is_one_of_at(line, figure.start - 1, ",") &&
                             is_digit_at(line, figure.start - 2) && !is_spelt_out(match, figure.start - 1);
  const bool is_cut_after = is_digit_at(line, figure.end - 1) && is_one_of_at(line, figure.end, ",") &&
                            is_digit_at(line, figure.end + 1) && !is_spelt_out(match, figure.end);
  if (!is_cut_before && !is_cut_after) return;
  const std::size_t start = line.find_last_not_of("0123456789.,", figure.start) + 1;
  const std::string whole(line.substr(start, figure_end(line, start, line.size()) - start));
  if (value_of(whole, '.') || value_of(whole, ','))
    refuse_time(match, fmt::format("the pattern takes only a part of {}; let its group take all of it, or "
                                   "match the comma outside the group",
                                   whole));
}

// As when the group takes the 1 of 1:02.5, or the 200 of 1s 200ms.
void require_all_terms(const Match& match, const Span& time) {
  static const std::regex ends_with_term(R"(\d(h|m|min|s) ?$)");
  const std::string_view line = match.line;
  const bool is_cut_after = is_digit_at(line, time.end - 1) && is_one_of_at(line, time.end, ":") &&
                            is_digit_at(line, time.end + 1) && !is_spelt_out(match, time.end);
  const bool is_cut_before = std::regex_search(line.begin(), line.begin() + time.start, ends_with_term) &&
                             !is_spelt_out(match, line.find_last_not_of(' ', time.start - 1));
  if (is_cut_before || is_cut_after)
    refuse_time(match,
                "the pattern takes only a part of it; let its group take all of it, or match the rest "
                "outside the group");
}

std::optional<double> read_time_ms(const Match& match, double default_unit_ms, CommaEvidence& commas) {
  const Scanned scanned = scan(match);
  if (scanned.terms.empty()) return std::nullopt;
  const bool is_negative =
      scanned.span.start > match.group.start && match.line[scanned.span.start - 1] == '-';
  if (is_negative) return std::nullopt;
  require_clear_edges(match, scanned.span);
  require_all_terms(match, scanned.span);
  if (scanned.span.end < match.group.end) {
    const std::string_view rest = match.line.substr(scanned.span.end, match.group.end - scanned.span.end);
    const bool is_per_item = rest.starts_with('/') && scanned.terms.back().unit_ms;
    if (!is_per_item && rest.find_first_not_of(" \t.,;:!)]}\"'") != npos)
      refuse_time(match, fmt::format("'{}' is no unit of time", tune::trim(rest)));
  }
  if (scanned.terms.size() == 1 && !scanned.terms[0].unit_ms) require_known_unit(match, scanned.span.end);
  double total_ms = 0;
  for (std::size_t i = 0; i < scanned.terms.size(); ++i) {
    // A clock's fields end with the seconds.
    const double field_ms = second_ms * std::pow(60.0, static_cast<double>(scanned.terms.size() - 1 - i));
    const double unit_ms =
        scanned.terms[i].unit_ms.value_or(scanned.terms.size() > 1 ? field_ms : default_unit_ms);
    total_ms += read_figure(match, scanned.terms[i].figure, commas) * unit_ms;
  }
  return total_ms;
}

std::vector<Match> matches_in(std::string_view text, const std::regex& expression) {
  std::vector<Match> matches;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    // A progress bar ends its lines with a carriage return.
    end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string_view line = text.substr(start, end - start);
    if (line.size() > longest_searched_line) continue;
    for (std::cregex_iterator found(line.data(), line.data() + line.size(), expression), none; found != none;
         ++found) {
      const auto span_of = [&](std::size_t group) {
        const auto position = static_cast<std::size_t>(found->position(group));
        return Span{.start = position, .end = position + static_cast<std::size_t>(found->length(group))};
      };
      if (found->length(0) > 0)
        matches.push_back(
            {.line = line,
             .offset = start,
             .whole = span_of(0),
             .group = (*found)[1].matched ? span_of(1) : Span{span_of(0).start, span_of(0).start},
             .expression = &expression,
             .has_time = std::any_of(found->begin() + 1, found->end(),
                                     [](const auto& group) { return group.matched; })});
    }
  }
  return matches;
}

}  // namespace

std::string without_durations(std::string_view text) {
  std::string kept;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_digit_at(text, at)) {
      kept += text[at++];
      continue;
    }
    const std::size_t end = figure_end(text, at, 0);
    Span unit = word_after(text, end);
    if (is_one_of_at(text, unit.end, "/")) unit = word_after(text, unit.end + 1);
    const bool has_time = unit_named(text_in(text, word_after(text, end))) || unit_named(text_in(text, unit));
    if (!has_time) kept += text.substr(at, end - at);
    // A column's padding depends on the figure.
    if (has_time) kept.erase(kept.find_last_not_of(' ') + 1);
    at = has_time ? unit.end : end;
  }
  return kept;
}

struct TimeFinder::Pattern {
  std::regex expression;
};

TimeFinder::TimeFinder(const std::string& pattern, double unit_ms) : unit_ms_(unit_ms) {
  try {
    pattern_ = std::make_shared<const Pattern>(Pattern{std::regex(pattern)});
  } catch (const std::regex_error& error) {
    throw tune::BadInput(fmt::format("time is not a regular expression: {}", error.what()));
  }
  if (pattern_->expression.mark_count() == 0)
    throw tune::BadInput(R"(time needs a group around the figure, as in time = 'took (\S+) ms')");
}

std::optional<double> TimeFinder::last_time_ms(std::string_view text, CommaEvidence& commas) const {
  std::vector<Match> matches = matches_in(text, pattern_->expression);
  std::erase_if(matches, [](const Match& match) { return !match.has_time; });
  if (matches.empty()) return std::nullopt;
  return read_time_ms(matches.back(), unit_ms_, commas);
}

std::string TimeFinder::without_times(std::string_view text) const {
  std::string kept;
  std::size_t copied = 0;
  for (const Match& match : matches_in(text, pattern_->expression)) {
    const Span time = match.has_time ? scan(match).span : match.whole;
    const std::size_t start = std::max(copied, match.offset + std::min(match.whole.start, time.start));
    kept += text.substr(copied, start - copied);
    copied = std::max(start, match.offset + std::max(match.whole.end, time.end));
  }
  return kept.append(text.substr(copied));
}

}  // namespace command
