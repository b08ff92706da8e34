#include "reconciler/schedulers/slurm/budget_case.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/wording.h"

namespace jobmeter {

void Notes::add(const std::string& sentence, const std::string& whom) {
  auto note = std::ranges::find_if(notes_, [&](const auto& one) { return one.first == sentence; });
  if (note == notes_.end()) note = notes_.insert(note, {sentence, {}});
  if (std::ranges::count(note->second, whom) == 0) note->second.push_back(whom);
}

std::vector<std::string> Notes::sentences() const {
  std::vector<std::string> all;
  all.reserve(notes_.size());
  for (const auto& [sentence, whom] : notes_)
    all.push_back(fmt::format("For {}: {}", first_few(whom), sentence));
  return all;
}

void BudgetCase::record(const std::string& what, const std::string& reason,
                        std::optional<std::int64_t> waiting) const {
  wanted.enforcements.push_back({budget.payer, budget.unit, budget.limit_id, request.cluster,
                                 reason, fmt::format("On {}, {}.", request.cluster, what), waiting,
                                 request.now});
}

bool BudgetCase::may_write(const Association& one, const std::string& setting) const {
  const std::string value = one.value_of(setting);
  const auto own = request.own.find({one.name, "", setting});
  return value.empty() || (own != request.own.end() &&
                           (value == own->second.written || value == own->second.previous ||
                            value == own->second.original));
}

bool BudgetCase::is_held_by(const std::string& setting, const JobRequest& job) const {
  const SlurmQos& qos = controller.qos_named(job.qos);
  if (qos.settings.contains(setting) ||
      controller.qos_of_partition(job.queue).settings.contains(setting))
    return false;
  if (setting == kJobsSetting) return true;
  if (setting.starts_with(kCapSetting) && qos.usage_factor == 0 && qos.factor_counts_at_start)
    return false;
  return tres_count(job, prices.tres) > 0;
}

std::string BudgetCase::free_kinds_where(const std::function<bool(const JobRequest&)>& test) const {
  std::set<std::string> kinds;
  for (const PricedJob& priced : prices.jobs) {
    if (priced.is_free() && test(*priced.job)) kinds.insert(kind_of(*priced.job));
  }
  return first_few(std::vector<std::string>(kinds.begin(), kinds.end()));
}

CaseMaker::CaseMaker(const LimitRequest& request, const Controller& controller,
                     const Associations& associations)
    : request_(request), controller_(controller), pricer_(controller, request) {
  for (const Association& one : associations.all()) {
    if (one.is_user()) continue;
    const std::string& payer = payers_[one.name.account] = request.payer_of(one.name.account);
    if (one.parent != nullptr) accounts_by_payer_.emplace(payer, &one);
  }
}

bool CaseMaker::draws_on(const Association& one, const Budget& budget) const {
  if (one.parent == nullptr || !budget.payers.contains(payers_.at(one.name.account))) return false;
  if (!budget.user.empty()) return one.name.user == budget.user;
  return std::ranges::all_of(one.children,
                             [&](const Association* child) { return draws_on(*child, budget); });
}

BudgetCase CaseMaker::case_of(const Budget& budget, WantedLimits& wanted, Notes& notes) {
  BudgetCase one{budget, request_, controller_, wanted, notes};
  PayerNames payers;
  for (const std::string& payer : budget.payers) {
    for (auto [at, end] = accounts_by_payer_.equal_range(payer); at != end; ++at) {
      const Association& account = *at->second;
      const std::size_t tops_before = one.tops.size();
      const bool is_whole = draws_on(account, budget);
      if (is_whole && !draws_on(*account.parent, budget)) one.tops.push_back(&account);
      for (const Association* child : account.children) {
        if (!is_whole && child->is_user() && draws_on(*child, budget)) one.tops.push_back(child);
      }
      if (is_whole || one.tops.size() > tops_before) payers.insert(payer);
      if (!is_whole && budget.user.empty() && one.tops.size() > tops_before)
        one.note(
            "An account is not capped as a whole where others below it draw on other balances. "
            "Its own users are limited instead.");
    }
  }
  for (const Association* top : one.tops) top->add_with_all_below(one.all);
  std::set<std::string> allowed_qos;
  for (const Association* each : one.all) allowed_qos.merge(each->qos(request_.own).allowed);
  one.prices = pricer_.prices_for(budget, payers, allowed_qos);
  return one;
}

}  // namespace jobmeter
