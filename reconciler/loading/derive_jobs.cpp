#include "reconciler/loading/derive_jobs.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "parsers/values.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/loading/fact_eraser.h"
#include "reconciler/loading/progress.h"
#include "reconciler/loading/run_writer.h"
#include "reconciler/model/work_sizes.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/events.h"
#include "reconciler/store/node_records.h"
#include "reconciler/store/reservations.h"
#include "reconciler/store/zone_clashes.h"

namespace jobmeter {
namespace {

using StoredRuns = std::map<RunIdentity, StoredRun>;

// What the log has said of one job.
struct LoggedFacts {
  std::vector<std::string> numbers;  // That it is stored under.
  std::vector<StoredRun> whole_runs;
  StoredEvents events;
};

std::optional<std::string> other_id_in(const LoggedRuns& logged) {
  for (const std::vector<Run>* runs : {&logged.ended, &logged.unended}) {
    for (const Run& run : *runs) {
      if (!run.job_id_raw.empty()) return run.job_id;
    }
  }
  return std::nullopt;
}

struct JobDeriver {
  void derive(const std::string& marked) {
    const bool may_have_two_ids = !format.traits().only_grows && !parse_integer(marked);
    const std::string job_number =
        may_have_two_ids ? runs.table().raw_id_of(marked).value_or(marked) : marked;
    LoggedFacts facts;
    add_facts_of(job_number, facts);
    LoggedRuns logged = piece_together(facts);
    // An export without raw ids has left its rows under the id that users know.
    if (const auto other = other_id_in(logged); other && add_facts_of(*other, facts)) {
      runs.table().set_running(*other, nullptr);
      logged = piece_together(facts);
    }
    const std::vector<SpooledRecord> spooled = records.of_job(job_number);
    if (!eraser.erasures().empty() && erase_names(facts, logged, spooled))
      return derive(job_number);
    if (!logged.reservations.empty() || reservation_ids.contains(job_number))
      replace_reservation(database, cluster, job_number, std::move(logged.reservations));
    for (const std::size_t index : logged.spent) jobs.remove_event(facts.events.ids[index]);
    for (const Event& event : logged.absorbed) jobs.insert(event);
    // Which rows are shifted copies is judged by all of them, so it is judged again by those that
    // stay.
    const bool goes_round_again =
        !logged.zone_clashes.empty() && !(logged.spent.empty() && logged.absorbed.empty());
    zone_clashes.merge(logged.zone_clashes);
    StoredRuns unclaimed;
    for (StoredRun& one : facts.whole_runs) unclaimed.emplace(identity_of(one.run), std::move(one));
    facts.events = {};

    const std::vector<MatchedRun> matches =
        match_records(std::move(logged.ended), logged.unended, spooled);
    const Run* running = still_running(logged.unended, matches);
    runs.table().set_running(job_number, running,
                             running != nullptr ? due_time_of(*running, spooled) : std::nullopt);
    const std::vector<std::int64_t> unchanged_ids =
        compare_pieced_runs(facts.numbers, matches, unclaimed);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if (unchanged_ids[i] == 0) {
        const auto before = unclaimed.extract(identity_of(matches[i].run));
        save(matches[i], before ? &before.mapped() : nullptr);
      } else if (!matches[i].records.empty()) {
        link_again(unchanged_ids[i], matches[i]);
      }
    }
    for (const auto& [identity, stored] : unclaimed) runs.remove(stored);
    if (goes_round_again) derive(job_number);
  }

  // False if its facts have none that are erased.
  bool erase_names(const LoggedFacts& facts, const LoggedRuns& logged,
                   const std::vector<SpooledRecord>& spooled) {
    const std::vector<MatchedRun> matches = match_records(logged.ended, logged.unended, spooled);
    const JobErasure job = eraser.of_job(matches, logged.unended);
    bool has_erased = false;
    for (const StoredRun& one : facts.whole_runs) {
      if (is_pseudonym(one.run.user) || !job.covers(one.run.user, one.run.start_time)) continue;
      Run run = one.run;
      job.erasures.erase(run);
      runs.replace(one, run, one.figures);
      has_erased = true;
    }
    for (std::size_t i = 0; i < facts.events.ids.size(); ++i) {
      const Event& event = facts.events.events[i];
      std::string text = format.erased_event(event.text, job);
      if (text == event.text) continue;
      jobs.replace_text(facts.events.ids[i], text);
      has_erased = true;
    }
    for (const SpooledRecord& record : eraser.erased_records(spooled, matches, job)) {
      records.replace_rival(record);
      has_erased = true;
    }
    return has_erased;
  }

  // For each match, the id of the pieced run that it leaves as it is, or 0. The other pieced runs
  // go into `unclaimed`. A job in a requeue loop has too many to hold them all, and hardly any
  // change.
  std::vector<std::int64_t> compare_pieced_runs(const std::vector<std::string>& numbers,
                                                const std::vector<MatchedRun>& matches,
                                                StoredRuns& unclaimed) {
    std::map<RunIdentity, std::size_t> places;
    for (std::size_t i = 0; i < matches.size(); ++i)
      places.emplace_hint(places.end(), identity_of(matches[i].run), i);
    std::vector<std::int64_t> ids(matches.size());
    const auto compare = [&](const StoredRun& one) {
      const auto place = places.find(identity_of(one.run));
      if (place != places.end() && changes_nothing(matches[place->second], one)) {
        ids[place->second] = one.id;
      } else {
        unclaimed.emplace(identity_of(one.run), one);
      }
    };
    for (const std::string& number : numbers)
      runs.table().for_each_of_job(number, RunTable::Kind::kPieced, compare);
    return ids;
  }

  bool changes_nothing(const MatchedRun& match, const StoredRun& before) const {
    if (match.run != before.run) return false;
    Figures figures = figures_of(match.run, cluster, match);
    keep_estimate(before, match.run, figures);
    return figures == before.figures;
  }

  // False if there are none.
  bool add_facts_of(const std::string& job_number, LoggedFacts& facts) {
    const std::size_t runs_before = facts.whole_runs.size();
    runs.table().for_each_of_job(job_number, RunTable::Kind::kWhole,
                                 [&](const StoredRun& one) { facts.whole_runs.push_back(one); });
    std::ranges::sort(facts.whole_runs, {}, &StoredRun::id);
    StoredEvents more = jobs.events_of(job_number);
    std::ranges::move(more.events, std::back_inserter(facts.events.events));
    std::ranges::copy(more.ids, std::back_inserter(facts.events.ids));
    facts.numbers.push_back(job_number);
    return facts.whole_runs.size() > runs_before || !more.ids.empty();
  }

  LoggedRuns piece_together(const LoggedFacts& facts) const {
    std::vector<Run> whole_runs;
    whole_runs.reserve(facts.whole_runs.size());
    for (const StoredRun& one : facts.whole_runs) derive_usage(whole_runs.emplace_back(one.run));
    return format.piece_together(std::move(whole_runs), facts.events.events, calendar);
  }

  void save(const MatchedRun& match, const StoredRun* before) {
    const Figures figures = figures_of(match.run, cluster, match);
    if (before == nullptr) {
      return records.link(runs.add({&match.run, 1}, {&figures, 1}).front(), match.records);
    }
    runs.replace(*before, match.run, figures);
    if (!match.records.empty() || before->figures.measured_cput_s) link_again(before->id, match);
  }

  void link_again(std::int64_t run_id, const MatchedRun& match) {
    records.link(run_id, match.records);
    runs.mark_day_of(match.run);  // A record bears on prices by more than its figures.
  }

  Database& database;
  const Cluster cluster;
  const LogFormat& format;
  const Calendar& calendar;
  EventTable& jobs;
  RunWriter& runs;
  NodeRecordTable& records;
  const FactEraser eraser{database};
  std::set<std::string> reservation_ids;  // Those that were stored before.
  SourcePairs zone_clashes;
};

}  // namespace

void derive_jobs(Database& database, const Cluster& cluster, const LogFormat& format) {
  const auto jobs_per_transaction = static_cast<int>(work_sizes().items_per_transaction);
  EventTable jobs(database, cluster.id);
  const std::int64_t total = jobs.pending_count();
  if (total == 0) return;
  RunWriter runs(database, cluster);
  NodeRecordTable records(database, cluster.id);
  JobDeriver deriver{database, with_rules(cluster, format), format, database.calendar(), jobs, runs,
                     records};
  for (const Reservation& one : read_reservations(database)) deriver.reservation_ids.insert(one.id);
  ProgressBar progress("Matching", total);
  for (std::int64_t done = 0; done < total; done += jobs_per_transaction) {
    progress.show(done);
    database.transaction([&] {
      for (const std::string& number : jobs.take_pending(jobs_per_transaction))
        deriver.derive(number);
      runs.save_days();
      for (const auto& [one, other] : std::exchange(deriver.zone_clashes, {}))
        note_zone_clash(database, one, other);
    });
  }
}

}  // namespace jobmeter
