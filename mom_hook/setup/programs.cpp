#include <fmt/format.h>

#include <array>
#include <fstream>
#include <sstream>

#include "common/run_program.h"
#include "mom_hook/setup/parts.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

constexpr const char* kCopiesFolder = "/usr/local/lib/jobmeter";
constexpr std::array kProgramNames = {"jobmeter-join", "jobmeter-node"};
constexpr uid_t kNobody = 65534;

fs::path own_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

// Where the programs are now, which is not yet their folder if they are to be copied.
fs::path present_place(const Target& target, const char* name) {
  if (target.program_folder == kCopiesFolder) return own_folder() / name;
  return target.file(target.program_folder / name);
}

std::string program_bytes(const fs::path& program) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(program).rdbuf())) throw errno_error("cannot read", program);
  return bytes.str();
}

}  // namespace

// Root runs these programs at every job and login. If they lie where a user could replace them,
// or the image has none, it runs copies.
fs::path choose_program_folder(const Target& target) {
  const auto holds_both = [&](const fs::path& folder) {
    return std::ranges::all_of(kProgramNames, [&](const char* name) {
      return target.has(folder / name) && (!target.is_live() || is_roots_alone(folder / name));
    });
  };
  std::vector<fs::path> folders = {own_folder()};
  if (!target.is_live()) folders.insert(folders.begin(), {"/usr/sbin", "/usr/local/sbin"});
  const auto found = std::ranges::find_if(folders, holds_both);
  return found == folders.end() ? kCopiesFolder : *found;
}

std::string join_program_bytes(const Target& target) {
  return program_bytes(present_place(target, "jobmeter-join"));
}

void try_starter(const fs::path& starter) {
  const auto user = geteuid() == 0 ? std::optional(kNobody) : std::nullopt;
  const std::string answer = run_program({starter}, {.uid = user}).output;
  if (!answer.starts_with("usage: jobmeter-join")) {
    throw std::runtime_error(
        fmt::format("users cannot run {}: {}", starter.string(), trimmed(answer)));
  }
}

void try_programs(const Target& target) {
  // An image's own programs may be for another kind of machine.
  if (!target.is_live() && target.program_folder != kCopiesFolder) return;
  run_checked({present_place(target, "jobmeter-node"), "--version"});
  run_checked({present_place(target, "jobmeter-join"), "--pam"});
}

void add_programs(Plan& plan) {
  if (plan.target.program_folder != kCopiesFolder) return;
  for (const char* name : kProgramNames) {
    plan.write(fs::path(kCopiesFolder) / name, program_bytes(own_folder() / name), 0755);
  }
}

void remove_programs(Plan& plan) {
  for (const char* name : kProgramNames) plan.remove(fs::path(kCopiesFolder) / name);
  if (names_in(plan.target.file(kCopiesFolder)).size() <= kProgramNames.size()) {
    plan.remove(kCopiesFolder);
  }
}

}  // namespace jobmeter::node::setup
