// The names that scanners, libraries and surveyors give to coordinates.
#include "plugins/registration/files/column_names.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/common/input.hpp"

namespace registration {
namespace {

using common::refuse;

constexpr std::string_view axis_letters = "xyz";

// Lists of words, with a space on both sides of each.
constexpr std::string_view position_words =
    " p pt pts pos position positions point points coord coords coordinate coordinates koordinate vertex "
    "vertices"
    " loc location cartesian world global local centre center centroid xyz pointsmxyz ";
constexpr std::string_view other_vector_words =
    " n nor norm normal normals v vel velocity dir direction d s sd std sigma err error scale q rot ";
constexpr std::string_view index_words =
    " id idx index i no nr num number row label name point pt p pid pointid pointno pointnumber pointname"
    " fid objectid unnamed0 node nodeid nodenumber punkt punktnr punktnummer nummer numero matricule ";
constexpr std::string_view angle_words = " lat latitude lon lng long longitude azimuth theta phi ";
constexpr std::string_view attribute_words =
    " intensity i r g b red green blue rgb time timestamp t label class id ";
constexpr std::string_view measurement_words =
    " range distance dist ring row col column line frame channel beam laser return returns reflectivity"
    " reflectance amplitude signal ambient classification type tag code element atom species mass charge"
    " radius weight temperature temp pressure density curvature confidence alpha rgba gray grey stamp"
    " gpstime date step roll pitch yaw ";
constexpr std::string_view prose_words =
    " format fields columns cols header layout order exported export generated created written saved"
    " converted units unit contains of the is are as in by from for with to each per cloud pointcloud scan"
    " file points coordinates coords positions vertices ascii ";
// The likeliest comes first.
constexpr std::array<std::string_view, 3> survey_words{
    " easting eastings east e rechtswert ost est ", " northing northings north n hochwert nord ",
    " elevation elev height altitude alt h\u00F6he hoehe h up u level rl depth el "};

bool is_listed(std::string_view list, const std::string& word) {
  return list.find(" " + word + " ") != std::string_view::npos;
}

// Empty if the word is no unit of length.
std::string_view unit_named(const std::string& word) {
  using Spellings = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Spellings, 7> units{{{"m", " m meter meters metre metres "},
                                            {"mm", " mm millimeter millimeters millimetre millimetres "},
                                            {"cm", " cm "},
                                            {"km", " km "},
                                            {"um", " um \u00B5m \u03BCm micron microns "},
                                            {"ft", " ft feet foot "},
                                            {"in", " in inch inches "}}};
  for (const auto& [unit, spellings] : units) {
    if (is_listed(spellings, word)) return unit;
  }
  return {};
}

// "Position X [mm]" has the words "position" and "x", and the unit "mm".
struct ColumnName {
  Names words;
  std::string unit;

  explicit ColumnName(const std::string& name) {
    constexpr std::string_view marks = " \t_.,:;-/#%\"'()[]{}<>";
    const std::string lower = tune::lower_case(name);
    const std::size_t bracket = std::min(lower.find_first_of("([{<", 1), lower.size());
    words = tune::split_list(lower.substr(0, bracket), marks);
    // Brackets may also hold the axis, as in "Easting (X)" and "pos[0]".
    for (const std::string& word : tune::split_list(lower.substr(bracket), marks)) {
      if (!unit_named(word).empty()) unit = unit_named(word);
      if (word.size() == 1 && word.find_first_of("xyz012") == 0) words.push_back(word);
    }
    if (words.size() > 1 && !unit_named(words.back()).empty()) {
      unit = unit_named(words.back());
      words.pop_back();
      if (words.size() > 1 && words.back() == "in") words.pop_back();
    }
  }

  [[nodiscard]] std::string joined() const { return tune::join(words, ""); }
};

// The columns of x, y and z, by what else their names say: "pos" for "pos_x", and nothing for "x".
using Vectors = std::map<std::string, std::array<std::vector<std::size_t>, 3>>;

void add_readings(const ColumnName& name, std::size_t column, Vectors& vectors) {
  const std::string whole = name.joined();
  if (whole.empty()) return;
  const auto add = [&](std::size_t at, std::string_view marks) {
    const std::size_t axis = marks.find(whole[at]);
    if (axis == std::string_view::npos) return;
    std::string stem = std::string(whole).erase(at, 1);
    if (is_listed(survey_words.at(axis), stem) && stem.size() > 1) stem.clear();
    std::vector<std::size_t>& columns = vectors[stem].at(axis);
    if (columns.empty() || columns.back() != column) columns.push_back(column);
  };
  add(0, axis_letters);
  add(whole.size() - 1, axis_letters);
  std::size_t at = 0;
  for (const std::string& word : name.words) {
    if (word.size() == 1) add(at, axis_letters);
    at += word.size();
  }
  // ParaView numbers the components.
  if (is_listed(position_words, whole.substr(0, whole.size() - 1))) add(whole.size() - 1, "012");
}

// A long word may be one of several, as in "Height above sea level".
bool has_survey_word(const ColumnName& name, const std::string& word) {
  const std::string whole = name.joined();
  return whole == word || whole == "utm" + word ||
         (word.size() > 5 && std::ranges::count(name.words, word) > 0);
}

// They stand in for the axes that a position lacks.
void add_survey_names(const std::vector<ColumnName>& names, Vectors& vectors) {
  std::array<std::vector<std::size_t>, 3> surveyed;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const std::string& word : tune::split_list(survey_words.at(axis), " ")) {
      if (!surveyed.at(axis).empty()) break;
      for (std::size_t column = 0; column < names.size(); ++column) {
        if (has_survey_word(names[column], word)) surveyed.at(axis).push_back(column);
      }
    }
    if (vectors[""].at(axis).empty()) vectors[""].at(axis) = surveyed.at(axis);
  }
  for (auto& [stem, columns] : vectors) {
    if (is_listed(position_words, stem) && columns[2].empty()) columns[2] = surveyed[2];
  }
}

// The lower, the more surely the stem is that of a position.
int rank_of_stem(const std::string& stem) {
  if (stem.empty()) return 0;
  return is_listed(position_words, stem) ? 1 : 2;
}

std::string common_unit(const Names& names, const Axes& axes, const std::string& place) {
  std::string unit;
  for (const std::size_t column : axes.columns) {
    const std::string own = ColumnName(names[column]).unit;
    if (!unit.empty() && !own.empty() && own != unit)
      refuse(place, "the coordinates are in both {} and {}; convert them to one unit", unit, own);
    if (!own.empty()) unit = own;
  }
  return unit;
}

// "X m Y m Z m" and "Position X Position Y Position Z" are three names each.
void join_repeated_word(Names& names) {
  const auto is_axis = [&](std::size_t at) {
    return names[at].size() == 1 && names[at].find_first_of("xyzXYZ") == 0;
  };
  for (std::size_t at = 0; at + 4 < names.size(); ++at) {
    const std::string word = names[at + 1];
    if (!is_axis(at) || !is_axis(at + 2) || !is_axis(at + 4) || word != names[at + 3]) continue;
    const bool follows = at + 5 < names.size() && names[at + 5] == word;
    const bool precedes = at > 0 && names[at - 1] == word;
    if ((!follows && !precedes) || tune::parse_number(word)) continue;
    const Names joined{names[at] + " " + word, names[at + 2] + " " + word, names[at + 4] + " " + word};
    const auto first = names.begin() + static_cast<std::ptrdiff_t>(follows ? at : at - 1);
    names.insert(names.erase(first, first + 6), joined.begin(), joined.end());
    return;
  }
}

}  // namespace

bool names_an_index(const std::string& name) {
  return is_listed(index_words, ColumnName(name).joined());
}

bool names_a_column(const std::string& name) {
  const ColumnName parsed(name);
  const std::string whole = parsed.joined();
  if (whole.size() <= 2 || name.find_first_of("_[(") != std::string::npos) return true;
  if (whole.ends_with("id") || axis_letters.find(whole.back()) != std::string_view::npos) {
    const std::string stem = whole.substr(0, whole.size() - (whole.ends_with("id") ? 2 : 1));
    if (is_listed(other_vector_words, stem) || is_listed(measurement_words, stem)) return true;
  }
  return std::ranges::any_of(parsed.words, [](const std::string& word) {
    return is_listed(index_words, word) || is_listed(attribute_words, word) || is_listed(angle_words, word) ||
           is_listed(measurement_words, word);
  });
}

bool is_prose(const std::string& word) {
  return is_listed(prose_words, ColumnName(word).joined()) || tune::parse_number(word).has_value();
}

Names split_names(std::string_view line) {
  for (const char separator : {';', ',', '\t', '|'}) {
    if (std::ranges::count(line, separator) < 2) continue;
    line.remove_prefix(std::min(line.find_first_not_of("#%/ "), line.size()));
    Names names = tune::split(line, separator);
    const std::size_t label_end = names.front().find(": ");
    if (label_end != std::string::npos && !is_listed(index_words, ColumnName(names.front()).joined()))
      names.front().erase(0, label_end + 2);
    return names;
  }
  return names_from_words(tune::split_list(line, " \t"));
}

Names names_from_words(const Names& words) {
  Names names;
  for (const std::string& word : words) {
    const bool is_mark = word.find_first_not_of("#%/") == std::string::npos;
    if (word.ends_with(':') || word == "=") {
      names.clear();
    } else if (!names.empty() && word.find_first_of("([{<") == 0) {
      names.back() += word;
    } else if (!is_mark && word != "and") {
      names.push_back(word);
    }
  }
  join_repeated_word(names);
  return names;
}

std::optional<Axes> find_axes(const Names& names, const std::string& place) {
  const std::vector<ColumnName> parsed(names.begin(), names.end());
  Vectors vectors;
  for (std::size_t column = 0; column < parsed.size(); ++column)
    add_readings(parsed[column], column, vectors);
  add_survey_names(parsed, vectors);
  std::erase_if(vectors, [](const auto& vector) {
    return is_listed(other_vector_words, vector.first) ||
           std::ranges::any_of(vector.second, [](const auto& columns) { return columns.empty(); });
  });
  if (vectors.empty()) return std::nullopt;

  const auto rank = [](const auto& vector) { return rank_of_stem(vector.first); };
  const auto& best = *std::ranges::min_element(vectors, {}, rank);
  const auto refuse_both = [&](std::size_t one, std::size_t other) {
    refuse(place, "both '{}' and '{}' may be the coordinate; name only the right columns x, y and z",
           tune::shorten(names[one], 40), tune::shorten(names[other], 40));
  };
  for (const auto& other : vectors) {
    if (&other != &best && rank(other) == rank(best)) refuse_both(best.second[0][0], other.second[0][0]);
  }
  Axes axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::vector<std::size_t>& columns = best.second.at(axis);
    if (columns.size() > 1) refuse_both(columns[0], columns[1]);
    axes.columns.at(axis) = columns.front();
  }
  axes.unit = common_unit(names, axes, place);
  return axes;
}

Axes first_three_axes(const Names& names, const std::string& place) {
  Names words;
  words.reserve(names.size());
  for (const std::string& name : names) words.push_back(ColumnName(name).joined());
  std::size_t first = 0;
  while (first + 3 < words.size() && (words[first].empty() || is_listed(index_words, words[first]))) ++first;
  for (std::size_t column = 0; column < words.size(); ++column) {
    const std::string& word = words[column];
    const std::string name = tune::shorten(names[column], 40);
    const bool is_taken = column >= first && column < first + 3;
    if (is_taken && is_listed(angle_words, word))
      refuse(place, "'{}' is an angle; convert the points to x, y and z in one unit of length", name);
    const bool is_misplaced = word.size() == 1 && axis_letters.find(word) != std::string_view::npos &&
                              column != first + (word[0] - 'x');
    // A lone b is as likely the second of a, b and c.
    const bool is_attribute = is_taken && word != "b" && is_listed(attribute_words, word);
    if (is_misplaced || is_attribute)
      refuse(place, "the header has '{}', but does not name all of x, y and z; name those columns", name);
  }
  return {.columns = {first, first + 1, first + 2}};
}

}  // namespace registration
