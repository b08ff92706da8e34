#include "reconciler/schedulers/slurm/demotion.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "parsers/text.h"

namespace jobmeter {

void demote(const BudgetCase& one) {
  const std::string& lower = one.request.when_spent.qos;
  if (!one.controller.qos.contains(lower))
    throw std::runtime_error(fmt::format("Slurm has no QOS '{}', which --when-spent names", lower));
  if (!one.controller.enforced.contains("qos"))
    one.note(
        "A demoted user can still name any QOS, as AccountingStorageEnforce in slurm.conf lacks "
        "`qos`.");
  one.record(
      fmt::format("jobs go to the QOS {} {}", lower,
                  one.budget.is_spent() ? "until more is available" : "once nothing is available"));
  // A cap that has become a grant would hold the jobs that are to be demoted.
  for (const Association* top : one.tops) {
    const auto own = one.request.own.find({top->name, "", setting_for(kCapSetting, kBillingTres)});
    if (own != one.request.own.end() && own->second.imported) one.wanted.values[own->first] = {};
  }
  if (!one.budget.is_spent()) return;
  std::set<std::string> paid_qos;
  for (const PricedJob& priced : one.prices.jobs) {
    if (!priced.is_free()) paid_qos.insert(priced.job->qos);
  }
  for (const Association* each : one.all) {
    const bool inherits = each->value_of(kQosSetting).empty() &&
                          !one.request.own.contains({each->name, "", kQosSetting});
    if (inherits && std::ranges::count(one.tops, each) == 0) continue;
    std::set<std::string> kept = each->qos(one.request.own).allowed;
    std::string& wanted = one.wanted.values[{each->name, "", kQosSetting}].text;
    // It may be demoted for another budget too.
    const std::vector<std::string_view> earlier = split(wanted, ",|");
    std::erase_if(kept, [&](const std::string& qos) {
      return paid_qos.contains(qos) || (!wanted.empty() && std::ranges::count(earlier, qos) == 0);
    });
    kept.insert(lower);
    wanted = fmt::format("{}|{}", fmt::join(kept, ","), lower);
  }
  const std::string kinds = one.free_kinds_where(
      [&](const JobRequest& job) { return job.qos != lower && paid_qos.contains(job.qos); });
  if (!kinds.empty()) {
    one.note(fmt::format(
        "Jobs in {} that cost no {} are demoted too, as their QOS also has jobs that pay.", kinds,
        one.budget.unit));
  }
}

}  // namespace jobmeter
