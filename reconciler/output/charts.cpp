#include "reconciler/output/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

double length_of(const Bar& bar) {
  return std::accumulate(bar.values.begin(), bar.values.end(), 0.0);
}

double longest_of(const std::vector<Bar>& bars) {
  double longest = 0;
  for (const Bar& bar : bars) longest = std::max(longest, length_of(bar));
  return longest > 0 ? longest : 1;
}

// 1, 2 or 5 times a power of ten, of which at most five reach `top`.
double grid_step(double top) {
  const double power = std::pow(10, std::floor(std::log10(top / 5)));
  for (const double factor : {1, 2, 5}) {
    if (5 * factor * power >= top) return factor * power;
  }
  return 10 * power;
}

std::string legend(const std::vector<Series>& series, const std::vector<Bar>& bars) {
  std::string html = R"(<p class="legend">)";
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (std::ranges::none_of(bars, [&](const Bar& bar) { return bar.values[i] > 0; })) continue;
    html += fmt::format(R"(<span><i class="{}"></i>{}</span>)", series[i].style,
                        html_text(series[i].name));
  }
  return html + "</p>\n";
}

// The open element of a bar, with its segments, and its figures for the pointer and screen readers.
std::string bar_start(const std::vector<Series>& series, const Bar& bar, double full,
                      std::string_view dimension) {
  std::string figures = bar.label;
  std::string segments;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (bar.values[i] <= 0) continue;
    figures += fmt::format("; {}: {}", series[i].name, compact_number(bar.values[i]));
    segments += fmt::format(R"(<i class="{}" style="{}:{:.2f}%"></i>)", series[i].style, dimension,
                            100 * bar.values[i] / full);
  }
  return fmt::format(R"(<div role="img" title="{}">{})", html_text(figures), segments);
}

}  // namespace

std::string compact_number(double number) {
  if (number > 0 && number < 0.01) return "<0.01";
  if (number < 1) return fmt::format("{:.2g}", number);
  for (const char* suffix : {"", "k", "M", "G"}) {
    if (number < 999.5) return fmt::format("{:.3g}{}", number, suffix);
    number /= 1000;
  }
  return fmt::format("{:.0f}T", number);
}

std::string standing_bars(const std::vector<Series>& series, const std::vector<Bar>& bars,
                          std::size_t most_labels) {
  const double step = std::max(grid_step(longest_of(bars)), 0.01);
  const auto steps = static_cast<int>(std::ceil(longest_of(bars) / step));
  std::string html = legend(series, bars) + R"(<div class="plot">)";
  for (int i = 0; i <= steps; ++i) {
    html += fmt::format(R"(<p style="bottom:{:.2f}%"><span>{}</span></p>)", 100.0 * i / steps,
                        compact_number(i * step));
  }
  const std::size_t stride = (bars.size() + most_labels - 1) / most_labels;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    html += "\n" + bar_start(series, bars[i], steps * step, "height");
    if (i % stride == (stride - 1) / 2) html += "<span>" + html_text(bars[i].label) + "</span>";
    html += "</div>";
  }
  return html + "</div>\n";
}

std::string lying_bars(const std::vector<Series>& series, const std::vector<Bar>& bars) {
  const double longest = longest_of(bars);
  std::string html = legend(series, bars) + R"(<div class="bars">)";
  for (const Bar& bar : bars) {
    html +=
        fmt::format("\n<span>{}</span>{}</div><span class=\"number\">{}</span>",
                    html_text(bar.label), bar_start(series, bar, longest, "width"),
                    html_text(bar.figure.empty() ? compact_number(length_of(bar)) : bar.figure));
  }
  return html + "</div>\n";
}

}  // namespace jobmeter
