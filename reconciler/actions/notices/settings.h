#pragma once

// What the config says of how notices leave the machine.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reconciler/model/mail_address.h"
#include "reconciler/store/notice_log.h"
#include "reconciler/store/notice_rules.h"

namespace jobmeter {

struct NoticeSettings {
  std::optional<Mailbox> from;  // Without it, no mail is sent.
  std::string sendmail;
  std::string domain;
  std::string hook;
  std::string web_url;  // Without a slash at its end.
  std::string pdf_converter;
  std::vector<std::string> administrators;  // Logins. Empty if they have addresses of their own.
  std::vector<std::string> administrators_addresses;
  unsigned timeout_s = 60;

  std::set<Via> ways() const;
  // Nothing if the user has no contact, and login and domain make no address.
  std::optional<std::string> address_of(const std::string& user, const Contacts& contacts) const;
};

}  // namespace jobmeter
