#include "reconciler/imports/contact_sheet.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/model/mail_address.h"

namespace jobmeter {

SheetColumns contact_columns() {
  return {{"user", {"users", "username", "login", "uid"}},
          {"email", {"mail", "address", "emailaddress", "mailaddress"}},
          {kUnreadColumns, {"name", "fullname", "firstname", "lastname"}}};
}

std::map<std::string, std::string> contacts_in(const Sheet& sheet) {
  if (!sheet.columns.contains("email")) throw std::runtime_error("there is no column email");
  std::map<std::string, std::string> contacts;
  for (const SheetRow& row : sheet.rows) {
    const std::string user = row.cell("user");
    std::string address = row.cell("email");
    if (address.empty() && is_total(user)) continue;
    if (user.empty()) throw row.error("there is no user");
    if (user.find_first_of(" ,;") != std::string::npos || printable(user) != user)
      throw row.error(fmt::format("'{}' is not one login", user));
    try {
      if (!address.empty()) address = mailbox_in(address).address;
    } catch (const std::invalid_argument& error) {
      throw row.error(error.what());
    }
    const std::string& first = contacts.try_emplace(user, address).first->second;
    if (first != address)
      throw row.error(fmt::format("an earlier row gives {} the address '{}'", user, first));
  }
  return contacts;
}

}  // namespace jobmeter
