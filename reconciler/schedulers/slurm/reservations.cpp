#include "reconciler/schedulers/slurm/reservations.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "parsers/hosts.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/model/run.h"

namespace jobmeter {
namespace {

Period listed_period(std::string_view start, std::string_view end) {
  const auto begin = listed_time(start);
  if (!begin) throw std::runtime_error(fmt::format("it gave '{}' as a start", printable(start)));
  return {*begin, listed_time(end).value_or(kLatestTime)};
}

std::optional<std::int64_t> listed_cpus(std::string_view tres) {
  for (const Resource& one : parse_tres(tres).value_or(std::vector<Resource>())) {
    const auto count = parse_integer(one.value);
    if (one.name == "cpu" && count >= 0 && count <= kMostCores) return count;
  }
  return std::nullopt;
}

std::vector<std::string> sacctmgr_listing(const char* what, const std::string& cluster,
                                          Period period, const std::string& format) {
  return {"sacctmgr",
          "--parsable2",
          "show",
          what,
          "cluster=" + cluster,
          "start=" + slurm_time(period.begin),
          "end=" + slurm_time(period.end),
          "format=" + format};
}

// One for licences alone has no nodes.
void set_reserved_hosts(Reservation& reservation, std::string_view hosts) try {
  reservation.node_count = hosts.empty() ? 0 : std::ssize(expand_hosts(hosts));
  if (hosts.empty()) reservation.core_count = reservation.core_count.value_or(0);
  reservation.hosts = valid_utf8(hosts);
} catch (const std::invalid_argument&) {
  reservation.node_count.reset();
}

struct ListedAssociation {
  std::string account;
  std::string user;
};

class AccountFinder {
 public:
  AccountFinder(const SlurmPrograms& programs, const std::string& cluster,
                const std::set<std::string>& ids)
      : programs_(programs), cluster_(cluster) {
    constexpr std::size_t kMostIdsNamed = 1000;
    if (ids.empty()) return;
    std::vector<std::string> argv = {
        "sacctmgr",           "--parsable2",           "show", "assoc", "WithDeleted",
        "cluster=" + cluster, "format=ID,Account,User"};
    if (ids.size() <= kMostIdsNamed) argv.push_back(fmt::format("ids={}", fmt::join(ids, ",")));
    programs.for_each_row(argv, 3, [&](const TableRow& row) {
      by_id_[std::string(row[0])] = {valid_utf8(row[1]), valid_utf8(row[2])};
    });
  }

  // A user is let in under all their accounts, and pays under the default one. What is open to all,
  // or to all but some, is nobody's.
  std::vector<std::string> accounts_of(const std::vector<std::string>& ids) {
    std::map<std::string, std::set<std::string>> by_user;
    for (const std::string& id : ids) {
      if (id.starts_with('-')) continue;
      const auto found = by_id_.find(id);
      if (found == by_id_.end()) throw std::runtime_error("sacctmgr: it has no association " + id);
      if (found->second.account != "root")
        by_user[found->second.user].insert(found->second.account);
    }
    std::set<std::string> accounts;
    for (auto& [user, own] : by_user) {
      if (!user.empty() && own.size() > 1 && own.contains(default_account_of(user)))
        own = {default_account_of(user)};
      accounts.merge(own);
    }
    return {accounts.begin(), accounts.end()};
  }

 private:
  const std::string& default_account_of(const std::string& user) {
    if (!defaults_) {
      defaults_.emplace();
      programs_.for_each_row(
          {"sacctmgr", "--parsable2", "show", "assoc", "OnlyDefaults", "cluster=" + cluster_,
           "format=User,Account"},
          2, [&](const TableRow& row) { (*defaults_)[valid_utf8(row[0])] = valid_utf8(row[1]); });
    }
    return (*defaults_)[user];
  }

  const SlurmPrograms& programs_;
  const std::string& cluster_;
  std::map<std::string, ListedAssociation> by_id_;
  std::optional<std::map<std::string, std::string>> defaults_;
};

}  // namespace

std::vector<SlurmReservation> slurm_reservations(const SlurmPrograms& programs,
                                                 const std::string& cluster, Period period) {
  std::vector<SlurmReservation> found;
  programs.for_each_row(
      sacctmgr_listing("reservation", cluster, period,
                       "ID,Start,End,TRES,Associations,Name,NodeNames,Flags"),
      8, [&](const TableRow& row) {
        SlurmReservation& one = found.emplace_back(SlurmReservation{std::string(row[0])});
        const Period time = listed_period(row[1], row[2]);
        one.stretch = {.id = fmt::format("{}/{}", one.id, time.begin),
                       .name = valid_utf8(row[5]),
                       .time = time,
                       .core_count = listed_cpus(row[3]),
                       .is_maintenance = std::ranges::count(split(row[7], ","), "MAINT") > 0};
        set_reserved_hosts(one.stretch, row[6]);
        for (const std::string_view id : split(row[4], ",", EmptyParts::kDrop))
          one.association_ids.emplace_back(id);
      });
  return found;
}

std::vector<Reservation> reservations_by_sacctmgr(const SlurmPrograms& programs,
                                                  const std::string& cluster, Period period) {
  std::vector<SlurmReservation> listed = slurm_reservations(programs, cluster, period);
  std::set<std::string> ids;
  for (SlurmReservation& one : listed) {
    if (one.stretch.is_maintenance) one.association_ids.clear();
    for (const std::string& id : one.association_ids) {
      if (!id.starts_with('-')) ids.insert(id);
    }
  }
  AccountFinder finder(programs, cluster, ids);
  std::vector<Reservation> reservations;
  reservations.reserve(listed.size());
  for (const SlurmReservation& one : listed)
    reservations.emplace_back(one.stretch).accounts = finder.accounts_of(one.association_ids);
  return reservations;
}

// The reason is not asked for: it may have a '|' in it, and the row would then be lost.
std::vector<Outage> outages_by_sacctmgr(const SlurmPrograms& programs, const std::string& cluster,
                                        Period period) {
  std::vector<Outage> outages;
  programs.for_each_row(sacctmgr_listing("event", cluster, period, "NodeName,Start,End,State,TRES"),
                        5, [&](const TableRow& row) {
                          if (row[0].empty())
                            return;  // It is of the whole cluster: its size, or its controller.
                          outages.push_back({.hosts = valid_utf8(row[0]),
                                             .begin_time = listed_period(row[1], row[2]).begin,
                                             .end_time = listed_time(row[2]),
                                             .core_count = listed_cpus(row[4]),
                                             .reason = valid_utf8(row[3])});
                        });
  return outages;
}

}  // namespace jobmeter
