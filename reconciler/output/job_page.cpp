#include "reconciler/output/job_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/analysis/advice.h"
#include "reconciler/analysis/explanation.h"
#include "reconciler/analysis/run_notes.h"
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

void add_job_heading(const CorrectedRun& corrected, PageSection& section) {
  const Run& run = corrected.run;
  section.job_heading = "Job " + run.job_id;
  if (!run.job_name.empty()) section.job_heading += fmt::format(" ({})", run.job_name);
  std::string& owner = section.job_owner = "user " + run.user;
  if (!run.account.empty()) owner += ", account " + run.account;
  if (!run.queue.empty()) owner += fmt::format(", {} {}", corrected.words.queue, run.queue);
  if (!run.qos.empty()) owner += ", QOS " + run.qos;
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
      {"Cost", cost.total.empty() ? none : cost.total + (is_running ? " so far" : unbilled)});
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

PageSection section_of(const CorrectedRun& corrected, const RunCosts& costs) {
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
  add_co2e(corrected, costs.grams_per_kwh, section);
  if (costs.cost) add_cost(*costs.cost, corrected.is_running, section);
  section.details.push_back(
      {kSourceLabel, fmt::format("{}:{}", corrected.file, run.location.line)});
  section.notes = hardware_notes(corrected);
  section.notes.insert(section.notes.begin(), explain(corrected));
  for (const std::string& note : describe_flags(corrected))
    section.notes.push_back("Flagged " + note);
  return section;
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

std::string describe_ending(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  if (corrected.is_running) return "running";
  if (run.ended_by == EndedBy::kRerun) return "requeued";
  if (run.ended_by == EndedBy::kDeletion) return "deleted";
  if (run.ended_by == EndedBy::kNode) return "ended on its nodes";
  std::string status = run.exit_status ? fmt::format("exit status {}", *run.exit_status) : "ended";
  if (run.outcome.value_or(Outcome::kCompleted) <= Outcome::kFailed) return status;
  std::string outcome(name_of(*run.outcome));
  std::ranges::replace(outcome, '_', ' ');
  return run.exit_status.value_or(0) == 0 ? outcome : fmt::format("{} ({})", status, outcome);
}

std::vector<std::string> hardware_notes(const CorrectedRun& corrected) {
  std::vector<std::string> notes;
  for (const auto& note : {explain_energy(corrected.energy, corrected.records, corrected.words),
                           explain_frequency(corrected.records)}) {
    if (note) notes.push_back(*note);
  }
  return notes;
}

JobPage job_page(const std::vector<CorrectedRun>& runs, const Calendar& calendar,
                 const std::vector<RunCosts>& costs) {
  JobPage page;
  for (auto first = runs.begin(); first != runs.end();) {
    auto last = std::adjacent_find(first, runs.end(), is_another_job);
    if (last != runs.end()) ++last;
    for (auto each = first; each != last; ++each) {
      PageSection& section = page.emplace_back(
          section_of(*each, costs.at(static_cast<std::size_t>(each - runs.begin()))));
      if (each == first) add_job_heading(*each, section);
      section.heading =
          fmt::format("Run {} of {}: {} to {}, {}", each - first + 1, last - first,
                      calendar.date_time(each->run.start_time),
                      each->is_running ? "now" : calendar.date_time(each->run.end_time),
                      describe_ending(*each));
    }
    first = last;
  }
  return page;
}

}  // namespace jobmeter
