#include "mom_hook/setup/target.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "mom_hook/setup/installer.h"
#include "mom_hook/system/files.h"
#include "parsers/text.h"

namespace jobmeter::node::setup {
namespace {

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

// A key that is misspelt must not stand in the way of removing the package.
std::string lines_that_parse(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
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

Target with_home(Target target, const fs::path& home) {
  target.config.scheduler_home = home;
  return target;
}

const Installer* installer_on(const Target& target, const Installers& installers) {
  const auto fits = [&](const Installer* one) { return one->is_on(target); };
  const auto found = std::find_if(installers.rbegin(), installers.rend(), fits);
  if (found != installers.rend()) return *found;
  return *std::ranges::find_if(
      installers, [&](const Installer* one) { return one->usual_home(target).has_value(); });
}

// Where hooks and the service look if the config names no home.
fs::path usual_home_on(const Target& target, const Installers& installers) {
  std::optional<fs::path> chosen;
  for (const Installer* one : installers) {
    const auto home = one->usual_home(target);
    if (home && (!chosen || one->is_on(with_home(target, *home)))) chosen = home;
  }
  return chosen.value();
}

// A node that has changed schedulers may have the files of both. The one that jobmeter is hooked
// into goes first, and then the one that runs.
fs::path real_home_on(const Target& target, const Installers& installers, const fs::path& usual) {
  fs::path best = usual;
  int best_rank = 0;
  for (const Installer* one : installers) {
    const fs::path home = one->search_home(target, one->usual_home(target).value_or(usual));
    const Target there = with_home(target, home);
    if (!one->is_on(there)) continue;
    const int rank = one->has_job_route(there) ? 3 : one->running_daemon(there) ? 2 : 1;
    if (rank < best_rank) continue;
    best = home;
    best_rank = rank;
  }
  return best;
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

FileText Target::read_upgraded_config() const {
  const FileText text = read(config_path());
  return text ? upgraded_config(*text) : text;
}

std::vector<std::string> Target::config_option() const {
  if (!config_file) return {};
  return {"--config", *config_file};
}

Target find_target(const TargetRequest& request) {
  Target target{.root = request.root, .config_file = request.config_file};
  if (target.config_file == kDefaultConfigFile) target.config_file.reset();
  FileText text = target.read_upgraded_config();
  if (request.forgive_config) {
    text = lines_that_parse(text.value_or(""));
  } else if (!text && target.config_file) {
    throw BadConfig(target.file(*target.config_file).string() + " does not exist");
  }
  target.config = parse_config(text.value_or(""), target.file(target.config_path()));

  fs::path& home = target.config.scheduler_home;
  if (home.empty()) {
    const fs::path usual = usual_home_on(target, request.installers);
    home = request.scheduler_home ? *request.scheduler_home
                                  : real_home_on(target, request.installers, usual);
    target.config_lacks_home = home != usual;
  }
  target.installer = installer_on(target, request.installers);
  if (request.scheduler_home.value_or(home) != home) {
    throw BadConfig(fmt::format("{} sets another scheduler_home, {}", target.config_path().string(),
                                home.string()));
  }
  return target;
}

Target live_target(const Config& config, const Installers& installers) {
  Target target{.config = config};
  if (config.scheduler_home.empty()) {
    target.config.scheduler_home = usual_home_on(target, installers);
  }
  target.installer = installer_on(target, installers);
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
