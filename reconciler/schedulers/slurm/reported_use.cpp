#include "reconciler/schedulers/slurm/reported_use.h"

#include <algorithm>
#include <ctime>

#include "parsers/hosts.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/schedulers/slurm/associations.h"

namespace jobmeter {
namespace {

struct ReservedJob {
  Period time;
  std::int64_t cores = 0;
};
using JobsByReservation = std::multimap<std::string, ReservedJob, std::less<>>;

std::optional<std::int64_t> reported_time(std::string_view text) {
  const auto time = parse_slurm_time(text);
  return time && time->seconds > 0 ? std::optional(time->seconds) : std::nullopt;
}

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
  const std::int64_t now = std::time(nullptr);
  programs.for_each_row(
      {"sacct", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noconvert",
       "--clusters=" + cluster, "--state=R,S", "--starttime=" + slurm_time(period.begin),
       "--endtime=" + slurm_time(period.end),
       "--format=JobID,Account,Start,End,AllocCPUS,ElapsedRaw,ReservationId,NodeList"},
      8, [&](const TableRow& row) {
        const auto start = reported_time(row[2]);
        const auto end = reported_time(row[3]);
        if (!start || row[7] == "None assigned") return;
        const std::int64_t cores =
            std::clamp<std::int64_t>(parse_integer(row[4]).value_or(0), 0, kMostCores);
        const std::int64_t elapsed_s =
            std::clamp<std::int64_t>(parse_integer(row[5]).value_or(0), 0, INT32_MAX);
        const Period time{*start, end.value_or(now)};
        visit({std::string(row[0]), valid_utf8(row[1]), time, !end, cores * elapsed_s});
        if (!row[6].empty()) reserved.emplace(row[6], ReservedJob{time, cores});
      });
  return reserved;
}

// Slurm spreads what a reservation's jobs left over evenly over the associations that had access.
std::map<std::string, std::int64_t> idle_reserved_core_s(const SlurmPrograms& programs,
                                                         const std::string& cluster, Period period,
                                                         const JobsByReservation& jobs) {
  std::map<std::string, std::int64_t, std::less<>> by_association;
  programs.for_each_row(
      {"sacctmgr", "--parsable2", "show", "reservation", "cluster=" + cluster,
       "start=" + slurm_time(period.begin), "end=" + slurm_time(period.end),
       "format=ID,Start,End,TRES,Associations"},
      5, [&](const TableRow& row) {
        const Period time = period.overlap_with(
            {reported_time(row[1]).value_or(0), reported_time(row[2]).value_or(period.end)});
        SettingValues counts;
        add_tres_settings(counts, "", row[3]);
        std::int64_t idle =
            std::min(parse_integer(counts[setting_for("", "cpu")]).value_or(0), kMostCores) *
            time.length_s();
        for (auto [at, end] = jobs.equal_range(row[0]); at != end; ++at)
          idle -= at->second.cores * time.overlap_with(at->second.time).length_s();
        const std::vector<std::string_view> ids = split(row[4], ",", EmptyParts::kDrop);
        for (const std::string_view id : ids)
          by_association[std::string(id)] += std::max<std::int64_t>(idle, 0) / std::ssize(ids);
      });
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
