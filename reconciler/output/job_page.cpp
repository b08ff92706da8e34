#include "reconciler/output/job_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <map>

#include "parsers/values.h"
#include "reconciler/analysis/advice.h"
#include "reconciler/analysis/explanation.h"
#include "reconciler/analysis/run_notes.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/units.h"
#include "reconciler/output/node_tables.h"
#include "reconciler/output/program_table.h"

namespace jobmeter {
namespace {

// A short run is `ok` whatever it logged, which would read as a verdict beside a corrected figure.
std::string describe_logged(const Run& run) {
  if (!run.logged_cput_s) return "none";
  std::string figure = format_duration(*run.logged_cput_s);
  if (run.diagnosis == Diagnosis::kOk) return figure;
  return fmt::format("{}  diagnosis: {}", figure, name_of(run.diagnosis));
}

void add_co2e(const CorrectedRun& corrected, std::optional<double> factor, PageSection& section) {
  if (!factor || !corrected.energy) return;
  const double grams = corrected.energy->joules / kJoulesPerKwh * *factor;
  const std::string amount = grams >= 999.5 ? fmt::format("{:.1f} kg", grams / 1000)
                             : grams < 0.01 ? "under 0.01 g"
                                            : fmt::format("{:.3g} g", grams);
  section.summary.push_back(
      {"CO2e", fmt::format("{} for {}, at {:.0f} g/kWh including PUE", amount,
                           meter_scope_in_words(corrected.energy->scope), *factor)});
}

void add_cost(const RunCost& cost, bool is_running, PageSection& section) {
  const Terms& terms = cost.charged.charge.terms;
  const char* const unbilled =
      terms.is_on_invoice() ? "" : ", not billed as it ended before billing started";
  const std::string none = terms.status == ChargeStatus::kReserved
                               ? "none, as its reservation is charged in its place"
                               : fmt::format("none, as it is {}", name_of(terms.status));
  section.summary.push_back(
      {"Cost",
       cost.total.empty()
           ? none
           : cost.total + (is_running ? (cost.total.ends_with("grants") ? ", so far" : " so far")
                                      : unbilled)});
  section.details.push_back(
      {"Charge", fmt::format("{}, payer {}{}", is_running ? "not yet billed" : terms.status_name(),
                             terms.payer,
                             terms.rate_id != 0 ? fmt::format(", rate {}", terms.rate_id) : "")});
  for (const std::string& working : cost.charged.workings) section.details.push_back({"", working});
  if (terms.has(kCpuAwaitsAcceptance))
    section.details.push_back(
        {"", "only the logged CPU time is billed, until the run is accepted"});
  if (terms.has(kEnergyAwaitsAcceptance))
    section.details.push_back({"", "the energy is not billed, until the run is accepted"});
}

PageSection section_of(const ExplainedRun& explained) {
  const auto& [corrected, cost, grams_per_kwh] = explained;
  const Run& run = corrected.run;
  PageSection section{.summary = summarise(corrected),
                      .advice = advise(corrected),
                      .timeline = timeline_of(corrected),
                      .node_count = run.node_count.value_or(0),
                      .programs = program_table(corrected),
                      .tables = node_tables(corrected)};
  if (!corrected.is_running) {
    section.details = {{fmt::format("Logged {}", corrected.words.cput), describe_logged(run)},
                       {fmt::format("Corrected {}", corrected.words.cput),
                        (corrected.cput_s ? format_duration(*corrected.cput_s) + "  " : "") +
                            describe_source(corrected)}};
  }
  add_co2e(corrected, grams_per_kwh, section);
  if (cost) add_cost(*cost, corrected.is_running, section);
  if (!corrected.file.empty())
    section.details.push_back(
        {"Read from", fmt::format("{}:{}", corrected.file, run.location.line)});
  section.notes = hardware_notes(corrected);
  section.notes.insert(section.notes.begin(), explain(corrected));
  for (const std::string& note : describe_flags(corrected))
    section.notes.push_back("Flagged " + note);
  return section;
}

// Since when a running job's figures have not been brought up to date.
std::string describe_freshness(const CorrectedRun& running, const JobAnswer& answer,
                               const Calendar& calendar) {
  std::int64_t latest_ms = 0;
  for (const NodeRecord& record : running.records)
    latest_ms = std::max(latest_ms, record.closed_ms);
  const std::string of_nodes = latest_ms == 0 ? ""
                                              : fmt::format("Its nodes' latest totals are of {}. ",
                                                            calendar.date_time(latest_ms / 1000));
  return boost::trim_copy(of_nodes + answer.freshness);
}

}  // namespace

void add_job_heading(const std::string& title, const CorrectedRun& corrected,
                     const JobAnswer& answer, PageSection& section) {
  const Run& run = corrected.run;
  section.job_heading = title;
  if (!run.job_name.empty()) section.job_heading += fmt::format(" ({})", run.job_name);
  std::string& owner = section.job_owner = "user " + run.user;
  if (!run.account.empty()) owner += ", account " + run.account;
  if (!run.queue.empty()) owner += fmt::format(", {} {}", corrected.words.queue, run.queue);
  if (!run.qos.empty()) owner += ", QOS " + run.qos;
  if (answer.names_clusters) owner += ", cluster " + corrected.cluster;
}

std::vector<std::string> hardware_notes(const CorrectedRun& corrected) {
  std::vector<std::string> notes;
  for (const auto& note : {explain_energy(corrected.energy, corrected.records, corrected.words),
                           explain_frequency(corrected.records)}) {
    if (note) notes.push_back(*note);
  }
  return notes;
}

JobPage job_page(const FoundJob& job, const JobAnswer& answer, const Calendar& calendar) {
  // A heterogeneous job has several parts, each with its own runs.
  std::map<std::pair<std::size_t, std::string>, std::vector<const ExplainedRun*>> parts;
  for (const ExplainedRun& one : job.runs) {
    const std::string& id = one.corrected.run.job_id;
    parts[{id.size(), id}].push_back(&one);
  }
  JobPage page;
  for (const auto& [key, runs] : parts) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const CorrectedRun& one = runs[i]->corrected;
      PageSection& section = page.emplace_back(section_of(*runs[i]));
      if (i == 0) add_job_heading("Job " + key.second, one, answer, section);
      const std::string end = !one.is_running  ? " to " + calendar.date_time(one.run.end_time)
                              : one.is_overdue ? ""
                                               : " to now";
      section.heading =
          fmt::format("Run {} of {}: {}{}, {}", i + 1, runs.size(),
                      calendar.date_time(one.run.start_time), end, describe_ending(one));
      if (const std::string text = describe_freshness(one, answer, calendar);
          one.is_running && !text.empty())
        section.summary.push_back({"Freshness", text});
      if (answer.values_units && runs[i]->cost && !runs[i]->cost->total.empty())
        section.notes.emplace_back(kUnitsValuedNote);
    }
  }
  return page;
}

}  // namespace jobmeter
