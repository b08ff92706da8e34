#include "mom_hook/setup/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "common/run_program.h"
#include "mom_hook/system/files.h"

namespace jobmeter::node::setup {
namespace {

// MOM and sshd may read a file at any moment, so it gets its name only when it is complete.
template <typename Make>
void put_in_place(const fs::path& file, const Make& make) {
  fs::create_directories(file.parent_path());
  const fs::path draft = file.parent_path() / ".jobmeter-draft";
  fs::remove(draft);
  make(draft);
  fs::rename(draft, file);
}

void copy_owner_and_mode(const fs::path& from, const fs::path& to) {
  struct stat status {};
  if (stat(from.c_str(), &status) != 0 || chown(to.c_str(), status.st_uid, status.st_gid) != 0) {
    throw errno_error("cannot keep the owner of", from);
  }
  fs::permissions(to, fs::status(from).permissions());
}

}  // namespace

void Plan::add(std::string description, std::function<void()> apply) {
  steps.push_back({std::move(description), std::move(apply)});
}

void Plan::run(const std::vector<std::string>& argv) {
  add(fmt::format("run {}", fmt::join(argv, " ")), [argv] { run_checked(argv); });
}

bool Plan::write(const fs::path& path, const std::string& text, mode_t mode) {
  const fs::path file = target.entry(path);
  const fs::file_status status = fs::symlink_status(file);
  const auto permissions = static_cast<fs::perms>(mode);
  if (fs::is_regular_file(status) && status.permissions() == permissions &&
      target.read(path) == text) {
    return false;
  }
  add("write " + path.string(), [=] {
    put_in_place(file, [&](const fs::path& draft) {
      replace_file(draft, text, Sync::kYes);
      fs::permissions(draft, permissions);
    });
  });
  return true;
}

bool Plan::edit(const fs::path& path, const FileText& text, const std::string& change) {
  if (target.read(path) == text) return false;
  add(fmt::format("edit {}: {}", path.string(), change), [text, file = target.file(path)] {
    if (!text) return static_cast<void>(fs::remove(file));
    put_in_place(file, [&](const fs::path& draft) {
      replace_file(draft, *text, Sync::kYes);
      if (fs::exists(file)) copy_owner_and_mode(file, draft);
    });
  });
  return true;
}

bool Plan::remove(const fs::path& path) {
  if (!target.has(path)) return false;
  add("remove " + path.string(), [entry = target.entry(path)] { fs::remove(entry); });
  return true;
}

void replace_with_link(const fs::path& link, const fs::path& linked) {
  put_in_place(link, [&](const fs::path& draft) { fs::create_symlink(linked, draft); });
}

void clone_entry(const fs::path& from, const fs::path& to) {
  put_in_place(to, [&](const fs::path& draft) {
    if (fs::is_symlink(from)) return fs::copy_symlink(from, draft);
    fs::copy_file(from, draft);
    copy_owner_and_mode(from, draft);
    fs::last_write_time(draft, fs::last_write_time(from));
    fsync(Descriptor(open(draft.c_str(), O_RDONLY | O_CLOEXEC)).get());
  });
}

}  // namespace jobmeter::node::setup
