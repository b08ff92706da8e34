#include "reconciler/output/job_writers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <sstream>
#include <utility>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

double highest_of(const RunSeries& series) { return std::ranges::max(series.values).value_or(0); }

// Such as "0.2 to 15.8 of 16 cores".
std::string range_of(const RunSeries& series, std::int64_t node_count) {
  double least = highest_of(series);
  for (const auto& value : series.values) least = std::min(least, value.value_or(least));
  const auto number = [](double value) {
    return fmt::format("{:.{}f}", value, value < 100 ? 1 : 0);
  };
  return fmt::format("{} to {}{} {}{}", number(least), number(highest_of(series)),
                     series.held > 0 ? fmt::format(" of {:.4g}", series.held) : "", series.unit,
                     series.node_count < node_count
                         ? fmt::format(", on {} of {} nodes", series.node_count, node_count)
                         : "");
}

// A full block is all that the run held. A blank is a step that is not known.
std::string sparkline(const RunSeries& series) {
  constexpr std::array kBlocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double top = std::max({series.held, highest_of(series), 1e-9});
  std::string line;
  for (const auto& value : series.values) {
    line +=
        value
            ? kBlocks.at(static_cast<std::size_t>(std::lround(*value / top * (kBlocks.size() - 1))))
            : " ";
  }
  return line;
}

void print_lines(std::ostream& out, const std::vector<SummaryLine>& lines) {
  for (const auto& [label, text] : lines)
    out << fmt::format("  {:<16}{}\n", label, printable(text));
}

// What stands between backticks is to be copied, and so stays on one line.
void print_paragraph(std::ostream& out, const std::string& text, std::string_view bullet = "") {
  constexpr std::size_t kWidth = 88;
  std::istringstream words(printable(text));
  std::string line = fmt::format(" {}", bullet);
  for (std::string word; words >> word; line += " " + word) {
    for (std::string more; std::ranges::count(word, '`') == 1 && words >> more;) word += " " + more;
    if (line.size() + word.size() >= kWidth)
      out << std::exchange(line, std::string(1 + bullet.size(), ' ')) << '\n';
  }
  out << line << '\n';
}

void print_page_table(std::ostream& out, const PageTable& table, std::string_view indent) {
  std::stringstream text;
  Listing listing(text, Format::kTable, table.columns);
  for (const std::vector<Cell>& row : table.rows) listing.add(row);
  listing.finish();
  for (std::string line; std::getline(text, line);) out << indent << line << '\n';
  if (!table.footnote.empty()) print_paragraph(out, table.footnote);
}

void print_section(std::ostream& out, const PageSection& section) {
  bool is_first = section.heading.empty();
  const auto paragraph = [&]() -> std::ostream& {
    return std::exchange(is_first, false) ? out : out << '\n';
  };
  if (!section.job_heading.empty()) out << printable(section.job_heading) << '\n';
  if (!section.heading.empty()) out << '\n' << section.heading << '\n';
  print_lines(out, section.summary);
  if (!section.advice.empty()) paragraph() << "  Advice\n";
  for (const std::string& sentence : section.advice) print_paragraph(out, sentence, " -");
  if (!section.timeline.series.empty())
    paragraph() << fmt::format("  Timeline, in steps of {}\n",
                               format_duration(section.timeline.step_s));
  for (const RunSeries& series : section.timeline.series) {
    out << fmt::format("  {:<12}{}  {}\n", series.name, sparkline(series),
                       range_of(series, section.node_count));
  }
  for (const PageTable& table : section.tables)
    print_page_table(paragraph(), table, section.heading.empty() ? "" : "  ");
  if (!section.details.empty()) print_lines(paragraph(), section.details);
  for (const std::string& note : section.notes) print_paragraph(paragraph(), note);
}

std::string html_lines(const std::vector<SummaryLine>& lines) {
  std::string html;
  for (const auto& [label, text] : lines)
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", html_text(label), html_text(text));
  return html.empty() ? "" : "<dl class=\"facts\">\n" + html + "</dl>\n";
}

// What stands between backticks is to be typed.
std::string html_sentence(const std::string& sentence) {
  std::string html;
  std::istringstream parts(sentence);
  bool is_code = false;
  for (std::string part; std::getline(parts, part, '`'); is_code = !is_code)
    html += is_code ? "<code>" + html_text(part) + "</code>" : html_text(part);
  return html;
}

std::string timeline_chart(const RunSeries& series, const PageSection& section) {
  const double top = std::max(series.held, highest_of(series));
  std::vector<Bar> bars;
  for (const auto& value : series.values) {
    const std::string time = format_duration(std::ssize(bars) * section.timeline.step_s);
    const bool in_minutes = section.timeline.step_s % 60 == 0;
    bars.push_back(
        {time.substr(0, time.size() - (in_minutes ? 3 : 0)),
         {value.value_or(0), value ? std::max(series.held - *value, 0.0) : 0, value ? 0 : top}});
  }
  return fmt::format("<section><h3>{}</h3><p class=\"note\">{}</p>\n{}</section>\n", series.name,
                     html_text(range_of(series, section.node_count)),
                     standing_bars({{fmt::format("Measured, {}", series.unit), "measured"},
                                    {"Held, not used", "rest"},
                                    {"Not known", "unknown"}},
                                   bars, 4));
}

void print_html_section(std::ostream& out, const PageSection& section) {
  if (!section.job_heading.empty())
    out << "<header><h1>" << html_text(section.job_heading) << "</h1></header>\n";
  if (!section.heading.empty()) out << "<h2>" << html_text(section.heading) << "</h2>\n";
  out << html_lines(section.summary);
  for (const std::string& sentence : section.advice)
    out << "<p class=\"advice\">" << html_sentence(sentence) << "</p>\n";
  out << "<div class=\"charts\">\n";
  for (const RunSeries& series : section.timeline.series) out << timeline_chart(series, section);
  out << "</div>\n";
  for (const PageTable& table : section.tables) {
    out << html_table(table.columns, table.rows, "spaced") << "<p class=\"note\">"
        << html_text(table.footnote) << "</p>\n";
  }
  out << html_lines(section.details);
  for (const std::string& note : section.notes) out << "<p>" << html_sentence(note) << "</p>\n";
}

}  // namespace

void print_job_text(std::ostream& out, const JobPage& page) {
  for (const PageSection& section : page) {
    if (&section != &page.front() && !section.job_heading.empty()) out << '\n';
    print_section(out, section);
  }
}

void print_job_html(std::ostream& out, const JobPage& page, const std::string& title) {
  out << html_page_start(title);
  if (page.front().job_heading.empty())
    out << "<header><h1>" << html_text(title) << "</h1></header>\n";
  for (const PageSection& section : page) print_html_section(out, section);
  out << kHtmlPageEnd;
}

}  // namespace jobmeter
