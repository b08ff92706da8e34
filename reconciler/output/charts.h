#pragma once

// Stacked bar charts in plain HTML, which stay legible at any width and on paper.

#include <string>
#include <vector>

#include "reconciler/output/html.h"

namespace jobmeter {

struct Series {
  std::string name;
  std::string style;  // A colour class of the page's style sheet.
};

struct Bar {
  std::string label;
  std::vector<double> values;  // One for each series.
  std::string figure;          // Shown beside a horizontal bar. If empty, the sum is.
};

// "950", "12.3k", "4.5M"
std::string compact_number(double number);

// The legend has only the series that have values. At most `most_labels` bars are labelled.
Html standing_bars(const std::vector<Series>& series, const std::vector<Bar>& bars,
                   std::size_t most_labels);
Html lying_bars(const std::vector<Series>& series, const std::vector<Bar>& bars);

// One horizontal bar, of which `full` fills the track. Its figures belong in the text beside it.
Html gauge(const std::vector<Series>& series, const std::vector<double>& values, double full);

}  // namespace jobmeter
