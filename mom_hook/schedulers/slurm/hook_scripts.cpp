#include "mom_hook/schedulers/slurm/hook_scripts.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "common/run_program.h"
#include "mom_hook/system/descriptor.h"
#include "parsers/text.h"

namespace jobmeter::node::setup {
namespace {

constexpr std::string_view kScriptHeading =
    "#!/bin/sh\n"
    "# Written by jobmeter-node. Do not delete it while slurm.conf names it: jobs would fail.\n";

// It prints nothing, since a TaskProlog's output edits the task's environment.
constexpr std::string_view kHushed = " </dev/null >/dev/null 2>&1 || :\n";

bool mentions_script(std::string_view text, const HookScript& script) {
  return std::ranges::any_of(split_lines(text), [&](std::string_view line) {
    return line.substr(0, line.find('#')).find(script.path) != std::string_view::npos;
  });
}

}  // namespace

std::vector<fs::path> files_on(const Target& target, const fs::path& pattern) {
  if (target.is_live()) return files_matching(pattern);
  std::vector<fs::path> files;
  for (const fs::path& found : files_matching(target.entry(pattern))) {
    files.push_back("/" / found.lexically_relative(target.root));
  }
  return files;
}

SlurmConf slurm_conf_of(const Target& target) {
  const auto read = [&](const fs::path& pattern) {
    std::vector<std::string> texts;
    for (const fs::path& file : files_on(target, pattern)) {
      if (auto text = read_file(target.file(file))) texts.push_back(std::move(*text));
    }
    return texts;
  };
  return {target.config.scheduler_home / "slurm.conf", read};
}

std::vector<fs::path> scripts_in_place_of(const SlurmConf& conf, const HookScript& script) {
  return conf.scripts(boost::to_lower_copy(std::string(script.key)));
}

bool is_called(const Target& target, const SlurmConf& conf, const HookScript& script) {
  const fs::path ours = target.file(script.path);
  const auto calls_it = [&](const fs::path& file) {
    const fs::path real = target.file(file);
    if (real == ours) return true;
    const std::string text = read_file(real).value_or("");
    return text == target.read(script.path) || mentions_script(text, script);
  };
  return std::ranges::any_of(scripts_in_place_of(conf, script), [&](const fs::path& pattern) {
    return pattern == script.path || std::ranges::any_of(files_on(target, pattern), calls_it);
  });
}

bool is_active(const Target& target, const HookScript& script) {
  return target.read(script.path).value_or("").find(kHushed) != std::string::npos;
}

std::string active_script(const Target& target, const HookScript& script) {
  std::string command;
  if (script.path == std::string_view(kTaskProlog.path)) {
    command = fmt::format(R"({} --task {} "${{SLURM_JOB_ID-}}")",
                          sh_quoted(target.join_program().native()),
                          sh_quoted(target.config.socket.native()));
    if (const int factor = target.config.deadline_factor; factor > 1) {
      command += fmt::format(" {}", factor);
    }
  } else {
    command = sh_quoted(target.node_program().native());
    for (const std::string& word : target.config_option()) command += ' ' + sh_quoted(word);
    command += " slurm-" + fs::path(script.path).filename().string();
  }
  return fmt::format("{}{}{}exit 0\n", kScriptHeading, command, kHushed);
}

std::string idle_script() { return fmt::format("{}exit 0\n", kScriptHeading); }

}  // namespace jobmeter::node::setup
