#include "reconciler/actions/notices/settings.h"

#include <fmt/format.h>

namespace jobmeter {

std::set<Via> NoticeSettings::ways() const {
  std::set<Via> all;
  if (from) all.insert(Via::kMail);
  if (!hook.empty()) all.insert(Via::kHook);
  return all;
}

std::optional<std::string> NoticeSettings::address_of(const std::string& user,
                                                      const Contacts& contacts) const {
  const auto found = contacts.find(user);
  const std::string address =
      found != contacts.end() ? found->second : fmt::format("{}@{}", user, domain);
  return is_mail_address(address) ? std::optional(address) : std::nullopt;
}

}  // namespace jobmeter
