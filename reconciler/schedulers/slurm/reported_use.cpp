#include "reconciler/schedulers/slurm/reported_use.h"

#include <algorithm>
#include <ctime>

#include "parsers/hosts.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/schedulers/slurm/reservations.h"

namespace jobmeter {
namespace {

using JobsByReservation = std::multimap<std::string, Period, std::less<>>;

// An account's row includes the accounts below it, which follow it indented.
std::map<std::string, std::int64_t> core_s_by_account(const SlurmPrograms& programs,
                                                      const std::string& cluster, Period period) {
  std::map<std::string, std::int64_t> core_s;
  std::vector<std::pair<std::size_t, std::string>> above;
  programs.for_each_row(
      {"sreport", "--parsable2", "-t", "seconds", "--tres=cpu", "cluster",
       "AccountUtilizationByUser", "tree", "cluster=" + cluster,
       "start=" + slurm_time(period.begin), "end=" + slurm_time(period.end),
       "format=Account,Login,Used"},
      3, [&](const TableRow& row) {
        const auto used = parse_integer(row[2]);
        const std::size_t depth = row[0].find_first_not_of(' ');
        if (!used || depth == row[0].npos)
          throw std::runtime_error("it gave a row that is no account's use");
        if (!row[1].empty()) return;
        while (!above.empty() && above.back().first >= depth) above.pop_back();
        if (!above.empty()) core_s[above.back().second] -= *used;
        core_s[above.emplace_back(depth, valid_utf8(row[0].substr(depth))).second] += *used;
      });
  return core_s;
}

JobsByReservation visit_reported_jobs(const SlurmPrograms& programs, const std::string& cluster,
                                      Period period,
                                      const std::function<void(const ReportedJob&)>& visit) {
  JobsByReservation reserved;
  const std::string format =
      "--format=JobID,Account,Start,End,AllocCPUS,ElapsedRaw,ReservationId,NodeList,Eligible,State";
  const std::int64_t now = std::time(nullptr);
  programs.for_each_row(
      {"sacct", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noconvert",
       "--clusters=" + cluster, "--state=R,S", "--starttime=" + slurm_time(period.begin),
       "--endtime=" + slurm_time(period.end), format},
      10, [&](const TableRow& row) {
        const auto start = listed_time(row[2]);
        const auto end = listed_time(row[3]);
        if (!start || row[7] == "None assigned") return;
        const std::int64_t cores =
            std::clamp<std::int64_t>(parse_integer(row[4]).value_or(0), 0, kMostCores);
        const std::int64_t elapsed_s =
            std::clamp<std::int64_t>(parse_integer(row[5]).value_or(0), 0, INT32_MAX);
        const bool was_held = !listed_time(row[8]);
        const Period time{*start, end.value_or(now)};
        visit({std::string(row[0]), valid_utf8(row[1]), time, !end, cores * elapsed_s, was_held,
               row[9] == "RESIZING"});
        if (!row[6].empty() && !was_held) reserved.emplace(row[6], time);
      });
  return reserved;
}

// Slurm goes hour by hour, and takes each job's time off the whole reservation, however small the
// job.
std::int64_t idle_s_of(std::string_view id, Period time, const JobsByReservation& jobs) {
  constexpr std::int64_t kHourS = 3600;
  std::map<std::int64_t, std::int64_t> idle_s;  // By the hour's start.
  const auto add = [&](Period part, std::int64_t sign) {
    for (std::int64_t hour = part.begin - part.begin % kHourS; hour < part.end; hour += kHourS)
      idle_s[hour] += sign * part.overlap_with({hour, hour + kHourS}).length_s();
  };
  add(time, 1);
  for (auto [at, end] = jobs.equal_range(id); at != end; ++at)
    add(time.overlap_with(at->second), -1);
  std::int64_t sum = 0;
  for (const auto& [hour, seconds] : idle_s) sum += std::max<std::int64_t>(seconds, 0);
  return sum;
}

// Slurm spreads what a reservation's jobs left over evenly over the associations that had access.
std::map<std::string, std::int64_t> idle_reserved_core_s(const SlurmPrograms& programs,
                                                         const std::string& cluster, Period period,
                                                         const JobsByReservation& jobs) {
  std::map<std::string, std::int64_t, std::less<>> by_association;
  for (const auto& [id, stretch, associations] : slurm_reservations(programs, cluster, period)) {
    const std::int64_t idle =
        stretch.core_count.value_or(0) * idle_s_of(id, period.overlap_with(stretch.time), jobs);
    for (const std::string& one : associations)
      by_association[one] += idle / std::ssize(associations);
  }
  std::map<std::string, std::int64_t> by_account;
  if (by_association.empty()) return by_account;
  programs.for_each_row({"sacctmgr", "--parsable2", "show", "assoc", "WithDeleted",
                         "cluster=" + cluster, "format=ID,Account"},
                        2, [&](const TableRow& row) {
                          if (const auto found = by_association.find(row[0]);
                              found != by_association.end())
                            by_account[valid_utf8(row[1])] += found->second;
                        });
  return by_account;
}

}  // namespace

ReportedUse use_by_sreport(const SlurmPrograms& programs, const std::string& cluster, Period period,
                           const std::function<void(const ReportedJob&)>& visit) {
  return {core_s_by_account(programs, cluster, period),
          idle_reserved_core_s(programs, cluster, period,
                               visit_reported_jobs(programs, cluster, period, visit))};
}

}  // namespace jobmeter
