#pragma once

// The kinds of notice that are turned on, and people's mail addresses.

#include <map>
#include <string>
#include <vector>

#include "reconciler/billing/notice_rule.h"
#include "reconciler/store/database.h"

namespace jobmeter {

using NoticeRules = std::map<NoticeKind, NoticeRule>;

NoticeRules read_notice_rules(const Database& database);
void save_notice_rule(Database& database, const NoticeRule& rule);
// Its exemptions stay, for when it is turned on again.
void remove_notice_rule(Database& database, NoticeKind kind);
// Call before `month` is reopened, so that its invoices are sent once it is closed again.
void send_invoices_again_from(Database& database, const std::string& month);
std::set<std::string> users_exempt_from(const Database& database, NoticeKind kind);

using Contacts = std::map<std::string, std::string>;  // Addresses, by login.

Contacts read_contacts(const Database& database);
void replace_contacts(Database& database, const Contacts& contacts);

}  // namespace jobmeter
