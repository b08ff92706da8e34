#include "reconciler/answers/run_overview.h"

#include "reconciler/answers/running_jobs.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// True if it is new.
bool note_name(std::set<std::string, std::less<>>& names, std::string_view name) {
  return !name.empty() && !names.contains(name) && names.emplace(name).second;
}

}  // namespace

PartVisitor name_collector(NamesInUse& names, const Payers& payers) {
  return [&payers, &users = names["user"], &paying = names["payer"], &accounts = names["account"],
          &queues = names["queue"], &clusters = names["cluster"],
          last_sum = std::int64_t{0}](const UsePart& part) mutable {
    note_name(accounts, part.account);
    note_name(queues, part.queue);
    note_name(clusters, part.cluster);
    if (part.run == nullptr && std::exchange(last_sum, part.sum_id) == part.sum_id) return;
    note_name(users, part.user);
    if (!note_name(paying, part.payer)) return;
    for (const std::string& above : payers.ancestors_of(part.payer, part.start_time))
      note_name(paying, above);
  };
}

RunOverview overview_of_ended(ChosenRuns& runs) {
  RunOverview overview;
  const ReportWindow window{runs.choice().window.period, true};
  runs.for_each(
      window,
      {.before_choosing = name_collector(overview.names, policy_of(runs.database()).payers)},
      [&](const UsePart& part) { overview.total.add(part.usage); });
  return overview;
}

RunOverview overview_of_running(const ChosenRuns& runs, std::int64_t now) {
  RunOverview overview;
  runs.for_each_running(
      now, now - kLongestOverrunS - 1,
      {.before_choosing = name_collector(overview.names, policy_of(runs.database()).payers)},
      [&](const UsePart& part) { overview.total.add(part.usage); });
  return overview;
}

}  // namespace jobmeter
