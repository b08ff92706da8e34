#include "reconciler/output/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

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

Html legend(const std::vector<Series>& series, const std::vector<Bar>& bars) {
  Html entries;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (std::ranges::none_of(bars, [&](const Bar& bar) { return bar.values[i] > 0; })) continue;
    entries += html(R"(<span><i class="{}"></i>{}</span>)", series[i].style, series[i].name);
  }
  return html("<p class=\"legend\">{}</p>\n", entries);
}

// "p37 t5" for 37.5%. The content security policy forbids a style in an attribute.
std::string length_classes(double share) {
  const auto tenths = std::lround(1000 * (share > 0 ? std::min(share, 1.0) : 0));
  return fmt::format("p{} t{}", tenths / 10, tenths % 10);
}

Html segments(const std::vector<Series>& series, const std::vector<double>& values, double full) {
  Html all;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (values[i] > 0)
      all += html(R"(<i class="{} {}"></i>)", series[i].style, length_classes(values[i] / full));
  }
  return all;
}

// With its figures for the pointer and screen readers.
Html bar_element(const std::vector<Series>& series, const Bar& bar, double full,
                 const Html& label = {}) {
  std::string figures = bar.label;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (bar.values[i] > 0)
      figures += fmt::format("; {}: {}", series[i].name, compact_number(bar.values[i]));
  }
  return html(R"(<div role="img" title="{}">{}{}</div>)", figures,
              segments(series, bar.values, full), label);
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

Html standing_bars(const std::vector<Series>& series, const std::vector<Bar>& bars,
                   std::size_t most_labels) {
  const double top = longest_of(bars) * (1 - 1e-9);  // Shares may add up to a hair over 100.
  const double step = std::max(grid_step(top), 0.01);
  const auto steps = static_cast<int>(std::ceil(top / step));
  Html plot;
  for (int i = 0; i <= steps; ++i) {
    plot += html(R"(<p class="{}"><span>{}</span></p>)", length_classes(1.0 * i / steps),
                 compact_number(i * step));
  }
  const std::size_t stride = (bars.size() + most_labels - 1) / most_labels;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    // A narrow window has room for every other label.
    const Html label =
        i % stride == (stride - 1) / 2
            ? html(R"(<span class="{}">{}</span>)",
                   i / stride % 2 == 1 && most_labels > 3 ? "spare" : "", bars[i].label)
            : Html();
    plot += bar_element(series, bars[i], steps * step, label);
  }
  return html("{}<div class=\"plot\">{}</div>\n", legend(series, bars), plot);
}

Html lying_bars(const std::vector<Series>& series, const std::vector<Bar>& bars) {
  const double longest = longest_of(bars);
  Html rows;
  for (const Bar& bar : bars) {
    rows += html("\n<span>{}</span>{}<span class=\"number\">{}</span>", bar.label,
                 bar_element(series, bar, longest),
                 bar.figure.empty() ? compact_number(length_of(bar)) : bar.figure);
  }
  return html("{}<div class=\"bars\">{}</div>\n", legend(series, bars), rows);
}

Html gauge(const std::vector<Series>& series, const std::vector<double>& values, double full) {
  return html(R"(<span class="gauge">{}</span>)", segments(series, values, full));
}

}  // namespace jobmeter
