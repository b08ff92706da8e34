#include "reconciler/output/job_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <sstream>
#include <utility>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/analysis/explanation.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/hardware_page.h"

namespace jobmeter {
namespace {

std::string how_many(std::optional<std::int64_t> count, std::string_view noun) {
  return count ? counted(*count, noun) : fmt::format("an unknown number of {}s", noun);
}

// A short run is `ok` whatever it logged, which would read as a verdict beside a corrected figure.
std::string describe_logged(const Run& run) {
  if (!run.logged_cput_s) return "none";
  std::string figure = format_duration(*run.logged_cput_s);
  if (run.diagnosis == Diagnosis::kOk) return figure;
  return fmt::format("{}  diagnosis: {}", figure, name_of(run.diagnosis));
}

void print_line(std::ostream& out, std::string_view label, std::string_view text) {
  out << fmt::format("  {:<16}{}\n", label, printable(text));
}

void print_paragraph(std::ostream& out, const std::string& text) {
  constexpr std::size_t kWidth = 88;
  std::istringstream words(printable(text));
  std::string line = " ";
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + word.size() >= kWidth) out << std::exchange(line, " ") << '\n';
  }
  out << line << '\n';
}

void print_table(std::ostream& out, const std::string& table) {
  if (table.empty()) return;
  std::istringstream lines(table);
  out << '\n';
  for (std::string line; std::getline(lines, line);)
    out << (line.empty() ? "" : "  ") << line << '\n';
}

void print_heading(std::ostream& out, const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  std::string heading = "Job " + run.job_id;
  if (!run.job_name.empty()) heading += fmt::format(" ({})", run.job_name);
  heading += ", user " + run.user;
  if (!run.account.empty()) heading += ", account " + run.account;
  if (!run.queue.empty()) heading += fmt::format(", {} {}", corrected.words.queue, run.queue);
  if (!run.qos.empty()) heading += ", QOS " + run.qos;
  out << printable(heading) << '\n';
}

std::string describe_ending(const Run& run) {
  if (run.ended_by == EndedBy::kRerun) return "requeued";
  if (run.ended_by == EndedBy::kDeletion) return "deleted";
  if (run.ended_by == EndedBy::kNode) return "ended on its nodes";
  const std::string status =
      run.exit_status ? fmt::format("exit status {}", *run.exit_status) : "ended";
  if (run.outcome.value_or(Outcome::kCompleted) <= Outcome::kFailed) return status;
  std::string outcome(name_of(*run.outcome));
  std::ranges::replace(outcome, '_', ' ');
  return run.exit_status.value_or(0) == 0 ? outcome : fmt::format("{} ({})", status, outcome);
}

Cell in_seconds(std::optional<std::int64_t> microseconds) {
  return microseconds ? Cell::decimal(static_cast<double>(*microseconds) / 1e6, 2) : Cell();
}

void print_nodes(std::ostream& out, const CorrectedRun& corrected) {
  const HostList hosts(corrected.run.hosts);
  std::multimap<std::size_t, const NodeRecord*> by_place;
  for (const NodeRecord& record : corrected.records) {
    by_place.emplace(hosts.find(record.host).value_or(hosts.all().size()), &record);
  }
  for (std::size_t place = 0; place < hosts.all().size(); ++place) {
    if (!by_place.contains(place)) by_place.emplace(place, nullptr);
  }
  std::ostringstream table;
  Listing listing(table, Format::kTable,
                  {"node", "cores", "CPU s", "user s", "system s", "unclear s", "gaps"});
  for (const auto& [place, record] : by_place) {
    const Cell cores = place < hosts.all().size() ? Cell(hosts.all()[place].cores) : Cell();
    if (record == nullptr) {
      listing.add({hosts.all()[place].host, cores, {}, {}, {}, {}, "no record"});
    } else {
      listing.add(
          {record->host, cores, in_seconds(record->cpu_usec), in_seconds(record->user_usec),
           in_seconds(record->system_usec), in_seconds(record->ambiguous_usec),
           record->gaps.empty() ? "none" : fmt::format("{}", fmt::join(record->gaps, ", "))});
    }
  }
  listing.finish();
  print_table(out, table.str());
}

void print_charge(std::ostream& out, const RunCharge& charged) {
  const Terms& terms = charged.charge.terms;
  print_line(out, "Charge",
             fmt::format("{}, payer {}{}", name_of(terms.status), terms.payer,
                         terms.rate_id != 0 ? fmt::format(", rate {}", terms.rate_id) : ""));
  for (const std::string& working : charged.workings) print_line(out, "", working);
}

void print_run(std::ostream& out, const CorrectedRun& corrected,
               const std::optional<RunCharge>& charged) {
  const Run& run = corrected.run;
  std::string held =
      fmt::format("{} on {}", how_many(run.core_count, "core"), how_many(run.node_count, "node"));
  if (run.gpu_count > 0) held += " and " + how_many(run.gpu_count, "GPU");
  print_line(out, "Held", fmt::format("{} for {}", held, format_duration(run.walltime_s)));
  print_line(out, fmt::format("Logged {}", corrected.words.cput), describe_logged(run));
  print_line(out, fmt::format("Corrected {}", corrected.words.cput),
             (corrected.cput_s ? format_duration(*corrected.cput_s) + "  " : "") +
                 describe_source(corrected));
  if (charged) print_charge(out, *charged);
  print_line(out, "Read from", fmt::format("{}:{}", corrected.file, run.location.line));
  if (!corrected.records.empty()) print_nodes(out, corrected);
  out << '\n';
  print_paragraph(out, explain(corrected));
  for (const std::string& note : describe_flags(corrected)) print_paragraph(out, "Flagged " + note);
  print_table(out, hardware_table(corrected));
  for (const std::string& note : hardware_notes(corrected)) print_paragraph(out << '\n', note);
}

// Ids wrap, and clusters count alike. A requeued job may count as submitted when it was requeued.
bool is_another_job(const CorrectedRun& one, const CorrectedRun& next) {
  constexpr std::int64_t kLongestRequeueS = 3600;
  const bool was_requeued = next.run.submit_time >= one.run.start_time &&
                            next.run.submit_time <= one.run.end_time + kLongestRequeueS;
  return std::tie(one.cluster, one.run.job_id, one.run.user) !=
             std::tie(next.cluster, next.run.job_id, next.run.user) ||
         (one.run.submit_time != next.run.submit_time && !was_requeued);
}

}  // namespace

void print_job(std::ostream& out, const std::vector<CorrectedRun>& runs, const Calendar& calendar,
               const ChargeLookup& charge_of) {
  for (auto first = runs.begin(); first != runs.end();) {
    auto last = std::adjacent_find(first, runs.end(), is_another_job);
    if (last != runs.end()) ++last;
    if (first != runs.begin()) out << '\n';
    print_heading(out, *first);
    for (auto each = first; each != last; ++each) {
      const Run& run = each->run;
      out << fmt::format("\nRun {} of {}: {} to {}, {}\n", each - first + 1, last - first,
                         calendar.date_time(run.start_time), calendar.date_time(run.end_time),
                         describe_ending(run));
      print_run(out, *each, charge_of(each->run_key));
    }
    first = last;
  }
}

void print_array(std::ostream& out, const std::vector<CorrectedRun>& runs) {
  Listing listing(out, Format::kTable,
                  {"task", "first node", "ending", "walltime", "logged", "corrected", "source"});
  for (const CorrectedRun& corrected : runs) {
    const Run& run = corrected.run;
    listing.add({run.job_id, run.hosts.substr(0, run.hosts.find('*')), describe_ending(run),
                 Cell::duration(run.walltime_s), Cell::duration(run.logged_cput_s),
                 Cell::duration(corrected.cput_s),
                 corrected.cput_s ? Cell(corrected.cput_source) : Cell("")});
  }
  listing.finish();
  if (const auto times = compare_array(runs)) {
    if (!times->slow.empty()) print_table(out, slow_task_tables(*times));
    print_paragraph(out << '\n', explain(*times));
  }
  out << '\n'
      << printable(fmt::format("To have one task explained, name it: jobmeter job '{}'",
                               job_number(runs.front().run.job_id)))
      << '\n';
}

}  // namespace jobmeter
