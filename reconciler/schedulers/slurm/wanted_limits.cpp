#include "reconciler/schedulers/slurm/wanted_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "parsers/values.h"
#include "reconciler/model/wording.h"
#include "reconciler/schedulers/slurm/job_prices.h"

namespace jobmeter {
namespace {

using AssociationList = std::vector<const Association*>;

// What squeue shows for a job that the setting holds back.
std::string reason_for(const std::string& setting) {
  if (setting == kJobsSetting) return "AssocGrpJobsLimit";
  return fmt::format("AssocGrp{}{}", setting.ends_with(kGpuTres) ? "GRES" : "Billing",
                     setting.starts_with(kCapSetting) ? "Minutes" : "");
}

std::int64_t minutes_in(const TresCounts& counts, const std::string& tres) {
  const auto found = counts.find(tres);
  return found == counts.end() ? 0 : found->second;
}

void add_with_all_below(const Association& top, AssociationList& all) {
  all.push_back(&top);
  for (const Association* child : top.children) add_with_all_below(*child, all);
}

// One budget, on its way to settings.
struct Case {
  const Budget& budget;
  AssociationList tops;  // All that lies below them draws on the budget.
  AssociationList all;
  JobPrices prices;
  std::set<std::string> settings;  // Those that hold its jobs back.
};

class LimitChooser {
 public:
  LimitChooser(const LimitRequest& request, const Controller& controller,
               const Associations& associations, Notes& notes)
      : request_(request),
        controller_(controller),
        cluster_(request.cluster),
        notes_(notes),
        pricer_(controller, request) {
    for (const Association& one : associations.all()) {
      if (!one.is_user() && one.parent != nullptr)
        accounts_by_payer_.emplace(payers_[one.name.account] = request.payer_of(one.name.account),
                                   &one);
    }
    for (const PendingJob& job : controller.pending) {
      pending_.emplace(
          associations.of_job({job.request.account, job.request.user, job.request.queue}), &job);
    }
    for (const JobRequest& job : request.running_jobs)
      count_as_reserved(job, associations.of_job({job.account, job.user, job.queue}));
  }

  void choose_for(const Budget& budget) {
    Case one = case_of(budget);
    // Where a shared grant is capped as a whole, its holder needs no account of its own.
    const bool is_first = seen_.emplace(budget.payer, budget.unit, budget.limit_id).second;
    if (one.tops.empty() && is_first)
      note(fmt::format("No user on {} draws on this balance, so nothing is set for it.", cluster_),
           one);
    if (one.tops.empty() || std::ranges::all_of(one.prices.jobs, &PricedJob::is_free)) return;
    if (!request_.when_spent.qos.empty()) return demote(one);
    if (!controller_.enforced.contains("limits")) {
      return note(
          "Slurm holds no job to any limit, as AccountingStorageEnforce in slurm.conf lacks "
          "`limits`. Set it to `safe`.",
          one);
    }
    const std::string cap = setting_for(kCapSetting, one.prices.tres);
    const bool slips_past_cap = std::ranges::any_of(one.prices.jobs, [&](const PricedJob& priced) {
      return !priced.is_free() && !is_held_by(cap, *priced.job, one);
    });
    for (const Association* top : one.tops) {
      const bool is_capped = set_cap(*top, cap, one);
      if (budget.is_spent() && (!is_capped || slips_past_cap)) stop(*top, one);
    }
    if (one.settings.contains(cap)) note_how_exact(one, slips_past_cap);
    const bool refuses = budget.is_spent() && request_.when_spent.refuses && refuse(one);
    if (one.settings.empty()) {
      if (!budget.is_spent()) record(one, "jobs wait once nothing is available");
      return;
    }
    note_free_jobs_held(one);
    record_waiting(one, one.settings.contains(cap) ? cap : *one.settings.begin(), refuses);
  }

  WantedLimits wanted;

 private:
  void note(const std::string& sentence, const Case& one) { notes_.add(sentence, one.budget.name); }

  // Slurm reserves for running jobs itself, and the budgets have done so too. So Slurm's share is
  // given back. It adds their use only now and then, and holds that much more until it does.
  void count_as_reserved(const JobRequest& job, const Association* association) {
    const std::int64_t elapsed_s = std::max<std::int64_t>(request_.now - job.time, 0);
    const std::int64_t ahead_s =
        job.walltime_s > 0 ? std::max<std::int64_t>(job.walltime_s - elapsed_s, 0) : INT32_MAX;
    const double minutes =
        static_cast<double>(ahead_s + std::min(elapsed_s, 2 * controller_.usage_period_s)) / 60 *
        controller_.qos_named(job.qos).usage_factor;
    for (; association != nullptr; association = association->parent) {
      for (const char* tres : {kBillingTres, kGpuTres})
        reserved_minutes_[{association, tres}] +=
            minutes * static_cast<double>(tres_count(job, tres));
    }
  }

  bool draws_on(const Association& one, const Budget& budget) const {
    if (one.parent == nullptr || !budget.payers.contains(payers_.at(one.name.account)))
      return false;
    if (!budget.user.empty()) return one.name.user == budget.user;
    return std::ranges::all_of(one.children,
                               [&](const Association* child) { return draws_on(*child, budget); });
  }

  Case case_of(const Budget& budget) {
    Case one{budget};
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
          note(
              "An account is not capped as a whole where others below it draw on other balances. "
              "Its own users are limited instead.",
              one);
      }
    }
    for (const Association* top : one.tops) add_with_all_below(*top, one.all);
    std::set<std::string> allowed_qos;
    for (const Association* each : one.all) allowed_qos.merge(each->qos(request_.own).allowed);
    one.prices = pricer_.prices_for(budget, payers, allowed_qos);
    return one;
  }

  bool may_write(const Association& one, const std::string& setting) const {
    const std::string value = one.value_of(setting);
    const auto own = request_.own.find({one.name, "", setting});
    return value.empty() || (own != request_.own.end() &&
                             (value == own->second.written || value == own->second.previous ||
                              value == own->second.original));
  }

  bool is_held_by(const std::string& setting, const JobRequest& job, const Case& one) const {
    const SlurmQos& qos = controller_.qos_named(job.qos);
    if (qos.settings.contains(setting) ||
        controller_.qos_of_partition(job.queue).settings.contains(setting))
      return false;
    if (setting == kJobsSetting) return true;
    if (setting.starts_with(kCapSetting) && qos.usage_factor == 0 && qos.factor_counts_at_start)
      return false;
    return tres_count(job, one.prices.tres) > 0;
  }

  // What a cap would do to a job that names no time limit, if that is any harm.
  std::string harm_of_cap(const Association& top) const {
    AssociationList all;
    add_with_all_below(top, all);
    std::set<std::pair<std::string, bool>>
        choices;  // Each QOS, and whether its user has a MaxWall.
    for (const Association* one : all) {
      if (!one->children.empty()) continue;
      for (const std::string& qos : one->qos(request_.own).allowed)
        choices.emplace(qos, one->has_max_wall);
    }
    for (const auto& [name, partition] : controller_.partitions) {
      if (partition.has_default_time) continue;
      const SlurmQos& of_partition = controller_.qos_named(partition.qos);
      for (const auto& [qos_name, has_max_wall] : choices) {
        const SlurmQos& qos = controller_.qos_named(qos_name);
        if (qos.denies_on_limit || of_partition.denies_on_limit) {
          return fmt::format(
              "under the QOS {}, which has DenyOnLimit, a cap would become the time limit of a job "
              "that names none. Give the partition {} a DefaultTime",
              qos.denies_on_limit ? qos_name : partition.qos, name);
        }
        if (!partition.has_max_time && !has_max_wall && !qos.has_max_wall &&
            !of_partition.has_max_wall)
          return fmt::format(
              "a job that names no time limit would never start under a cap. Give the partition {} "
              "a DefaultTime or a MaxTime",
              name);
      }
    }
    return "";
  }

  std::string obstacle_to_cap(const Association& top, const std::string& cap,
                              const Case& one) const {
    if (!controller_.enforced.contains("safe"))
      return "a cap would end running jobs. Add `safe` to AccountingStorageEnforce in slurm.conf";
    if (!controller_.counts_usage)
      return "Slurm counts no use. Set PriorityType=priority/multifactor in slurm.conf";
    if (!may_write(top, cap))
      return fmt::format(
          "the site has set {} itself. Clear that, or import it with `payer sync --grants`", cap);
    if (one.prices.cheapest == nullptr)
      return fmt::format("a job's charge in {} does not follow from its {} and its time",
                         one.budget.unit, one.prices.tres);
    if (!top.used_minutes.contains(one.prices.tres)) return "sshare does not show its use";
    return harm_of_cap(top);
  }

  bool set_cap(const Association& top, const std::string& cap, Case& one) {
    constexpr long double kMostMinutes = 1e15;
    if (const std::string obstacle = obstacle_to_cap(top, cap, one); !obstacle.empty()) {
      note(fmt::format("No cap is written, as {}. Until then jobs wait only once nothing is "
                       "available, whatever their size.",
                       obstacle),
           one);
      return false;
    }
    const std::string& tres = one.prices.tres;
    const std::int64_t running = minutes_in(top.running_minutes, tres);
    const long double available = static_cast<long double>(one.budget.available.parts) /
                                  Cost::kPartsPerUnit / one.prices.least;
    const long double reserved = std::min<long double>(running, reserved_minutes_[{&top, tres}]);
    // Slurm rounds its usage and what running jobs hold, which must not hold back a job that just
    // fits.
    const std::int64_t rounding = running > 0 && !one.budget.is_spent() ? 1 : 0;
    const auto wished = static_cast<std::int64_t>(
        std::ceil(std::clamp(available + reserved, 0.0L, kMostMinutes) - 1e-6L));
    // Never below what running jobs hold, so that they would outlive the cap even without `safe`.
    const std::int64_t room = std::max(running, wished + 2 * rounding);
    // With no room, the cap can stay as it is while Slurm's usage decays. Under 0, even jobs that
    // use no minutes would wait.
    const bool has_costless_qos = std::ranges::any_of(
        controller_.qos, [](const auto& qos) { return qos.second.usage_factor == 0; });
    const std::int64_t minutes =
        room > 0 ? minutes_in(top.used_minutes, tres) + room : (has_costless_qos ? 1 : 0);
    const std::int64_t leeway = (room - running) / 100;
    const auto [at, is_new] = wanted.values.try_emplace({top.name, "", cap});
    if (is_new || minutes < parse_integer(at->second.text))
      at->second = {std::to_string(minutes),
                    (has_job_waiting_for(cap, top) ? 0 : leeway) + rounding,
                    leeway + (room > 0 ? 1 : 0)};
    one.settings.insert(cap);
    return true;
  }

  bool has_job_waiting_for(const std::string& setting, const Association& one) const {
    for (auto [at, end] = pending_.equal_range(&one); at != end; ++at) {
      if (at->second->reason == reason_for(setting)) return true;
    }
    return std::ranges::any_of(one.children, [&](const Association* child) {
      return has_job_waiting_for(setting, *child);
    });
  }

  // Neither of these settings ends a job that runs.
  void stop(const Association& top, Case& one) {
    for (const std::string& setting :
         {setting_for(kAtOnceSetting, one.prices.tres), std::string(kJobsSetting)}) {
      const bool holds_all = std::ranges::all_of(one.prices.jobs, [&](const PricedJob& priced) {
        return priced.is_free() || is_held_by(setting, *priced.job, one);
      });
      if (!holds_all || !may_write(top, setting)) continue;
      wanted.values[{top.name, "", setting}] = {"0"};
      one.settings.insert(setting);
      return;
    }
    note(
        "Nothing is available, but jobs still start: the site has set GrpTRES and GrpJobs itself, "
        "on the account or on a QOS.",
        one);
  }

  bool is_held(const JobRequest& job, const Case& one) const {
    return std::ranges::any_of(
        one.settings, [&](const std::string& setting) { return is_held_by(setting, job, one); });
  }

  bool refuse(const Case& one) {
    if (std::ranges::any_of(one.prices.jobs, [&](const PricedJob& priced) {
          return priced.is_free() && !is_held(*priced.job, one);
        })) {
      note(fmt::format("Jobs wait and are not refused, as Slurm would also refuse those that cost "
                       "no {}. The submit check can tell them apart.",
                       one.budget.unit),
           one);
      return false;
    }
    if (!std::ranges::all_of(
            one.tops, [&](const Association* top) { return may_write(*top, kSubmitSetting); })) {
      note("Jobs wait and are not refused, as the site has set GrpSubmitJobs itself.", one);
      return false;
    }
    for (const Association* top : one.tops) wanted.values[{top->name, "", kSubmitSetting}] = {"0"};
    return true;
  }

  void note_how_exact(const Case& one, bool slips_past_cap) {
    const JobPrices& prices = one.prices;
    if (prices.most > prices.least * 1.01L) {
      note(fmt::format(
               "The charge in {} is not proportional to {} and time. The cap goes by the cheapest "
               "jobs, in {}, so jobs in {} can start with up to {:.2f} times what is available.",
               one.budget.unit, prices.tres, kind_of(*prices.cheapest), kind_of(*prices.dearest),
               static_cast<double>(prices.most / prices.least)),
           one);
    }
    if (one.tops.size() > 1)
      note(
          "Several associations draw on one balance. Each is offered all of it, so together they "
          "can overdraw it before the next `enforce`.",
          one);
    if (slips_past_cap)
      note(
          "Some jobs that pay escape the cap, as their billing is 0 or their QOS has a GrpTRESMins "
          "of its own. They wait only once nothing is available.",
          one);
  }

  template <typename Test>
  static std::string free_kinds_where(const Case& one, const Test& test) {
    std::set<std::string> kinds;
    for (const PricedJob& priced : one.prices.jobs) {
      if (priced.is_free() && test(*priced.job)) kinds.insert(kind_of(*priced.job));
    }
    return first_few(std::vector<std::string>(kinds.begin(), kinds.end()));
  }

  void note_free_jobs_held(const Case& one) {
    const std::string kinds =
        free_kinds_where(one, [&](const JobRequest& job) { return is_held(job, one); });
    if (kinds.empty()) return;
    note(fmt::format("Jobs in {} that cost no {} are held like the others, as Slurm counts their "
                     "{} too. To keep a partition open, give it TRESBillingWeights=CPU=0.",
                     kinds, one.budget.unit,
                     one.settings.contains(kJobsSetting) ? "number" : one.prices.tres),
         one);
  }

  void demote(const Case& one) {
    const std::string& lower = request_.when_spent.qos;
    if (!controller_.qos.contains(lower))
      throw std::runtime_error(
          fmt::format("Slurm has no QOS '{}', which --when-spent names", lower));
    if (!controller_.enforced.contains("qos"))
      note(
          "A demoted user can still name any QOS, as AccountingStorageEnforce in slurm.conf lacks "
          "`qos`.",
          one);
    record(one, fmt::format("jobs go to the QOS {} {}", lower,
                            one.budget.is_spent() ? "until more is available"
                                                  : "once nothing is available"));
    // A cap that has become a grant would hold the jobs that are to be demoted.
    for (const Association* top : one.tops) {
      const auto own = request_.own.find({top->name, "", setting_for(kCapSetting, kBillingTres)});
      if (own != request_.own.end() && own->second.imported) wanted.values[own->first] = {};
    }
    if (!one.budget.is_spent()) return;
    std::set<std::string> paid_qos;
    for (const PricedJob& priced : one.prices.jobs) {
      if (!priced.is_free()) paid_qos.insert(priced.job->qos);
    }
    for (const Association* each : one.all) {
      const bool inherits = each->value_of(kQosSetting).empty() &&
                            !request_.own.contains({each->name, "", kQosSetting});
      if (inherits && std::ranges::count(one.tops, each) == 0) continue;
      std::set<std::string> kept = each->qos(request_.own).allowed;
      const auto [at, is_new] = wanted.values.try_emplace({each->name, "", kQosSetting});
      // It may be demoted for another budget too.
      const std::string earlier = "," + at->second.text.substr(0, at->second.text.find('|')) + ",";
      std::erase_if(kept, [&](const std::string& qos) {
        return paid_qos.contains(qos) || (!is_new && earlier.find("," + qos + ",") == earlier.npos);
      });
      kept.insert(lower);
      at->second.text = fmt::format("{}|{}", fmt::join(kept, ","), lower);
    }
    const std::string kinds = free_kinds_where(
        one, [&](const JobRequest& job) { return job.qos != lower && paid_qos.contains(job.qos); });
    if (!kinds.empty()) {
      note(fmt::format(
               "Jobs in {} that cost no {} are demoted too, as their QOS also has jobs that pay.",
               kinds, one.budget.unit),
           one);
    }
  }

  void record(const Case& one, const std::string& what, const std::string& reason = "",
              std::optional<std::int64_t> waiting = std::nullopt) {
    const Budget& budget = one.budget;
    wanted.enforcements.push_back({budget.payer, budget.unit, budget.limit_id, cluster_, reason,
                                   fmt::format("On {}, {}.", cluster_, what), waiting,
                                   request_.now});
  }

  void record_waiting(const Case& one, const std::string& setting, bool refuses) {
    const Budget& budget = one.budget;
    const std::string reason = reason_for(setting);
    std::int64_t waiting = 0;
    for (const Association* each : one.all) {
      for (auto [at, end] = pending_.equal_range(each); at != end; ++at) {
        JobRequest job = at->second->request;
        job.cluster = cluster_;
        // It may wait for another budget of the same association.
        if (at->second->reason == reason &&
            (budget.is_spent() ||
             request_.need_of(job, payers_.at(each->name.account), budget.unit) > budget.available))
          ++waiting;
      }
    }
    const std::string what = !budget.is_spent() ? "a job that needs more than is available waits"
                             : refuses ? "sbatch refuses new jobs with AssocGrpSubmitJobsLimit "
                                         "until more is available. Queued ones wait"
                                       : "jobs wait until more is available";
    record(one, fmt::format("{}, and squeue shows {}", what, reason), reason, waiting);
  }

  const LimitRequest& request_;
  const Controller& controller_;
  const std::string& cluster_;
  Notes& notes_;
  JobPricer pricer_;
  std::set<std::tuple<std::string, std::string, std::int64_t>> seen_;
  std::map<std::string, std::string> payers_ = {{kRootAccount, ""}};  // By account.
  std::multimap<std::string, const Association*> accounts_by_payer_;
  std::multimap<const Association*, const PendingJob*> pending_;
  std::map<std::pair<const Association*, std::string>, double> reserved_minutes_;
};

}  // namespace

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

WantedLimits wanted_limits(const LimitRequest& request, const Controller& controller,
                           const Associations& associations, Notes& notes) {
  LimitChooser chooser(request, controller, associations, notes);
  for (const Budget& budget : request.budgets) chooser.choose_for(budget);
  return std::move(chooser.wanted);
}

}  // namespace jobmeter
