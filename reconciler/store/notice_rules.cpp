#include "reconciler/store/notice_rules.h"

#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

NoticeRules read_notice_rules(const Database& database) {
  NoticeRules rules;
  Query query(database, R"(
      SELECT kind, trial, below_thousandths, days, minutes, above, core_hours, from_month, most,
             opening, closing, set_by, set_at
      FROM notice_rule)");
  NoticeRule rule;
  for (std::string_view above;
       query.next(rule.kind, rule.is_trial, rule.below.thousandths, rule.days, rule.minutes, above,
                  rule.core_hours, rule.from_month, rule.most, rule.opening, rule.closing,
                  rule.set.name, rule.set.time);) {
    rule.above = parse_amount(above);
    rule.exempt_users = users_exempt_from(database, rule.kind);
    rules[rule.kind] = rule;
  }
  return rules;
}

void save_notice_rule(Database& database, const NoticeRule& rule) {
  Query(database, "INSERT OR REPLACE INTO notice_rule VALUES " + rows_of_parameters(1, 13))
      .run_with(rule.kind, rule.is_trial, rule.below.thousandths, rule.days, rule.minutes,
                rule.above ? std::optional(format_amount(*rule.above)) : std::nullopt,
                rule.core_hours, rule.from_month, rule.most, rule.opening, rule.closing,
                rule.set.name, rule.set.time);
  Query(database, "DELETE FROM notice_exemption WHERE kind = ?").run_with(rule.kind);
  Query exempt(database, "INSERT INTO notice_exemption VALUES (?, ?)");
  for (const std::string& user : rule.exempt_users) exempt.run_with(rule.kind, user);
}

void remove_notice_rule(Database& database, NoticeKind kind) {
  Query(database, "DELETE FROM notice_rule WHERE kind = ?").run_with(kind);
}

void send_invoices_again_from(Database& database, const std::string& month) {
  Query(database, "UPDATE notice_rule SET from_month = ?1 WHERE from_month BETWEEN ?1 AND ?2")
      .run_with(month, month_after(closed_through(database)));
}

std::set<std::string> users_exempt_from(const Database& database, NoticeKind kind) {
  std::set<std::string> users;
  Query query(database, "SELECT user FROM notice_exemption WHERE kind = ?");
  query.with(kind);
  for (std::string user; query.next(user);) users.insert(user);
  return users;
}

Contacts read_contacts(const Database& database) {
  Contacts contacts;
  Query query(database, "SELECT user, address FROM contact");
  for (std::string user, address; query.next(user, address);) contacts[user] = address;
  return contacts;
}

void replace_contacts(Database& database, const Contacts& contacts) {
  Query(database, "DELETE FROM contact").run();
  Query insert(database, "INSERT INTO contact VALUES (?, ?)");
  for (const auto& [user, address] : contacts) insert.run_with(user, address);
}

}  // namespace jobmeter
