// Each prologue and epilogue in mom_priv becomes a wrapper, and the site's own script moves to
// mom_priv.site. There it keeps its name and its depth, and links stand in for its neighbours, so
// that whatever it derives from $0 still holds.

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>
#include <thread>

#include "common/run_program.h"
#include "mom_hook/schedulers/torque/parts.h"
#include "mom_hook/schedulers/torque/settings.h"
#include "mom_hook/system/files.h"

namespace jobmeter::node::setup {
namespace {

// Longest first, for hook_of().
constexpr std::array<std::string_view, 4> kHooks = {"prologue.parallel", "epilogue.parallel",
                                                    "prologue", "epilogue"};

// The site's script is exec'd, so it keeps the $PPID through which it may set the job's limits, and
// its exit status reaches MOM. The first test is for a site script that calls or sources this one.
constexpr std::string_view kWrapperBody = R"sh(
# `jobmeter-node install` rewrites this file. The site's own script, if any, is $site: edit that.
site={site}
if [ -z "${{JOBMETER_WRAPPED-}}" ]; then
  {{ {command} "$@"; }} < /dev/null > /dev/null 2>&1
elif ! [ "$0" -ef {wrapper} ]; then
  . "$site"
  return
fi
[ -e "$site" ] || exit 0
export JOBMETER_WRAPPED=1
exec "$site" "$@"
)sh";

fs::path site_folder(const Target& target) {
  return target.config.scheduler_home / "mom_priv.site";
}

std::string wrapper_heading(const std::string& name) {
  return fmt::format("#!/bin/sh\n# jobmeter's wrapper for {}.", sh_quoted(name));
}

// The hook that MOM runs this file for. `qsub -T TYPE` selects HOOK.TYPE instead of HOOK.
std::optional<std::string_view> hook_of(const std::string& name) {
  for (const char* others : {"prologue.user", "epilogue.user", "epilogue.precancel"}) {
    if (name.starts_with(others)) return std::nullopt;
  }
  if (name.find('\n') != std::string::npos) return std::nullopt;
  for (const std::string_view hook : kHooks) {
    if (name == hook || name.starts_with(std::string(hook) + '.')) return hook;
  }
  return std::nullopt;
}

std::string wrapper_text(const Target& target, const std::string& name) {
  std::string command = sh_quoted(target.node_program().native());
  for (const std::string& word : target.config_option()) command += ' ' + sh_quoted(word);
  return wrapper_heading(name) +
         fmt::format(kWrapperBody,
                     fmt::arg("site", sh_quoted((site_folder(target) / name).native())),
                     fmt::arg("wrapper", sh_quoted((mom_priv(target.config) / name).native())),
                     fmt::arg("command", fmt::format("{} {}", command, *hook_of(name))));
}

// A wrapper, or a link to jobmeter-node that was made by hand.
bool is_our_script(const Target& target, const std::string& name) {
  const fs::path entry = target.entry(mom_priv(target.config) / name);
  if (fs::is_symlink(entry)) return fs::read_symlink(entry).filename() == "jobmeter-node";
  return read_file(entry).value_or("").starts_with(wrapper_heading(name));
}

bool is_stand_in(const Target& target, const std::string& name) {
  std::error_code not_a_link;
  return fs::read_symlink(target.entry(site_folder(target) / name), not_a_link) ==
         mom_priv(target.config) / name;
}

bool has_site_script(const Target& target, const std::string& name) {
  return target.has(site_folder(target) / name) && !is_stand_in(target, name);
}

// MOM's own test. Behind a wrapper, a script that fails it would run as root all the same.
bool mom_would_run(const Target& target, const fs::path& script) {
  struct stat file {};
  if (stat(target.file(script).c_str(), &file) != 0) return false;
  if (!S_ISREG(file.st_mode) || (file.st_mode & S_IXUSR) == 0) return false;
  return (file.st_uid == geteuid() && (file.st_mode & (S_IWGRP | S_IWOTH)) == 0) ||
         mom_flag(target, "$reduce_prolog_checks", false);
}

// Such as prologue.py, which another script may hand to an interpreter: a wrapper would break it.
bool is_helper_of_another_script(const Target& target, const std::string& name) {
  for (const fs::path& folder : {mom_priv(target.config), site_folder(target)}) {
    for (const std::string& other : names_in(target.file(folder))) {
      if (other == name || !hook_of(other) || is_stand_in(target, other)) continue;
      const std::string text = read_file(target.file(folder / other)).value_or("");
      if (text.starts_with(wrapper_heading(other))) continue;
      if (text.find(name) != std::string::npos) return true;
    }
  }
  return false;
}

// Each name to wrap, and whether a script of the site's now stands there.
std::map<std::string, bool> scripts_to_wrap(Plan& plan) {
  const Target& target = plan.target;
  std::map<std::string, bool> scripts;
  for (const std::string_view hook : kHooks) scripts.emplace(hook, false);
  for (const std::string& name : names_in(target.file(mom_priv(target.config)))) {
    if (!hook_of(name)) continue;
    const fs::path path = mom_priv(target.config) / name;
    const bool is_variant = !scripts.contains(name);
    if (is_our_script(target, name)) {
      scripts[name] = false;
    } else if (is_variant && !mom_would_run(target, path)) {
      continue;
    } else if (is_variant && is_helper_of_another_script(target, name)) {
      plan.notes.push_back(fmt::format(
          "{} is left as it is, because another script names it. A job that selects it with "
          "qsub -T is not measured.",
          path.string()));
    } else if (mom_would_run(target, path) || !fs::exists(target.file(path))) {
      scripts[name] = true;
    } else {
      throw std::runtime_error(fmt::format(
          "{} must be an executable file that only root can write, or MOM fails every job",
          path.string()));
    }
  }
  return scripts;
}

void link_neighbours(const Target& target, const std::map<std::string, bool>& scripts) {
  for (const std::string& name : names_in(target.file(mom_priv(target.config)))) {
    if (scripts.contains(name) || target.has(site_folder(target) / name)) continue;
    fs::create_symlink(mom_priv(target.config) / name, target.entry(site_folder(target) / name));
  }
}

// An absolute link to a neighbour goes on pointing at the neighbour, not at its wrapper.
void copy_script(const Target& target, const fs::path& from, const fs::path& to) {
  std::error_code not_a_link;
  const fs::path linked = fs::read_symlink(target.entry(from), not_a_link);
  if (linked.parent_path() == from.parent_path()) {
    replace_with_link(target.entry(to), to.parent_path() / linked.filename());
  } else {
    clone_entry(target.entry(from), target.entry(to));
  }
}

void keep_site_script(Plan& plan, const std::string& name) {
  const Target& target = plan.target;
  const fs::path script = mom_priv(target.config) / name;
  const fs::path kept = site_folder(target) / name;
  // Configuration management may have put a newer script over the wrapper.
  if (has_site_script(target, name) && target.read(kept) != target.read(script)) {
    plan.add(fmt::format("keep the older {0} as {0}~", kept.string()),
             [older = target.entry(kept)] { clone_entry(older, older.string() + '~'); });
  }
  plan.add(fmt::format("keep the site's {} as {}", script.string(), kept.string()), [&target,
                                                                                     script, kept] {
    fs::create_directory(target.file(kept.parent_path()), target.file(script.parent_path()));
    copy_script(target, script, kept);
  });
}

void remove_site_folder(Plan& plan, const std::vector<std::string>& restored) {
  const Target& target = plan.target;
  std::vector<fs::path> spent;
  const std::vector<std::string> names = names_in(target.file(site_folder(target)));
  for (const std::string& name : names) {
    const fs::path path = site_folder(target) / name;
    if (is_stand_in(target, name) || std::ranges::count(restored, name) > 0) {
      spent.push_back(target.entry(path));
    } else {
      plan.notes.push_back(path.string() + " is no longer used, and is left for you to remove.");
    }
  }
  if (spent.size() == names.size()) spent.push_back(target.entry(site_folder(target)));
  if (spent.empty()) return;
  plan.add("clear " + site_folder(target).string(), [spent, mom = running_mom(target)] {
    // A wrapper that began a moment ago is still in our hook, and yet to exec the site's script.
    if (mom) std::this_thread::sleep_for(std::chrono::seconds(5));
    for (const fs::path& entry : spent) fs::remove(entry);
  });
}

}  // namespace

bool has_torque_scripts(const Target& target) {
  return std::ranges::any_of(
      kHooks, [&](std::string_view hook) { return is_our_script(target, std::string(hook)); });
}

std::vector<fs::path> unsafe_site_scripts(const Target& target) {
  std::vector<fs::path> scripts;
  for (const std::string& name : names_in(target.file(site_folder(target)))) {
    const fs::path script = site_folder(target) / name;
    if (hook_of(name) && is_our_script(target, name) && fs::exists(target.file(script)) &&
        !mom_would_run(target, script)) {
      scripts.push_back(script);
    }
  }
  return scripts;
}

void add_torque_scripts(Plan& plan) {
  const Target& target = plan.target;
  const std::map<std::string, bool> scripts = scripts_to_wrap(plan);
  const std::size_t steps_before = plan.steps.size();
  for (const auto& [name, is_sites] : scripts) {
    if (is_sites) keep_site_script(plan, name);
  }
  if (plan.steps.size() > steps_before) {
    plan.add("link the rest of mom_priv into " + site_folder(target).string(),
             [&target, scripts] { link_neighbours(target, scripts); });
  }
  // In the order of their names: epilogues come first, so that whatever is opened is closed.
  for (const auto& [name, is_sites] : scripts) {
    plan.write(mom_priv(target.config) / name, wrapper_text(target, name), 0500);
  }
}

void remove_torque_scripts(Plan& plan) {
  const Target& target = plan.target;
  std::vector<std::string> names = names_in(target.file(mom_priv(target.config)));
  std::ranges::reverse(names);
  std::vector<std::string> restored;
  for (const std::string& name : names) {
    const fs::path script = mom_priv(target.config) / name;
    const fs::path kept = site_folder(target) / name;
    if (!hook_of(name)) continue;
    if (!is_our_script(target, name)) {
      if (has_site_script(target, name) && target.read(kept) == target.read(script)) {
        restored.push_back(name);
      }
    } else if (has_site_script(target, name)) {
      plan.add("put back the site's " + script.string(),
               [&target, kept, script] { copy_script(target, kept, script); });
      restored.push_back(name);
    } else {
      plan.remove(script);
    }
  }
  if (target.has(site_folder(target))) remove_site_folder(plan, restored);
}

}  // namespace jobmeter::node::setup
