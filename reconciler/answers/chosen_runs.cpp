#include "reconciler/answers/chosen_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "reconciler/answers/running_jobs.h"
#include "reconciler/billing/charge.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/stored_sums.h"

namespace jobmeter {
namespace {

constexpr std::string_view kEffect = "these figures may be partial";

struct RunField {
  const char* name;
  std::string_view (*of)(const UsePart&);  // Null for `under`.
};

template <auto Field>
std::string_view field_of(const UsePart& part) {
  return part.*Field;
}

std::string_view outcome_of_part(const UsePart& part) {
  return part.outcome ? name_of(*part.outcome) : "";
}

constexpr auto kFields = std::to_array<RunField>(
    {{"user", field_of<&UsePart::user>},
     {"group", field_of<&UsePart::group>},
     {"account", field_of<&UsePart::account>},
     {"payer", field_of<&UsePart::payer>},
     {"under", nullptr},
     {"queue", field_of<&UsePart::queue>},
     {"qos", field_of<&UsePart::qos>},
     {"cluster", field_of<&UsePart::cluster>},
     {"application", field_of<&UsePart::application>},
     {"outcome", outcome_of_part},
     {"ended-by", [](const UsePart& part) -> std::string_view { return name_of(part.ended_by); }}});

// Gives parts their names and costs, and hands on those that the choice wants.
class PartSieve {
 public:
  PartSieve(const Database& database, const RunChoice& choice, PartVisitor visit,
            PartVisitor before_choosing = nullptr)
      : database_(database),
        policy_(policy_of(database)),
        unit_(choice.unit.code),
        top_(choice.filter("under")),
        visit_(std::move(visit)),
        before_choosing_(std::move(before_choosing)) {
    for (const Cluster& cluster : database.clusters()) clusters_[cluster.id] = cluster.name;
    for (const RunField& field : kFields) {
      const auto value = choice.filter(field.name);
      if (!value || field.of == nullptr) continue;
      wanted_.emplace_back(
          field, field.of == outcome_of_part ? outcomes_meant_by({*value}) : std::vector{*value});
    }
  }

  void take(UsePart& part) {
    part.cluster = part.run != nullptr ? part.run->cluster : clusters_[part.cluster_id];
    part.application = application_of(part.program_id);
    if (before_choosing_) before_choosing_(part);
    const auto fits = [&](const auto& one) {
      return std::ranges::count(one.second, one.first.of(part)) > 0;
    };
    if (!std::ranges::all_of(wanted_, fits) ||
        (top_ && !policy_.payers.is_at_or_below(part.payer, *top_, part.start_time)))
      return;
    for (const auto& [unit, charged, idle] : part.amounts) {
      const std::optional<Price> list = list_price_for(part, unit);
      add_if_known(part.usage.cost, value_in(unit_, charged, unit, list, policy_));
      if (part.usage.waste.runs > 0)
        add_if_known(part.usage.waste.idle_cost, value_in(unit_, idle, unit, list, policy_));
    }
    visit_(part);
  }

  void take_run(const ReportedRun& run, const WasteRule& rule) {
    const Charge charge = charge_for(run, policy_);
    set_to_run(of_run_, run, charge, policy_, rule);
    take(of_run_);
  }

 private:
  std::string_view application_of(std::int64_t program_id) {
    if (program_id == 0) return "";
    const auto [entry, is_new] = applications_.try_emplace(program_id);
    if (is_new) entry->second = application_of_program(database_, program_id);
    return entry->second;
  }

  // Invoices price units in the month in which their run ended.
  std::optional<Price> list_price_for(const UsePart& part, std::string_view unit) {
    if (policy_.prices.empty()) return std::nullopt;
    if (part.end_time < month_.begin || part.end_time >= month_.end) {
      month_name_ = database_.calendar().month(part.end_time);
      month_ = database_.calendar().period(month_name_).value_or(Period());
      prices_.clear();
    }
    const auto found = prices_.find(std::tuple(unit, part.charged_class));
    if (found != prices_.end()) return found->second;
    return prices_[{std::string(unit), std::string(part.charged_class)}] =
               list_price(unit, part.charged_class, month_name_, policy_);
  }

  const Database& database_;
  const Policy& policy_;
  std::string unit_;
  std::optional<std::string> top_;
  PartVisitor visit_;
  PartVisitor before_choosing_;
  std::vector<std::pair<RunField, std::vector<std::string>>> wanted_;
  std::map<std::int64_t, std::string> clusters_;
  std::map<std::int64_t, std::string> applications_;
  Period month_;
  std::string month_name_;
  std::map<std::tuple<std::string, std::string>, std::optional<Price>, ByTwoNames> prices_;
  UsePart of_run_;
};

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
      caveats_(caveats_on_runs(database, choice_.window.period, kEffect)) {}

void ChosenRuns::for_each(const ReportWindow& window, const Detail& detail,
                          const PartVisitor& visit) {
  bool any = false;
  PartSieve sieve(
      database_, choice_,
      [&](const UsePart& part) {
        const Share share = any ? Share() : share_in(window, part);
        any = share.ends || share.of_time > 0;
        visit(part);
      },
      detail.before_choosing);
  if (detail.of_each_run || !detail.waste_rule.is_usual()) {
    for_each_run_during(database_, window.period,
                        detail.of_each_run || policy_of(database_).has_whole_node_rate(),
                        [&](const ReportedRun& run) { sieve.take_run(run, detail.waste_rule); });
  } else {
    const auto narrowing = [&](const char* name) {
      return detail.before_choosing ? std::nullopt : choice_.filter(name);
    };
    for_each_summed_part(database_, window, narrowing("user"), narrowing("payer"),
                         [&](UsePart& part) { sieve.take(part); });
  }
  if (window.period.end == choice_.window.period.end) {
    if (any) return;
    caveats_.emplace_back(kNoRunMatches);
    if (const auto payer = choice_.filter("payer");
        payer && policy_of(database_).payers.ever_below(*payer).size() > 1)
      caveats_.push_back(
          fmt::format("--payer leaves out the payers below {}; --under takes them in", *payer));
    return;
  }
  for (const std::string& caveat : caveats_on_runs(database_, window.period, kEffect)) {
    if (std::ranges::count(caveats_, caveat) == 0)
      caveats_.push_back("in the previous period, " + caveat);
  }
}

UsageTable ChosenRuns::usage_by(const ReportKeys& keys, const ReportWindow& window,
                                const WasteRule& rule) {
  UsageTable usage(keys, window, database_.calendar(), policy_of(database_).payers);
  for_each(window, {usage.is_by_node(), rule}, [&](const UsePart& part) { usage.add(part); });
  return usage;
}

void ChosenRuns::add_worst_runs(WasteFinder& finder) const {
  PartSieve sieve(database_, choice_, [&](const UsePart& part) { finder.add(part); });
  for_each_run_of_sums(database_, finder.sums_to_open(), policy_of(database_).has_whole_node_rate(),
                       [&](const ReportedRun& run) { sieve.take_run(run, {}); });
}

void ChosenRuns::for_each_running(std::int64_t time, std::int64_t due_after, const Detail& detail,
                                  const PartVisitor& visit) const {
  if (choice_.filter("ended-by") || choice_.filter("outcome")) return;
  PartSieve sieve(database_, choice_, visit, detail.before_choosing);
  for_each_job_due_after(database_, due_after, [&](const BillableRun& running) {
    ReportedRun job{running};
    assume_full_use(job, job.running_s_at(time));
    sieve.take_run(job, {});
  });
}

void ChosenRuns::for_each_running_as_measured(std::int64_t now, const WasteRule& rule,
                                              const PartVisitor& visit) const {
  PartSieve sieve(database_, choice_, visit);
  for_each_job_as_measured(database_, now, [&](const ReportedRun& job, const CorrectedRun&) {
    sieve.take_run(job, rule);
  });
}

std::string ChosenRuns::selection() const {
  std::string text;
  for (const RunField& field : kFields) {
    const auto value = choice_.filter(field.name);
    if (!value) continue;
    const bool is_top = field.of == nullptr;
    text += fmt::format("Only {} {}{}. ", is_top ? "payer" : field.name, *value,
                        is_top && policy_of(database_).payers.ever_below(*value).size() > 1
                            ? " and the payers below it"
                            : "");
  }
  return text;
}

}  // namespace jobmeter
