// slurm.conf is the whole cluster's, so it is never edited: `install` says what it lacks.

#include <fmt/format.h>
#include <sys/stat.h>

#include <boost/algorithm/string/replace.hpp>

#include "common/run_program.h"
#include "mom_hook/meters/reading.h"
#include "mom_hook/runs/pins.h"
#include "mom_hook/runs/store.h"
#include "mom_hook/schedulers/slurm/daemons.h"
#include "mom_hook/schedulers/slurm/hook_scripts.h"
#include "mom_hook/schedulers/slurm/job_cgroups.h"
#include "mom_hook/schedulers/slurm/slurm.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

// Where slurmd keeps what slurmctld sends it, in "configless" mode. It is absent until then.
constexpr const char* kConfiglessHome = "/run/slurm/conf";
constexpr int kLongestHookS = 2;
constexpr uid_t kAnyUser = 65534;

std::optional<Process> running_slurmd(const Target& target) {
  return target.is_live() ? find_slurmd() : std::nullopt;
}

std::optional<fs::path> home_of_running_slurmd(const Target& target) {
  const auto slurmd = running_slurmd(target);
  if (!slurmd) return std::nullopt;
  const std::vector<std::string> words = command_line_of(slurmd->id.pid);
  const auto option = std::ranges::find(words, "-f");
  const fs::path file = option != words.end() && option + 1 != words.end()
                            ? option[1]
                            : environment_value(slurmd->id.pid, "SLURM_CONF").value_or("");
  if (file.is_absolute() && target.has(file)) return file.parent_path();
  std::error_code gone;
  const fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", slurmd->id.pid), gone);
  const fs::path built_in = program.parent_path().parent_path() / "etc";
  return !gone && target.has(built_in / "slurm.conf") ? std::optional(built_in) : std::nullopt;
}

std::optional<fs::path> counting_folder(const Target& target, const SlurmConf& conf) {
  if (!target.is_live()) return std::nullopt;
  const std::vector<fs::path> folders = counting_folders(target.config.scheduler_home, conf, "*");
  if (folders.empty()) return std::nullopt;
  return folders.size() == 1 ? folders[0] : folders[0].parent_path();
}

// The gatherer counts under v1 and v2 alike, which is all that can be said of an image.
bool needs_task_prolog(const Target& target, const SlurmConf& conf) {
  if (running_slurmd(target)) return !counting_folder(target, conf);
  return !conf.lists("jobacctgathertype", "cgroup");
}

struct Instruction {
  std::string where;
  std::string line;

  std::string in_a_sentence() const { return fmt::format("{} `{}`", where, line); }
};

constexpr const char* kInSlurmConf = "put into slurm.conf";

// Before Slurm 24.05 a key can have only one value, which may be the site's.
Instruction how_to_call(const Target& target, const SlurmConf& conf, const HookScript& script) {
  const std::vector<fs::path> theirs = scripts_in_place_of(conf, script);
  if (theirs.empty()) return {kInSlurmConf, fmt::format("{}={}", script.key, script.path)};
  const fs::path& pattern = theirs[0];
  // Slurm runs the matches from z to a, and stops at the first that fails.
  const fs::path link = pattern.parent_path() /
                        boost::replace_first_copy(pattern.filename().string(), "*", "zz-jobmeter");
  if (link != pattern && link.native().find_first_of("*?[") == std::string::npos) {
    return {"run on every node", fmt::format("ln -s {} {}", script.path, sh_quoted(link.native()))};
  }
  const std::vector<fs::path> files = files_on(target, pattern);
  return {fmt::format("put at the top of {}, below its first line",
                      (files.empty() ? pattern : files.back()).string()),
          fmt::format("{} || :", script.path)};
}

Instruction how_to_set_flag(const SlurmConf& conf) {
  const auto flags = conf.last("prologflags");
  return {kInSlurmConf, fmt::format("PrologFlags={}Alloc", flags ? *flags + ',' : "")};
}

void add_instructions(Plan& plan, bool with_task_prolog) {
  const Target& target = plan.target;
  const SlurmConf conf = slurm_conf_of(target);
  std::vector<Instruction> all;
  if (!runs_prolog_at_start(conf, target.is_live())) all.push_back(how_to_set_flag(conf));
  std::vector<HookScript> scripts = {kProlog, kEpilog};
  if (with_task_prolog && needs_task_prolog(target, conf)) scripts.push_back(kTaskProlog);
  for (const HookScript& script : scripts) {
    if (!is_called(target, conf, script)) all.push_back(how_to_call(target, conf, script));
  }
  if (all.empty()) return;
  std::ranges::stable_sort(all, {}, &Instruction::where);
  plan.instructions = {"",
                       "Slurm does not call jobmeter yet. FIRST run install on every node: jobs",
                       "fail on a node that lacks a script which slurm.conf names."};
  std::string where;
  for (const Instruction& one : all) {
    if (one.where != where) plan.instructions.push_back(fmt::format("Then {}:", one.where));
    where = one.where;
    plan.instructions.push_back("    " + one.line);
  }
  plan.instructions.emplace_back("Then run `scontrol reconfigure`, and `jobmeter-node doctor`.");
}

void write_script(Plan& plan, const HookScript& script) {
  plan.write(script.path, active_script(plan.target, script), 0755);
}

void add_job_scripts(Plan& plan) {
  write_script(plan, kEpilog);
  write_script(plan, kProlog);
}

void add_task_script(Plan& plan) { write_script(plan, kTaskProlog); }

// slurmd keeps what it read as it started, until it is told to read again. That leaves no trace.
bool may_have_older_conf(const Target& target) {
  const auto slurmd = running_slurmd(target);
  if (!slurmd) return false;
  const std::int64_t started_s =
      now_ms() / 1000 - uptime_usec() / kMicro + slurmd->id.start_ticks / sysconf(_SC_CLK_TCK);
  bool has_changed = false;
  const SlurmConf conf(target.config.scheduler_home / "slurm.conf", [&](const fs::path& pattern) {
    std::vector<std::string> texts;
    for (const fs::path& file : files_matching(pattern)) {
      struct stat status {};
      has_changed |= stat(file.c_str(), &status) != 0 || status.st_ctime + 1 >= started_s;
      texts.push_back(read_file(file).value_or(""));
    }
    return texts;
  });
  return has_changed;
}

// Returns whether the script has to stay.
bool retire_script(Plan& plan, const HookScript& script) {
  const Target& target = plan.target;
  if (!target.has(script.path)) return false;
  const SlurmConf conf = slurm_conf_of(target);
  const bool stays =
      !conf.was_found() || is_called(target, conf, script) || may_have_older_conf(target);
  if (stays) {
    plan.write(script.path, idle_script(), 0755);
  } else {
    plan.remove(script.path);
  }
  return stays;
}

bool has_only_our_scripts(const Target& target) {
  return std::ranges::all_of(names_in(target.file(kHookScriptFolder)), [](const std::string& name) {
    return name == "prolog" || name == "epilog" || name == "task-prolog";
  });
}

// No Epilog of ours will come for the jobs that are running.
void release_pins(Plan& plan) {
  const Target& target = plan.target;
  if (!target.is_live()) return;
  const auto is_pinned = [](const Run& run) { return !run.pinned.empty(); };
  if (!is_active(target, kEpilog) ||
      std::ranges::none_of(RunStore(target.config.state_dir).open_runs(), is_pinned)) {
    return;
  }
  plan.add("let Slurm remove the cgroups of running jobs", [&target] {
    const auto scheduler = slurm_support().scheduler(target.config);
    for (const Run& run : RunStore(target.config.state_dir).open_runs()) {
      for (const std::string& cgroup : run.pinned) unpin(*scheduler, cgroup, run.key());
    }
  });
}

Finding not_called(const Target& target, const SlurmConf& conf, const HookScript& script) {
  return {Severity::kProblem, fmt::format("Slurm's {} does not run {}", script.key, script.path),
          how_to_call(target, conf, script).in_a_sentence()};
}

class SlurmInstaller : public Installer {
 public:
  std::string name() const override { return "Slurm"; }
  std::string daemon_name() const override { return "slurmd"; }

  std::optional<fs::path> usual_home(const Target& target) const override {
    for (fs::path home : {kConfiglessHome, "/etc/slurm", "/etc/slurm-llnl", "/usr/local/etc"}) {
      if (target.has(home / "slurm.conf")) return home;
    }
    const bool awaits_conf =
        is_active(target, kProlog) || (!target.is_live() && target.has("/usr/sbin/slurmd"));
    return awaits_conf ? std::optional<fs::path>(kConfiglessHome) : std::nullopt;
  }

  fs::path search_home(const Target& target, const fs::path& usual) const override {
    return usual == kConfiglessHome ? usual : home_of_running_slurmd(target).value_or(usual);
  }

  bool is_on(const Target& target) const override {
    return target.config.scheduler_home == kConfiglessHome || target.has(landmark(target.config));
  }

  fs::path landmark(const Config& config) const override {
    return config.scheduler_home / "slurm.conf";
  }

  std::optional<pid_t> running_daemon(const Target& target) const override {
    const auto slurmd = running_slurmd(target);
    return slurmd ? std::optional(slurmd->id.pid) : std::nullopt;
  }

  std::optional<fs::path> where_it_counts(const Target& target) const override {
    return counting_folder(target, slurm_conf_of(target));
  }

  bool writes_where_it_counts() const override { return true; }

  bool has_job_route(const Target& target) const override { return is_active(target, kProlog); }

  bool has_task_route(const Target& target) const override {
    return is_active(target, kTaskProlog);
  }

  bool names_config_file(const Target& target) const override {
    return target.read(kProlog.path).value_or("").find("' '--config' '") != std::string::npos;
  }

  void add_routes(Plan& plan, const Wishes& wishes) const override {
    add_job_scripts(plan);
    if (wishes.task_route == Wish::kNo) {
      retire_script(plan, kTaskProlog);
    } else if (plan.write(kTaskProlog.path, active_script(plan.target, kTaskProlog), 0755) &&
               plan.target.is_live()) {
      plan.add("try it as a user", [] { run_checked({kTaskProlog.path}, {.uid = kAnyUser}); });
    }
    add_instructions(plan, wishes.task_route != Wish::kNo);
  }

  void remove_routes(Plan& plan) const override {
    bool any_stays = false;
    for (const HookScript& script : {kProlog, kTaskProlog, kEpilog}) {
      any_stays |= retire_script(plan, script);
    }
    release_pins(plan);
    if (any_stays) {
      plan.notes.push_back(fmt::format(
          "Scripts that do nothing stay in {}, since Slurm may still run them. Take them out of "
          "slurm.conf and your own scripts, restart slurmd, and then delete that folder.",
          kHookScriptFolder));
    } else if (has_only_our_scripts(plan.target)) {
      plan.remove(kHookScriptFolder);
    }
  }

  Findings check_job_route(const Target& target) const override {
    const SlurmConf conf = slurm_conf_of(target);
    Findings findings = compare_with_plan(target, add_job_scripts, "the scripts are in place");
    for (const HookScript& script : {kProlog, kEpilog}) {
      if (!is_called(target, conf, script)) findings.push_back(not_called(target, conf, script));
    }
    if (!runs_prolog_at_start(conf, target.is_live())) {
      findings.push_back({Severity::kProblem,
                          "the Prolog skips nodes that a job reaches by ssh alone",
                          how_to_set_flag(conf).in_a_sentence()});
    }
    const int hook_s = kLongestHookS * target.config.deadline_factor;
    for (const char* key : {"prologepilogtimeout", "prologtimeout", "epilogtimeout"}) {
      const auto timeout_s = to_integer(conf.last(key).value_or(""));
      if (!timeout_s || *timeout_s > hook_s) continue;
      findings.push_back(
          {Severity::kProblem,
           fmt::format("slurm.conf has {}={}, but a hook may take {} s, and the node "
                       "would be drained",
                       key, *timeout_s, hook_s),
           "raise it"});
    }
    if (findings.size() == 1 && findings[0].severity == Severity::kOk) {
      findings[0].text = "slurm.conf calls the Prolog and Epilog on every node of a job";
    }
    return findings;
  }

  Findings check_task_route(const Target& target) const override {
    const SlurmConf conf = slurm_conf_of(target);
    if (is_called(target, conf, kTaskProlog)) {
      Findings findings =
          compare_with_plan(target, add_task_script, "slurm.conf calls the TaskProlog");
      if (run_program({kTaskProlog.path}, {.uid = kAnyUser}).status != 0) {
        findings.push_back(
            {Severity::kProblem,
             fmt::format("users cannot run {}, so their tasks fail", kTaskProlog.path),
             fmt::format("{}, and chmod 755 {}", kRunInstall, kHookScriptFolder)});
      }
      return findings;
    }
    if (needs_task_prolog(target, conf)) return {not_called(target, conf, kTaskProlog)};
    return {{Severity::kOk, "not needed: Slurm's own cgroups count every task"}};
  }
};

}  // namespace
}  // namespace jobmeter::node::setup

const jobmeter::node::setup::Installer& jobmeter::node::slurm_installer() {
  static const setup::SlurmInstaller installer;
  return installer;
}
