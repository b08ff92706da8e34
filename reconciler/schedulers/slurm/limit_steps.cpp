#include "reconciler/schedulers/slurm/limit_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"
#include "parsers/values.h"

namespace jobmeter {
namespace {

bool is_cap(const std::string& setting) { return setting.starts_with(kCapSetting); }

// sacctmgr may list them in any order.
std::string with_sorted_qos(const std::string& value) {
  const std::size_t bar = std::min(value.find('|'), value.size());
  std::vector<std::string_view> list = split(std::string_view(value).substr(0, bar), ",");
  std::ranges::sort(list);
  return fmt::format("{}{}", fmt::join(list, ","), value.substr(bar));
}

bool is_same_value(const std::string& one, const std::string& other) {
  return with_sorted_qos(one) == with_sorted_qos(other);
}

bool is_close_enough(const std::string& value, const WantedValue& wanted) {
  const auto has = parse_integer(value);
  const auto should = parse_integer(wanted.text);
  if (!has || !should) return is_same_value(value, wanted.text);
  return *should - wanted.may_be_lower_by <= *has && *has <= *should + wanted.may_be_higher_by;
}

class StepMaker {
 public:
  StepMaker(const WantedLimits& wanted, const LimitRequest& request, const Controller& controller,
            const SlurmNames& names, Notes& notes)
      : wanted_(wanted.values),
        request_(request),
        controller_(controller),
        names_(names),
        notes_(notes) {}

  LimitStep step_for(const Association& association) {
    std::set<std::string> settings;
    const auto collect = [&](const auto& by_name) {
      for (auto at = by_name.lower_bound({association.name});
           at != by_name.end() && at->first.association == association.name &&
           at->first.job_id.empty();
           ++at)
        settings.insert(at->first.name);
    };
    collect(wanted_);
    collect(request_.own);
    LimitStep step;
    SettingValues values;
    for (const std::string& setting : settings) {
      if (const auto value = new_value(association, setting, step)) values[setting] = *value;
    }
    step.commands = commands_to_set(association.name, values, names_.cluster);
    return step;
  }

  // A job whose QOS is taken from its account would wait for ever, as InvalidQOS.
  LimitStep step_for(const PendingJob& job, const Association& association) const {
    const SettingName name{association.name, job.number(), kQosSetting};
    const auto own = request_.own.find(name);
    const std::string& qos = job.request.qos;
    const QosChoice choice = association.qos(request_.own);
    const std::string demoted = nearest_qos(association, wanted_, &WantedValue::text);
    const std::string was_demoted = nearest_qos(association, request_.own, &OwnSetting::written);
    // It came while its account was demoted, so it has had no QOS of its own.
    const bool came_demoted = own == request_.own.end() && was_demoted.ends_with('|' + qos);
    LimitStep step;
    std::string target = qos;
    if (!demoted.empty()) {
      const std::vector<std::string_view> kept = split(demoted, ",|");
      if (std::ranges::count(kept, qos) == 0) target = kept.back();
      const std::string original =
          own != request_.own.end() ? own->second.original : (came_demoted ? "" : qos);
      if (target == kept.back() && (own == request_.own.end() || target != qos))
        step.during[name] = {original, qos, target};
    } else if (own != request_.own.end()) {
      const std::string& original = own->second.original;
      // From Slurm 24.11 on, it may have named several.
      const bool may_go_back = std::ranges::all_of(split(original, ","), [&](std::string_view one) {
        return choice.allowed.contains(std::string(one));
      });
      if (qos == own->second.written) target = may_go_back ? original : choice.usual();
      step.given_back = {name};
    } else if (came_demoted || (job.reason == "InvalidQOS" && qos == request_.when_spent.qos)) {
      target = choice.usual();
      step.given_back = {name};
    }
    if (target != qos) step.commands = {command_to_move(job.id, target, names_)};
    return step;
  }

 private:
  // The QOS setting of the association, or of the nearest above it that has one in `by_name`.
  template <typename Map, typename Value>
  static std::string nearest_qos(const Association& association, const Map& by_name,
                                 std::string Value::*text) {
    for (const Association* one = &association; one != nullptr; one = one->parent) {
      const auto found = by_name.find({one->name, "", kQosSetting});
      if (found != by_name.end()) return found->second.*text;
    }
    return "";
  }

  // Nothing if the setting stays as it is.
  std::optional<std::string> new_value(const Association& association, const std::string& setting,
                                       LimitStep& step) {
    const SettingName name{association.name, "", setting};
    const std::string value = association.value_of(setting);
    const auto wanted = wanted_.find(name);
    const auto stored = request_.own.find(name);
    OwnSetting own =
        stored != request_.own.end() ? stored->second : OwnSetting{value, value, value};
    // A list of QOS is empty for a moment while it is put back.
    const bool is_ours = is_same_value(value, own.written) || is_same_value(value, own.previous) ||
                         is_same_value(value, own.original) ||
                         (value.empty() && setting == kQosSetting);
    if (!is_ours && value.empty()) own = {};
    if (!is_ours && !value.empty()) {
      notes_.add(
          fmt::format("{} has been changed by hand, and is left as it is.{}", setting,
                      own.original.empty() ? "" : " Before `enforce` it was " + own.original + "."),
          describe(association.name));
      if (wanted == wanted_.end()) step.given_back.push_back(name);
      return std::nullopt;
    }
    std::string target = own.original;
    if (wanted != wanted_.end()) {
      target = is_close_enough(value, wanted->second) ? value : wanted->second.text;
    } else if (is_cap(setting) && !own.original.empty() && !is_same_value(value, own.original) &&
               !may_put_back_cap(association)) {
      target.clear();
    } else if (!own.imported) {
      step.given_back.push_back(name);
    }
    const bool changes = !is_same_value(value, target);
    const OwnSetting during{own.original, value, target, own.imported};
    if (changes || (wanted != wanted_.end() && stored == request_.own.end()))
      step.during[name] = during;
    return changes ? std::optional(target) : std::nullopt;
  }

  // Without `safe`, the site's old cap might end the jobs that have started since.
  bool may_put_back_cap(const Association& association) {
    if (controller_.enforced.contains("safe")) return true;
    const auto is_some = [](const auto& count) { return count.second > 0; };
    if (request_.is_undo && std::ranges::none_of(association.running_minutes, is_some)) return true;
    notes_.add(
        "The site's own cap is not put back, as without `safe` it could end running jobs. "
        "`enforce --undo` puts it back once none is running.",
        describe(association.name));
    return false;
  }

  const std::map<SettingName, WantedValue>& wanted_;
  const LimitRequest& request_;
  const Controller& controller_;
  const SlurmNames& names_;
  Notes& notes_;
};

}  // namespace

std::vector<LimitStep> steps_towards(const WantedLimits& wanted, const LimitRequest& request,
                                     const Controller& controller, const Associations& associations,
                                     const SlurmNames& names, Notes& notes) {
  StepMaker maker(wanted, request, controller, names, notes);
  // sacctmgr refuses a change that leaves an association without its default QOS. So children are
  // demoted before their parents, and restored after them.
  std::vector<LimitStep> steps;
  std::vector<LimitStep> later;
  for (const Association& one : associations.all())
    (wanted.values.contains({one.name, "", kQosSetting}) ? steps : later)
        .push_back(maker.step_for(one));
  std::ranges::reverse(steps);
  std::ranges::move(later, std::back_inserter(steps));
  std::set<SettingName> pending;
  for (const PendingJob& job : controller.pending) {
    const Association* association =
        associations.of_job({job.request.account, job.request.user, job.request.queue});
    if (association == nullptr) continue;
    pending.insert({association->name, job.number(), kQosSetting});
    steps.push_back(maker.step_for(job, *association));
  }
  LimitStep& gone = steps.emplace_back();
  for (const auto& [name, setting] : request.own) {
    if (name.job_id.empty() ? associations.find(name.association) == nullptr
                            : !pending.contains(name))
      gone.given_back.push_back(name);
  }
  std::erase_if(
      steps, [](const LimitStep& step) { return step.during.empty() && step.given_back.empty(); });
  return steps;
}

std::vector<CommandLine> commands_to_set(const AssociationName& association,
                                         const SettingValues& values, const std::string& cluster) {
  if (values.empty()) return {};
  CommandLine start = {"sacctmgr", "--immediate", "modify",
                       "account",  "where",       "name=" + association.account};
  if (!association.user.empty()) {
    start = {"sacctmgr",
             "--immediate",
             "modify",
             "user",
             "where",
             "name=" + association.user,
             "account=" + association.account,
             "partition=" + (association.partition.empty() ? R"("")" : association.partition)};
  }
  start.insert(start.end(), {"cluster=" + cluster, "set"});
  std::vector<CommandLine> commands = {start};
  for (const auto& [setting, value] : values) {
    if (setting != kQosSetting) {
      commands.front().push_back(fmt::format("{}={}", setting, value.empty() ? "-1" : value));
      continue;
    }
    const std::string list = value.substr(0, value.find('|'));
    const std::string usual = value.substr(value.find('|') + 1);
    // Changes to the parent's list, such as +high, can be made only to an empty one.
    const bool is_relative = list.starts_with('+') || list.starts_with('-');
    commands.front().push_back("QOS=" + (is_relative ? "" : list));
    commands.front().push_back("DefaultQOS=" + (is_relative || usual.empty() ? "-1" : usual));
    if (!is_relative) continue;
    commands.push_back(start);
    commands.back().push_back("QOS=" + list);
    if (!usual.empty()) commands.back().push_back("DefaultQOS=" + usual);
  }
  return commands;
}

CommandLine command_to_move(const std::string& job_id, const std::string& qos,
                            const SlurmNames& names) {
  CommandLine command = on_cluster("scontrol", names.remote_cluster);
  command.insert(command.end(), {"update", "qos=" + qos, "jobid=" + job_id});
  return command;
}

}  // namespace jobmeter
