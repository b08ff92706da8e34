#include "mom_hook/setup/target.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <boost/algorithm/string/trim.hpp>

#include "mom_hook/schedulers/torque/settings.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

constexpr const char* kUsualTorqueHome = "/var/spool/torque";

// Resolves links as the kernel would after chroot(root).
fs::path resolve_within(const fs::path& root, const fs::path& path, int links_left = 40) {
  fs::path done = "/";
  for (const fs::path& part : path.relative_path()) {
    if (part.empty() || part == ".") continue;
    const fs::path next = part == ".." ? done.parent_path() : done / part;
    std::error_code not_a_link;
    const fs::path link = fs::read_symlink(root / next.relative_path(), not_a_link);
    if (!not_a_link && links_left == 0) throw std::runtime_error("links loop at " + next.string());
    done = not_a_link ? next : resolve_within(root, done / link, links_left - 1);
  }
  return done;
}

bool sets_mom_home(std::string_view setting) {
  return setting.starts_with("mom_home") && !setting.ends_with('=');
}

// A key that is misspelt must not stand in the way of removing the package.
std::string lines_that_parse(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    try {
      const std::string longer = fmt::format("{}{}\n", kept, line);
      parse_config(longer, "");
      kept = longer;
    } catch (const BadConfig&) {
      continue;
    }
  }
  return kept;
}

std::optional<fs::path> pbs_mom_home(const Target& target) {
  const auto own_home = target.pbs_setting("PBS_MOM_HOME");
  return own_home ? own_home : target.pbs_setting("PBS_HOME");
}

fs::path search_mom_home(const Target& target, const fs::path& usual) {
  std::vector<fs::path> homes;
  if (target.is_live()) homes = homes_of_running_moms();
  homes.insert(homes.end(), {usual, kUsualTorqueHome, "/var/lib/torque", "/var/torque",
                             "/var/spool/pbs", "/var/spool/PBS"});
  const auto found = std::ranges::find_if(
      homes, [&](const fs::path& home) { return target.has(home / "mom_priv"); });
  return found == homes.end() || target.file(*found) == target.file(usual) ? usual : *found;
}

Scheduler scheduler_at(const Target& target, const fs::path& home) {
  const auto pbs_home = pbs_mom_home(target);
  if (pbs_home && target.file(*pbs_home) == target.file(home)) return Scheduler::kPbs;
  return target.has(home / "mom_priv") ? Scheduler::kTorque : Scheduler::kNone;
}

}  // namespace

fs::path Target::file(const fs::path& path) const {
  return root / resolve_within(root, path).relative_path();
}

fs::path Target::entry(const fs::path& path) const {
  return file(path.parent_path()) / path.filename();
}

FileText Target::read(const fs::path& path) const {
  const fs::path real = file(path);
  FileText text = read_file(real);
  if (!text && errno != ENOENT) throw errno_error("cannot read", real);
  return text;
}

std::optional<std::string> Target::pbs_setting(const std::string& key) const {
  const std::string settings = read("/etc/pbs.conf").value_or("");
  const auto value = value_after(settings, key + "=");
  if (!value) return std::nullopt;
  return boost::trim_copy_if(std::string(*value), [](char c) { return c == '"' || c == '\''; });
}

std::vector<std::string> Target::config_option() const {
  if (!config_file) return {};
  return {"--config", *config_file};
}

Target find_target(const TargetRequest& request) {
  Target target{.root = request.root, .config_file = request.config_file};
  if (target.config_file == kDefaultConfigFile) target.config_file.reset();
  FileText text = target.read(target.config_path());
  if (request.forgive_config) {
    text = lines_that_parse(text.value_or(""));
  } else if (!text && target.config_file) {
    throw BadConfig(target.file(*target.config_file).string() + " does not exist");
  }
  target.config = parse_config(text.value_or(""), target.file(target.config_path()));

  fs::path& home = target.config.mom_home;
  if (!last_setting(text, sets_mom_home)) {
    const fs::path usual = pbs_mom_home(target).value_or(kUsualTorqueHome);
    home = request.mom_home ? *request.mom_home : search_mom_home(target, usual);
    target.config_lacks_mom_home = home != usual;
  } else if (request.mom_home && *request.mom_home != home) {
    throw BadConfig(
        fmt::format("{} sets another mom_home, {}", target.config_path().string(), home.string()));
  }
  target.scheduler = scheduler_at(target, home);
  return target;
}

bool is_roots_alone(const fs::path& path) {
  for (fs::path part = fs::canonical(path);; part = part.parent_path()) {
    struct stat status {};
    if (stat(part.c_str(), &status) != 0 || status.st_uid != 0) return false;
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return false;
    if (part == "/") return true;
  }
}

}  // namespace jobmeter::node::setup
