#include "mom_hook/setup/target.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "mom_hook/setup/installer.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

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

template <typename Test>
const Installer* last_that(const Installers& installers, const Test& fits) {
  const auto found = std::find_if(installers.rbegin(), installers.rend(), fits);
  return found != installers.rend() ? *found : installers.at(0);
}

const Installer* usual_installer(const Target& target, const Installers& installers) {
  return last_that(installers,
                   [&](const Installer* one) { return one->usual_home(target).has_value(); });
}

const Installer* installer_on(const Target& target, const Installers& installers) {
  return last_that(installers, [&](const Installer* one) { return one->is_on(target); });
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
    const Installer* likely = usual_installer(target, request.installers);
    const fs::path usual = likely->usual_home(target).value();
    home = request.mom_home ? *request.mom_home : likely->search_home(target, usual);
    target.config_lacks_mom_home = home != usual;
  } else if (request.mom_home && *request.mom_home != home) {
    throw BadConfig(
        fmt::format("{} sets another mom_home, {}", target.config_path().string(), home.string()));
  }
  target.installer = installer_on(target, request.installers);
  return target;
}

Target live_target(const Config& config, const Installers& installers) {
  Target target{.config = config};
  if (config.mom_home.empty()) {
    target.config.mom_home = usual_installer(target, installers)->usual_home(target).value();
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
