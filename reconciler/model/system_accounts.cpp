#include "reconciler/model/system_accounts.h"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

namespace jobmeter {
namespace {

// An entry of passwd or group, with the memory that it points into.
template <typename Entry>
class AccountEntry {
 public:
  template <typename Key>
  AccountEntry(int (*look_up)(Key, Entry*, char*, std::size_t, Entry**), Key key) {
    while (look_up(key, &entry_, text_.data(), text_.size(), &found_) == ERANGE)
      text_.resize(text_.size() * 4);
  }
  AccountEntry(const AccountEntry&) = delete;
  AccountEntry& operator=(const AccountEntry&) = delete;

  explicit operator bool() const { return found_ != nullptr; }
  const Entry* operator->() const { return found_; }

 private:
  std::vector<char> text_ = std::vector<char>(4096);
  Entry entry_{};
  Entry* found_ = nullptr;
};

}  // namespace

std::optional<std::string> name_of_user(uid_t uid) {
  const AccountEntry<passwd> user(getpwuid_r, uid);
  return user ? std::optional<std::string>(user->pw_name) : std::nullopt;
}

std::optional<std::string> name_of_group(gid_t gid) {
  const AccountEntry<group> entry(getgrgid_r, gid);
  return entry ? std::optional<std::string>(entry->gr_name) : std::nullopt;
}

std::optional<gid_t> id_of_group(const std::string& name) {
  const AccountEntry<group> entry(getgrnam_r, name.c_str());
  return entry ? std::optional(entry->gr_gid) : std::nullopt;
}

std::vector<std::string> members_of_group(const std::string& name) {
  const AccountEntry<group> entry(getgrnam_r, name.c_str());
  std::vector<std::string> members;
  for (std::size_t i = 0; entry && entry->gr_mem[i] != nullptr; ++i)
    members.emplace_back(entry->gr_mem[i]);
  return members;
}

std::string primary_group_of(const std::string& user) {
  const AccountEntry<passwd> entry(getpwnam_r, user.c_str());
  return entry ? name_of_group(entry->pw_gid).value_or("") : "";
}

std::vector<std::string> groups_of_user(const std::string& user) {
  const AccountEntry<passwd> entry(getpwnam_r, user.c_str());
  if (!entry) return {};
  int count = 64;
  std::vector<gid_t> ids;
  do {
    ids.resize(static_cast<std::size_t>(count));
  } while (getgrouplist(user.c_str(), entry->pw_gid, ids.data(), &count) < 0);
  ids.resize(static_cast<std::size_t>(count));
  std::vector<std::string> names = {name_of_group(entry->pw_gid).value_or("")};
  for (const gid_t id : ids) {
    if (id == entry->pw_gid) continue;
    if (const auto name = name_of_group(id)) names.push_back(*name);
  }
  return names;
}

}  // namespace jobmeter
