// A small chart as inline SVG. Its colours come from the page's style sheet, by class.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tune {

struct Axis {
  std::string label;
  std::function<std::string(double)> format;
  bool logarithmic = false;             // Only if the values span enough for it to matter.
  std::vector<std::string> categories;  // If any, they stand at 0, 1, 2 and so on.
  bool whole = false;                   // Ticks only at whole numbers.
};

Axis time_axis();

struct Spot {
  double x = 0;
  double y = 0;
  std::string tip;
};

enum class Mark : std::uint8_t { dots, crosses, line, stairs, joined_dots, band, rules };

struct Layer {
  Mark mark = Mark::dots;
  std::string style;        // A class: "a", "b", "c", "dim" or "bad".
  std::string legend;       // Empty for none.
  std::vector<Spot> spots;  // A band's go there and back. A rule is upright, and its tip is written on it.
};

// A <figure>.
std::string plot(const std::string& caption, const Axis& x, const Axis& y, const std::vector<Layer>& layers);

}  // namespace tune
