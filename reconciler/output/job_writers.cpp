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
#include "reconciler/output/paragraph.h"

namespace jobmeter {
namespace {

double highest_of(const RunSeries& series) { return std::ranges::max(series.values).value_or(0); }

// Such as "0.2 to 15.8 of 16 cores".
std::string range_of(const RunSeries& series, std::int64_t node_count) {
  double least = highest_of(series);
  for (const auto& value : series.values) least = std::min(least, value.value_or(least));
  // With one decimal, a job's few MiB would read as nothing.
  const int decimals = highest_of(series) > 0 && highest_of(series) < 0.1 ? 3 : 1;
  const auto number = [&](double value) {
    return fmt::format("{:.{}f}", value, value < 100 ? decimals : 0);
  };
  std::string_view unit = series.unit;
  if (series.given == 1 && unit.ends_with('s')) unit.remove_suffix(1);
  return fmt::format("{} to {}{} {}{}", number(least), number(highest_of(series)),
                     series.given > 0 ? fmt::format(" of {:.4g}", series.given) : "", unit,
                     series.node_count < node_count
                         ? fmt::format(", on {} of {} nodes", series.node_count, node_count)
                         : "");
}

// A full block is all that the run held. A blank is a step that is not known.
std::string sparkline(const RunSeries& series) {
  constexpr std::array kBlocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double top = std::max({series.given, highest_of(series), 1e-9});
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

void print_paragraph(std::ostream& out, const std::string& text, std::string_view bullet = "") {
  constexpr std::size_t kWidth = 88;
  out << wrapped(text, kWidth, fmt::format(" {} ", bullet));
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
  bool is_first = section.heading.empty() && section.summary.empty();
  const auto paragraph = [&]() -> std::ostream& {
    return std::exchange(is_first, false) ? out : out << '\n';
  };
  if (!section.job_heading.empty())
    out << printable(section.job_heading + ", " + section.job_owner) << '\n';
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
  if (section.programs) print_page_table(paragraph(), *section.programs, "  ");
  for (const PageTable& table : section.tables)
    print_page_table(paragraph(), table, section.heading.empty() ? "" : "  ");
  if (!section.details.empty()) print_lines(paragraph(), section.details);
  for (const std::string& note : section.notes) print_paragraph(paragraph(), note);
}

Html html_lines(const std::vector<SummaryLine>& lines) {
  Html all;
  for (const auto& [label, text] : lines) all += html("<dt>{}</dt><dd>{}</dd>\n", label, text);
  return all.empty() ? all : html("<dl class=\"facts\">\n{}</dl>\n", all);
}

Html timeline_chart(const RunSeries& series, const PageSection& section) {
  const double top = std::max(series.given, highest_of(series));
  std::vector<Bar> bars;
  for (const auto& value : series.values) {
    const std::string time = format_duration(std::ssize(bars) * section.timeline.step_s);
    const bool in_minutes = section.timeline.step_s % 60 == 0;
    bars.push_back(
        {time.substr(0, time.size() - (in_minutes ? 3 : 0)),
         {value.value_or(0), value ? std::max(series.given - *value, 0.0) : 0, value ? 0 : top}});
  }
  return html("<section><h3>{}</h3><p class=\"note\">{}</p>\n{}</section>\n", series.name,
              range_of(series, section.node_count),
              standing_bars({{fmt::format("Measured, {}", series.unit), "measured"},
                             {"Held, not used", "rest"},
                             {"Not known", "unknown"}},
                            bars, 4));
}

Html html_of_section(const PageSection& section) {
  Html all;
  if (!section.job_heading.empty())
    all += html_header({}, section.job_heading, section.job_owner, section.job_links);
  if (!section.heading.empty()) all += html("<h2>{}</h2>\n", section.heading);
  all += html_lines(section.summary);
  for (const std::string& sentence : section.advice)
    all += html("<p class=\"advice\">{}</p>\n", html_sentence(sentence));
  Html charts;
  for (const RunSeries& series : section.timeline.series) charts += timeline_chart(series, section);
  if (!charts.empty()) {
    all += html("<div class=\"charts timeline\">\n{}</div>\n", charts) +
           html_note(fmt::format(
               "Time since its start, as {}, in steps of {}.",
               section.timeline.step_s % 60 == 0 ? "hours:minutes" : "hours:minutes:seconds",
               format_duration(section.timeline.step_s)));
  }
  if (const auto& programs = section.programs) {
    all += html("<h3>Programs</h3>\n") + html_table(programs->columns, programs->rows, "spaced") +
           html_note(programs->footnote);
  }
  if (!section.heading.empty() && !section.tables.empty()) all += html("<h3>On its nodes</h3>\n");
  for (const PageTable& table : section.tables)
    all += html_table(table.columns, table.rows, "spaced") + html_note(table.footnote);
  if (!section.details.empty()) all += html("<h3>Behind the figures</h3>\n");
  all += html_lines(section.details);
  for (const std::string& note : section.notes) all += html("<p>{}</p>\n", html_sentence(note));
  return all;
}

}  // namespace

void print_job_text(std::ostream& out, const JobPage& page) {
  for (const PageSection& section : page) {
    if (&section != &page.front() && !section.job_heading.empty()) out << '\n';
    print_section(out, section);
  }
}

Html html_job(const JobPage& page, const std::string& title) {
  Html all = page.front().job_heading.empty() ? html_header({}, title, {}) : Html();
  for (const PageSection& section : page) all += html_of_section(section);
  return all;
}

void print_job_html(std::ostream& out, const JobPage& page, const std::string& title) {
  out << html_page_start(title) << html_job(page, title) << html_page_end();
}

}  // namespace jobmeter
