#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "reconciler/actions/notices/kinds.h"
#include "reconciler/analysis/advice.h"
#include "reconciler/answers/chosen_runs.h"
#include "reconciler/answers/job_lookup.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostJobsNamed = 3;
constexpr std::size_t kMostUsersNamed = 10;

struct Week {
  std::string first_day;
  std::string last_day;
  Period period;
};

// Monday to Sunday.
Week last_week(const Calendar& calendar, std::int64_t now) {
  constexpr std::int64_t kFirstMonday = 4;  // 1970-01-05.
  const std::int64_t today = day_number(calendar.day(now));
  const std::int64_t monday = today - (today + 7 - kFirstMonday) % 7 - 7;
  Week week{date_of_day(monday), date_of_day(monday + 6)};
  week.period = validity_of(calendar, week.first_day, week.last_day).period;
  return week;
}

// Of some runs that ended in the week.
struct WeekUse {
  Usage usage;
  Worth charged;
  Worth idle;

  void add(const UsePart& part, const Currency& currency) {
    usage.add(part.usage);
    charged.money = usage.cost;
    idle.money = usage.waste.idle_cost;
    for (const UnitAmount& amount : part.amounts) {
      charged.add(amount.unit, amount.charged, currency);
      if (part.usage.waste.runs > 0) idle.add(amount.unit, amount.idle, currency);
    }
  }
  void add(const WeekUse& other) {
    usage.add(other.usage);
    charged.money = usage.cost;
    idle.money = usage.waste.idle_cost;
    charged.add(other.charged);
    idle.add(other.idle);
  }
  double idle_core_hours() const {
    const WasteSums& waste = usage.waste;
    return weight_of_waste(waste.idle_core_s, waste.idle_gpu_s, waste.idle_memory_gb_s) /
           kSecondsPerHour;
  }
  bool is_worth_telling(const NoticeRule& rule) const {
    if (usage.waste.runs == 0) return false;
    if (rule.above && idle.money > rule.above) return true;
    if (rule.above && idle.is_told_by_money()) return false;
    return idle_core_hours() > static_cast<double>(rule.core_hours);
  }
};

// "1,200 core hours and 12 GPU hours"
std::string idle_hours_in_words(double core_s, double gpu_s, double memory_gb_s) {
  std::vector<std::string> parts;
  for (const auto& [seconds, unit] : {std::pair(core_s, "core hours"),
                                      {gpu_s, "GPU hours"},
                                      {memory_gb_s, "GB hours of memory"}}) {
    const double hours = seconds / kSecondsPerHour;
    if (seconds > 0)
      parts.push_back(fmt::format(
          "{} {}", with_thousands(fmt::format("{:.{}f}", hours, hours < 10 ? 1 : 0)), unit));
  }
  const std::string last = parts.empty() ? "nothing" : parts.back();
  return parts.size() <= 1
             ? last
             : fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), last);
}

std::string idle_hours_in_words(const WasteSums& waste) {
  return idle_hours_in_words(waste.idle_core_s, waste.idle_gpu_s, waste.idle_memory_gb_s);
}

// "2 of your 5 jobs", "all 5 of your jobs" or "your one job"
std::string wasteful_jobs_in_words(const Usage& usage, std::string_view whose) {
  if (usage.runs == 1) return fmt::format("{} one job", whose);
  return usage.waste.runs == usage.runs
             ? fmt::format("all {} of {} jobs", usage.runs, whose)
             : fmt::format("{} of {} {} jobs", usage.waste.runs, whose, usage.runs);
}

class WasteNotices {
 public:
  WasteNotices(Outbox& outbox, const NoticeRule& rule, const Schedulers& schedulers, Week week)
      : outbox_(outbox),
        rule_(rule),
        schedulers_(schedulers),
        week_(std::move(week)),
        currency_(outbox.policy().currency) {
    ChosenRuns runs(outbox.database(), {window(), currency_});
    runs.for_each(window(), {}, [&](const UsePart& part) {
      const std::string user(part.user);
      if (share_in(window(), part).ends && !rule.exempt_users.contains(user))
        by_payer_[std::string(part.payer)][user].add(part, currency_);
    });
  }

  void offer_to_users() {
    UseByUser users;
    for (const auto& [payer, members] : by_payer_) {
      for (const auto& [user, use] : members) users[user].add(use);
    }
    for (const Ranked* one : worst_first(users)) {
      outbox_.offer(rule_, {{.user = one->first}, {"week of " + week_.first_day}, {one->first}},
                    [&] { return write_to_user(one->first, one->second); });
    }
  }

  // A manager is told of the payers that the service would show them.
  void offer_to_managers() {
    const Payers& payers = outbox_.policy().payers;
    std::map<std::string, PayerNames> managed;
    for (const auto& [payer, members] : by_payer_) {
      std::vector<std::string> line = payers.ancestors_of(payer, outbox_.now());
      line.push_back(payer);
      for (const std::string& one : line) {
        for (const std::string& manager : payers.managers_of(one, outbox_.now()))
          managed[manager].insert(payer);
      }
    }
    for (const auto& entry : managed) {
      const std::string& manager = entry.first;
      UseByUser users;
      for (const std::string& payer : entry.second) {
        for (const auto& [user, use] : by_payer_.at(payer)) users[user].add(use);
      }
      const std::vector<const Ranked*> worst = worst_first(users);
      // Their own notice says as much.
      if (worst.empty() || (worst.size() == 1 && worst.front()->first == manager)) continue;
      outbox_.offer(rule_,
                    {{.user = manager}, {"digest of the week of " + week_.first_day}, {manager}},
                    [&] { return write_to_manager(entry.second, users, worst); });
    }
  }

 private:
  using UseByUser = std::map<std::string, WeekUse>;
  using Ranked = UseByUser::value_type;

  ReportWindow window() const { return {week_.period, true}; }

  std::vector<const Ranked*> worst_first(const UseByUser& users) const {
    std::vector<const Ranked*> ranked;
    for (const Ranked& one : users) {
      if (one.second.is_worth_telling(rule_)) ranked.push_back(&one);
    }
    std::ranges::stable_sort(ranked, std::greater(), [](const Ranked* one) {
      return std::pair(one->second.idle.money, one->second.idle_core_hours());
    });
    return ranked;
  }

  // In what the runs' costs are best told: money if that tells all, else the first other unit.
  Currency unit_for(const WeekUse& use) const {
    return use.idle.is_told_by_money() || use.idle.units.empty()
               ? currency_
               : Currency{use.idle.units.begin()->first};
  }

  // The dearest first, and one of each name, as the tasks of an array tell the same story.
  std::vector<WastefulRun> worst_runs(const std::string& user, const Currency& unit,
                                      const PayerNames* payers) const {
    constexpr std::size_t kCandidates = 50;
    ChosenRuns runs(outbox_.database(), {window(), unit, {{"user", user}}});
    WasteFinder finder(kCandidates);
    runs.for_each(window(), {}, [&](const UsePart& part) {
      if (share_in(window(), part).ends && (payers == nullptr || payers->contains(part.payer)))
        finder.add(part);
    });
    runs.add_worst_runs(finder);
    std::vector<WastefulRun> worst = finder.worst();
    std::ranges::stable_sort(worst, std::greater(), &WastefulRun::idle_cost);
    std::set<std::string> names;
    std::erase_if(worst, [&](const WastefulRun& run) {
      return !run.job_name.empty() && !names.insert(run.job_name).second;
    });
    worst.resize(std::min(worst.size(), kMostJobsNamed));
    return worst;
  }

  std::string name_of_job(const WastefulRun& run) const {
    return job_in_words(outbox_.database(), job_id_in(run.run_key), run.cluster, run.job_name);
  }

  void add_job(NoticeText& text, const WastefulRun& run, const Currency& unit) const {
    const auto seconds = [](std::optional<std::int64_t> s) {
      return static_cast<double>(s.value_or(0));
    };
    std::string line = fmt::format(
        "Job {} left {} idle.", name_of_job(run),
        idle_hours_in_words(seconds(run.waste.idle_core_s), seconds(run.waste.idle_gpu_s),
                            idle_memory_gb_s(run.waste, run.walltime_s).value_or(0)));
    if (run.cost && rounded(run.idle_cost.value_or(Cost()), unit.decimals) > 0) {
      line += fmt::format(" That was {} of its {}.",
                          amount_in_words(*run.idle_cost, unit.code, currency_),
                          amount_in_words(*run.cost, unit.code, currency_));
    }
    text.list_item(line);
    for_each_run_of_job(outbox_.database(), schedulers_, std::string(job_id_in(run.run_key)),
                        run.cluster, outbox_.now(), [&](const CorrectedRun& found) {
                          if (found.run_key != run.run_key) return;
                          for (const std::string& sentence : advise(found))
                            text.more_of_item(sentence);
                        });
  }

  // "The idle part was charged 12.00 EUR, which is 38% of the 31.60 EUR for all ..."
  std::string cost_in_words(const WeekUse& use, std::string_view whose) const {
    if (!use.charged.is_known()) return " Others could have used them.";
    if (use.idle.is_nothing(currency_))
      return " That added nothing to the charge, but others could have used them.";
    const Currency unit = unit_for(use);
    const bool is_money = unit.code == currency_.code;
    const Cost idle = is_money ? *use.idle.money : use.idle.units.at(unit.code);
    const Cost all = is_money ? use.charged.money.value_or(idle) : use.charged.units.at(unit.code);
    return fmt::format(" The idle part was charged {}{}.", use.idle.text(currency_),
                       all > Cost() ? fmt::format(", which is {} of the {} for all {} that week",
                                                  format_share(idle.units() / all.units()),
                                                  amount_in_words(all, unit.code, currency_), whose)
                                    : "");
  }

  std::string summary_of(const WeekUse& use) const {
    if (use.idle.is_nothing(currency_)) return idle_hours_in_words(use.usage.waste);
    const Currency unit = unit_for(use);
    return amount_in_words(unit.code == currency_.code ? use.idle.money.value_or(Cost())
                                                       : use.idle.units.at(unit.code),
                           unit.code, currency_);
  }

  std::string subject_for(const WeekUse& use, std::string_view jobs) const {
    return use.idle.is_nothing(currency_)
               ? fmt::format("{} left {} idle last week", jobs, summary_of(use))
               : fmt::format("{} spent {} on idle resources last week", jobs, summary_of(use));
  }

  std::string opening_for(const WeekUse& use, std::string_view wasteful_jobs,
                          std::string_view all_jobs) const {
    return fmt::format(
        "From {} to {}, {} used under {}% of the cores, GPUs or memory held, and left {} idle.{}",
        week_.first_day, week_.last_day, wasteful_jobs, kWastefulBelowPercent,
        idle_hours_in_words(use.usage.waste), cost_in_words(use, all_jobs));
  }

  NoticeBody body_for(const WeekUse& use, const std::string& user) const {
    const WasteSums& waste = use.usage.waste;
    return {.page = fmt::format("/reports?from={}&to={}{}#waste", week_.first_day, week_.last_day,
                                user.empty() ? "" : "&user=" + url_encoded(user)),
            .command = fmt::format("jobmeter report waste --from {} --to {} {}", week_.first_day,
                                   week_.last_day,
                                   user.empty() ? "--by user" : "--user " + shell_word(user)),
            .facts = {{"from", week_.first_day},
                      {"to", week_.last_day},
                      {"wasteful_runs", waste.runs},
                      {"idle_cost", use.idle.facts(currency_)}}};
  }

  void add_small_print(NoticeText& text, const WeekUse& use) const {
    const WasteSums& waste = use.usage.waste;
    std::vector<std::string> sentences;
    if (use.idle.values_units()) sentences.emplace_back(kUnitsValuedNote);
    if (waste.unjudged_cores + waste.unjudged_gpus + waste.unjudged_memory > 0)
      sentences.emplace_back(
          "Some use was not measured well enough to be judged, and is not counted as idle.");
    if (!sentences.empty()) text.paragraph(fmt::to_string(fmt::join(sentences, " ")));
  }

  NoticeBody write_to_user(const std::string& user, const WeekUse& use) const {
    NoticeBody body = body_for(use, user);
    body.subject = subject_for(use, "Your jobs");
    body.text.paragraph(opening_for(use, wasteful_jobs_in_words(use.usage, "your"), "your jobs"));
    const Currency unit = unit_for(use);
    body.facts["user"] = user;
    for (const WastefulRun& run : worst_runs(user, unit, nullptr)) {
      add_job(body.text, run, unit);
      body.facts["jobs"].push_back({{"job_id", job_id_in(run.run_key)}, {"cluster", run.cluster}});
    }
    add_small_print(body.text, use);
    return body;
  }

  NoticeBody write_to_manager(const PayerNames& payers, const UseByUser& users,
                              const std::vector<const Ranked*>& worst) const {
    WeekUse all;
    for (const auto& [user, use] : users) all.add(use);
    const std::vector<std::string> names(payers.begin(), payers.end());
    NoticeBody body = body_for(all, "");
    body.facts["payers"] = names;
    body.subject =
        subject_for(all, "Jobs of " + (names.size() == 1 ? names.front() : "your payers"));
    body.text.paragraph(opening_for(
        all, wasteful_jobs_in_words(all.usage, "the") + " of " + first_few(names), "jobs"));
    for (std::size_t i = 0; i < std::min(worst.size(), kMostUsersNamed); ++i) {
      const auto& [user, use] = *worst[i];
      const std::vector<WastefulRun> runs = worst_runs(user, unit_for(use), &payers);
      body.text.list_item(fmt::format(
          "{}: {} in {}.{}", user, summary_of(use), counted(use.usage.waste.runs, "job"),
          runs.empty() ? "" : fmt::format(" The worst was {}.", name_of_job(runs.front()))));
    }
    body.text.count_the_rest(worst.size(), kMostUsersNamed);
    body.text.paragraph(
        "You may want to ask them to request less. `jobmeter job ID` shows what to change for a "
        "job.");
    add_small_print(body.text, all);
    return body;
  }

  Outbox& outbox_;
  const NoticeRule& rule_;
  const Schedulers& schedulers_;
  const Week week_;
  const Currency& currency_;
  std::map<std::string, UseByUser> by_payer_;
};

}  // namespace

void offer_waste(Outbox& outbox, const NoticeRule& rule, const Schedulers& schedulers) {
  const Week week = last_week(outbox.database().calendar(), outbox.now());
  if (week.period.end <= std::time(nullptr) &&
      outbox.database().number_setting(kReconciledSetting) < week.period.end) {
    outbox.due().caveats.emplace_back("notices on last week's waste wait for a reconcile");
    return;
  }
  WasteNotices notices(outbox, rule, schedulers, week);
  notices.offer_to_users();
  notices.offer_to_managers();
}

}  // namespace jobmeter
