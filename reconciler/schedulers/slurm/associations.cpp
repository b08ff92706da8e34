#include "reconciler/schedulers/slurm/associations.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "parsers/typed_text.h"

namespace jobmeter {
namespace {

TresCounts tres_counts_in(std::string_view list) {
  TresCounts counts;
  for (const auto& [name, value] : parse_tres(list).value_or(std::vector<Resource>())) {
    if (const auto count = parse_integer(value)) counts.emplace(name, *count);
  }
  return counts;
}

AssociationName association_named_in(const TableRow& row) {
  return {valid_utf8(without_outer_spaces(row[0])), valid_utf8(row[1]), valid_utf8(row[2])};
}

}  // namespace

void add_tres_settings(SettingValues& values, const std::string& setting, std::string_view list) {
  for (const auto& [tres, value] : parse_tres(list).value_or(std::vector<Resource>()))
    values.emplace(setting_for(setting, tres), value);
}

std::string QosChoice::usual() const {
  if (!named_default.empty()) return named_default;
  return allowed.size() == 1 ? *allowed.begin() : "normal";
}

void Association::add_with_all_below(std::vector<const Association*>& all) const {
  all.push_back(this);
  for (const Association* child : children) child->add_with_all_below(all);
}

std::string Association::value_of(const std::string& setting) const {
  const auto found = settings.find(setting);
  return found == settings.end() ? "" : found->second;
}

QosChoice Association::qos(const OwnSettings& own) const {
  QosChoice choice = parent != nullptr ? parent->qos(own) : QosChoice();
  const auto ours = own.find({name, "", kQosSetting});
  const std::string value = ours != own.end() ? ours->second.original : value_of(kQosSetting);
  const std::vector<std::string_view> parts = split(value, "|");
  const std::vector<std::string_view> listed = split(parts.front(), ",", EmptyParts::kDrop);
  const auto is_change = [](std::string_view one) { return one[0] == '+' || one[0] == '-'; };
  if (!std::ranges::all_of(listed, is_change)) choice.allowed.clear();
  for (const std::string_view one : listed) {
    const std::string qos(one.substr(is_change(one) ? 1 : 0));
    one[0] == '-' ? void(choice.allowed.erase(qos)) : void(choice.allowed.insert(qos));
  }
  if (parts.size() > 1 && !parts.back().empty()) choice.named_default = parts.back();
  return choice;
}

Associations::Associations(const SlurmPrograms& programs, const std::string& cluster) {
  const std::string format =
      "format=Account,User,Partition,ParentName,QOS,DefaultQOS,GrpTRESMins,GrpTRES,GrpJobs,"
      "GrpSubmitJobs,MaxWall";
  const std::vector<std::string> argv = {
      "sacctmgr",        "--parsable2",        "show", "assoc", "WOPLimits",
      "WithRawQOSLevel", "cluster=" + cluster, format};
  programs.for_each_row(argv, 11, [&](const TableRow& row) {
    Association one{association_named_in(row)};
    const auto parent = by_name_.find({one.is_user() ? one.name.account : valid_utf8(row[3])});
    if (parent == by_name_.end() && one.name != AssociationName{kRootAccount}) return;
    if (!row[4].empty() || !row[5].empty())
      one.settings[kQosSetting] = fmt::format("{}|{}", row[4], row[5]);
    add_tres_settings(one.settings, kCapSetting, row[6]);
    add_tres_settings(one.settings, kAtOnceSetting, row[7]);
    one.settings.insert(
        {{kJobsSetting, std::string(row[8])}, {kSubmitSetting, std::string(row[9])}});
    one.has_max_wall = !row[10].empty();
    Association& kept = all_.emplace_back(std::move(one));
    if (parent != by_name_.end()) {
      kept.parent = parent->second;
      kept.has_max_wall = kept.has_max_wall || kept.parent->has_max_wall;
      parent->second->children.push_back(&kept);
    }
    by_name_[kept.name] = &kept;
  });
  if (all_.empty()) {
    throw std::runtime_error(fmt::format(
        "sacctmgr shows no account of the cluster '{}', not even root. Check the name, and run "
        "this as root or as a Slurm administrator",
        cluster));
  }
}

const Association* Associations::find(const AssociationName& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const Association* Associations::of_job(AssociationName name) const {
  if (const Association* own = find(name)) return own;
  name.partition.clear();
  return find(name);
}

void Associations::read_usage(const SlurmPrograms& programs, std::vector<std::string> sshare) {
  sshare.insert(sshare.end(), {"--all", "--parsable2", "--partition",
                               "--format=Account,User,Partition,GrpTRESRaw,TRESRunMins"});
  programs.for_each_row(sshare, 5, [&](const TableRow& row) {
    const auto found = by_name_.find(association_named_in(row));
    if (found == by_name_.end()) return;
    found->second->used_minutes = tres_counts_in(row[3]);
    found->second->running_minutes = tres_counts_in(row[4]);
  });
}

}  // namespace jobmeter
