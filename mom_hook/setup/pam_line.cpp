#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mom_hook/setup/parts.h"

namespace jobmeter::node::setup {
namespace {

bool is_our_pam_line(std::string_view setting) {
  return setting.find("/jobmeter-join --pam") != std::string_view::npos;
}

// A module after ours, pam_systemd above all, could move the session out of the job's cgroup.
bool adds_session_modules(std::string_view setting) {
  return setting.starts_with("session ") || setting.starts_with("-session ") ||
         setting.starts_with("@include ");
}

std::vector<std::string> pam_command(const Target& target) {
  std::vector<std::string> words = target.config_option();
  words.insert(words.begin(), {target.join_program(), "--pam"});
  return words;
}

}  // namespace

bool has_pam_line(const Target& target) {
  return last_setting(target.read(target.config.pam_file), is_our_pam_line).has_value();
}

std::optional<std::string> obstacle_to_pam_line(const Target& target) {
  // A stack of our line alone would refuse every login.
  if (!target.read(target.config.pam_file)) return "there is no " + target.config.pam_file.string();
  for (const std::string& word : pam_command(target)) {
    if (word.find_first_of(" \t\n#[\\") != std::string::npos) {
      return "a PAM line cannot hold the path " + word;
    }
  }
  return std::nullopt;
}

void add_pam_line(Plan& plan) {
  const fs::path& file = plan.target.config.pam_file;
  const FileText stack = plan.target.read(file);
  const std::string line = fmt::format("session optional pam_exec.so quiet {}",
                                       fmt::join(pam_command(plan.target), " "));
  if (last_setting(stack, adds_session_modules) == line) return;
  plan.edit(file, with_added_line(without_added_lines(stack, is_our_pam_line), line),
            fmt::format("end with `{}`", line));
}

void remove_pam_line(Plan& plan) {
  const fs::path& file = plan.target.config.pam_file;
  plan.edit(file, without_added_lines(plan.target.read(file), is_our_pam_line),
            "take out jobmeter's line");
}

}  // namespace jobmeter::node::setup
