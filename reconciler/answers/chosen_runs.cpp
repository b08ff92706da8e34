#include "reconciler/answers/chosen_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "reconciler/billing/charge.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/running_jobs.h"

namespace jobmeter {
namespace {

struct RunField {
  const char* name;
  std::string_view (*of)(const ReportedRun&);
};

template <auto Field>
std::string_view field_of(const ReportedRun& run) {
  return run.*Field;
}

constexpr std::array<RunField, 8> kFields = {
    {{"user", field_of<&ReportedRun::user>},
     {"group", field_of<&ReportedRun::group>},
     {"account", field_of<&ReportedRun::account>},
     {"payer", field_of<&ReportedRun::payer>},
     {"queue", field_of<&ReportedRun::queue>},
     {"cluster", field_of<&ReportedRun::cluster>},
     {"application", field_of<&ReportedRun::application>},
     {"ended-by",
      [](const ReportedRun& run) -> std::string_view { return name_of(run.ended_by); }}}};

class WantedFields {
 public:
  explicit WantedFields(const RunChoice& choice) {
    for (const RunField& field : kFields) {
      if (const auto value = choice.filter(field.name)) wanted_.emplace_back(field, *value);
    }
  }

  bool are_in(const ReportedRun& run) const {
    return std::ranges::all_of(wanted_,
                               [&](const auto& one) { return one.first.of(run) == one.second; });
  }

 private:
  std::vector<std::pair<RunField, std::string>> wanted_;
};

void name_parents(ReportedRun& run, const Payers& payers) {
  constexpr int kMostLevels = 32;  // Dated rules can make a loop.
  run.parent_payer = run.top_payer = run.payer;
  for (int level = 0; level < kMostLevels; ++level) {
    const std::string_view parent = payers.detail(RuleKind::kParent, run.top_payer, run.start_time);
    if (parent.empty()) return;
    if (level == 0) run.parent_payer = parent;
    run.top_payer = parent;
  }
}

void add_charge(ReportedRun& run, const Charge& charge, std::string_view unit,
                const Policy& policy) {
  run.payer = charge.terms.payer;
  name_parents(run, policy.payers);
  run.occupied_core_s = core_s_occupied_by(run, policy);
  const auto amounts = amounts_of(charge, policy);
  const auto found = amounts.find(unit);
  run.billed = !amounts.empty();
  run.cost = found == amounts.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::vector<std::string> run_filter_names() {
  std::vector<std::string> names;
  names.reserve(kFields.size());
  for (const RunField& field : kFields) names.emplace_back(field.name);
  return names;
}

std::optional<std::string> RunChoice::filter(const std::string& name) const {
  const auto found = filters.find(name);
  return found == filters.end() ? std::nullopt : std::optional(found->second);
}

ChosenRuns::ChosenRuns(const Database& database, RunChoice choice)
    : database_(database),
      choice_(std::move(choice)),
      caveats_(caveats_on_runs(database, choice_.window.period, "these figures may be partial")) {}

void ChosenRuns::for_each(const ReportWindow& window, bool by_node,
                          const std::function<void(const ReportedRun&)>& visit) {
  const Policy& policy = policy_of(database_);
  const WantedFields wanted(choice_);
  bool any = false;
  const bool with_nodes = by_node || policy.has_whole_node_rate();
  for_each_run_during(database_, window.period, with_nodes, [&](ReportedRun& run) {
    const Charge charge = charge_for(run, policy);
    add_charge(run, charge, choice_.unit.code, policy);
    if (!wanted.are_in(run)) return;
    any = true;
    visit(run);
  });
  if (!any && window.period.end == choice_.window.period.end)
    caveats_.emplace_back("no run matches");
}

void ChosenRuns::for_each_running(std::int64_t time,
                                  const std::function<void(const ReportedRun&)>& visit) const {
  if (choice_.filter("ended-by")) return;
  const Policy& policy = policy_of(database_);
  const WantedFields wanted(choice_);
  for_each_job_due_after(database_, time - UnendedJob::kGraceS, [&](const BillableRun& running) {
    ReportedRun job{running};
    assume_full_use(job, std::max<std::int64_t>(time - job.start_time, 0));
    job.payer = policy.payers.payer_of(job).payer;
    job.occupied_core_s = core_s_occupied_by(job, policy);
    if (wanted.are_in(job)) visit(job);
  });
}

std::string ChosenRuns::selection() const {
  std::string text;
  for (const RunField& field : kFields) {
    if (const auto value = choice_.filter(field.name))
      text += fmt::format("Only {} {}. ", field.name, *value);
  }
  return text;
}

}  // namespace jobmeter
