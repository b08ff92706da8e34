#pragma once

// Mail addresses, checked so that none can be taken for an option, a file, a pipe or a second one.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// Such as ann@example.org, in ASCII and with nothing around it.
bool is_mail_address(std::string_view text);

struct Mailbox {
  std::string name;  // May be empty.
  std::string address;
};

// Takes "ann@example.org", "mailto:ann@example.org" and "Ann Lee <ann@example.org>". Throws
// std::invalid_argument for anything else.
Mailbox mailbox_in(std::string_view text);

// The same for a list with commas, semicolons or line breaks. Each address comes once.
std::vector<std::string> mail_addresses_in(std::string_view text);

}  // namespace jobmeter
