#pragma once

// Slurm's tree of accounts and users, with the settings that jobmeter may change.

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "parsers/slurm/values.h"
#include "reconciler/billing/enforcement.h"
#include "reconciler/schedulers/slurm/programs.h"

namespace jobmeter {

inline constexpr const char* kRootAccount = "root";

// The names of settings. One for a trackable resource (TRES) goes on with "=billing", say.
inline constexpr const char* kCapSetting = "GrpTRESMins";
inline constexpr const char* kAtOnceSetting = "GrpTRES";
inline constexpr const char* kJobsSetting = "GrpJobs";
inline constexpr const char* kSubmitSetting = "GrpSubmitJobs";
inline constexpr const char* kQosSetting = "QOS";  // Its value is "LIST|DEFAULT".

inline std::string setting_for(const std::string& setting, std::string_view tres) {
  return setting + '=' + std::string(tres);
}

using SettingValues = std::map<std::string, std::string>;  // By name.
using TresCounts = std::map<std::string, std::int64_t, std::less<>>;

// Adds each entry of a list such as "cpu=5,billing=7".
void add_tres_settings(SettingValues& values, const std::string& setting, std::string_view list);

struct QosChoice {
  std::set<std::string> allowed;
  std::string named_default;

  std::string usual() const;  // What a job gets that names none.
};

struct Association {
  AssociationName name;
  const Association* parent = nullptr;
  std::vector<const Association*> children;
  SettingValues settings;     // Its own, without what it inherits.
  bool has_max_wall = false;  // Of its own, or inherited.
  TresCounts used_minutes;    // These two are with all below it.
  TresCounts running_minutes;

  bool is_user() const { return !name.user.empty(); }
  void add_with_all_below(std::vector<const Association*>& all) const;
  std::string value_of(const std::string& setting) const;
  // With what it inherits, and as the site had it before `own` was set.
  QosChoice qos(const OwnSettings& own) const;
};

class Associations {
 public:
  Associations(const SlurmPrograms& programs, const std::string& cluster);
  Associations(const Associations&) = delete;
  Associations& operator=(const Associations&) = delete;

  // Parents come before their children.
  const std::deque<Association>& all() const { return all_; }
  const Association* find(const AssociationName& name) const;
  // The one that a job in that partition runs under.
  const Association* of_job(AssociationName name) const;

  // `sshare` is the program with its option for the cluster.
  void read_usage(const SlurmPrograms& programs, std::vector<std::string> sshare);

 private:
  std::deque<Association> all_;
  std::map<AssociationName, Association*> by_name_;
};

}  // namespace jobmeter
