#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "parsers/text.h"
#include "reconciler/actions/notices/kinds.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/notice_settings.h"
#include "reconciler/commands/period.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

std::vector<NoticeKind> kind_operands(const Arguments& arguments) {
  std::vector<NoticeKind> kinds;
  for (std::string name : arguments.operands) {
    std::ranges::replace(name, '-', '_');
    if (std::ranges::count(kNoticeKindNames, name) == 0) {
      throw UsageError(fmt::format("'{}' is no kind of notice; the kinds are {}", name,
                                   fmt::join(kNoticeKindNames, ", ")));
    }
    kinds.push_back(value_named<NoticeKind>(name));
  }
  return kinds;
}

bool kind_takes(NoticeKind kind, std::string_view option) {
  using enum NoticeKind;
  if (option == "below") return kind == kLowBalance;
  if (option == "days") return kind == kExpiring;
  if (option == "from") return kind == kInvoice;
  if (option == "above" || option == "core-hours") return kind == kWaste;
  if (option == "minutes") return kind == kIdleGpus || kind == kHealth;
  if (option == "exempt" || option == "include") return kind != kHealth;
  return true;
}

void read_count(std::int64_t& target, const Arguments& arguments, const char* name,
                std::int64_t least, std::int64_t most) {
  target = arguments.count(name).value_or(target);
  if (target < least || target > most)
    throw UsageError(fmt::format("--{} takes a number from {} to {}", name, least, most));
}

void read_lines(std::string& target, const Arguments& arguments, const char* name) {
  constexpr std::size_t kLongestBytes = 4000;
  if (!arguments.has(name)) return;
  target = valid_utf8(fmt::to_string(fmt::join(arguments.all(name), "\n")));
  std::erase(target, '\r');
  if (target.size() > kLongestBytes)
    throw UsageError(fmt::format("--{} takes up to {} bytes", name, kLongestBytes));
}

void read_exemptions(NoticeRule& rule, const Arguments& arguments) {
  for (const char* option : {"exempt", "include"}) {
    for (const std::string& names : arguments.all(option)) {
      for (const std::string_view name : split(names, ", ", EmptyParts::kDrop)) {
        if (option == std::string_view("exempt")) {
          rule.exempt_users.insert(valid_utf8(name));
        } else if (rule.exempt_users.erase(std::string(name)) == 0) {
          warn(fmt::format("{} was not exempt from {}", name, name_of(rule.kind)));
        }
      }
    }
  }
}

// The options that are not given keep their values, but for --trial.
void read_rule_options(NoticeRule& rule, Arguments arguments, const Calendar& calendar) {
  std::erase_if(arguments.options,
                [&](const auto& one) { return !kind_takes(rule.kind, one.first); });
  rule.is_trial = arguments.has("trial");
  if (const auto text = arguments.get("below")) {
    const auto percent = parse_percent(*text);
    if (!percent)
      throw UsageError(fmt::format("--below takes a percentage such as 10, not '{}'", *text));
    rule.below = *percent;
  }
  if (const auto text = arguments.get("above"))
    rule.above = text->empty() ? std::nullopt : std::optional(amount_option(arguments, "above"));
  if (arguments.has("from")) rule.from_month = month_option(arguments, calendar, "from");
  read_count(rule.days, arguments, "days", 0, 366);
  read_count(rule.minutes, arguments, "minutes", 1, 100'000);
  read_count(rule.core_hours, arguments, "core-hours", 0, 1'000'000'000);
  read_count(rule.most, arguments, "most", 1, 1'000'000);
  read_lines(rule.opening, arguments, "opening");
  read_lines(rule.closing, arguments, "closing");
  read_exemptions(rule, arguments);
}

std::string when_in_words(const NoticeRule& rule, const Currency& currency) {
  using enum NoticeKind;
  const std::string hours = fmt::format("{} idle core hours", rule.core_hours);
  switch (rule.kind) {
    case kLowBalance:
      return fmt::format("when under {}% is left, and again at nothing",
                         format_percent(rule.below));
    case kExpiring:
      return counted(rule.days, "day") + " before units expire unused";
    case kInvoice:
      return "for each closed month" +
             (rule.from_month.empty() ? "" : " from " + rule.from_month + " on");
    case kWaste:
      return "each week, above " +
             (rule.above ? fmt::format("{} or, without a price, {}",
                                       amount_in_words(*rule.above, currency.code, currency), hours)
                         : hours);
    case kIdleGpus:
      return "when a GPU has been idle for " + counted(rule.minutes, "minute");
    case kHealth:
      break;
  }
  return "when nodes are silent or slow, or reconciles fail or are behind for " +
         counted(rule.minutes, "minute");
}

const char* readers_in_words(const NoticeRule& rule) {
  constexpr std::array kReaders = {
      "managers",           "managers", "managers and billing addresses",
      "users and managers", "users",    "administrators"};
  return rule.is_trial ? "administrators alone, as a trial"
                       : kReaders.at(static_cast<std::size_t>(rule.kind));
}

// Turning a kind on does not tell of the past. Of a trial, the latest month is still news.
NoticeRule rule_to_change(const Database& database, NoticeKind kind, bool is_trial) {
  const NoticeRules rules = read_notice_rules(database);
  const std::string closed = closed_through(database);
  const auto found = rules.find(kind);
  if (found == rules.end()) {
    return {.kind = kind,
            .from_month = closed.empty() ? "" : month_after(closed),
            .exempt_users = users_exempt_from(database, kind)};
  }
  NoticeRule rule = found->second;
  if (rule.is_trial && !is_trial) rule.from_month = std::max(rule.from_month, closed);
  return rule;
}

int run_notice_set(const Arguments& arguments) {
  const std::vector<NoticeKind> kinds = kind_operands(arguments);
  for (const auto& option : arguments.options) {
    if (std::ranges::none_of(kinds,
                             [&](NoticeKind kind) { return kind_takes(kind, option.first); }))
      throw UsageError(
          fmt::format("--{} is not for {}", option.first, fmt::join(arguments.operands, " or ")));
  }
  const NoticeSettings settings = notice_settings_in(arguments.config);
  Database database = open_database(arguments, Database::Access::kWrite);
  std::vector<NoticeRule> rules;
  for (const NoticeKind kind : kinds) {
    NoticeRule& rule = rules.emplace_back(rule_to_change(database, kind, arguments.has("trial")));
    read_rule_options(rule, arguments, database.calendar());
    rule.set = current_signature();
  }
  database.transaction([&] {
    for (const NoticeRule& rule : rules) save_notice_rule(database, rule);
  });
  for (const NoticeRule& rule : rules) {
    std::cout << fmt::format("{}: to {}, {}. At most {} go out in 24 hours.\n", name_of(rule.kind),
                             readers_in_words(rule),
                             when_in_words(rule, stored_currency(database).value_or(Currency())),
                             rule.most);
  }
  std::cout << "`jobmeter notice send --dry-run` shows what is due.\n";
  if (settings.ways().empty()) warn(kNoWayToSend);
  return kExitDone;
}

int run_notice_remove(const Arguments& arguments) {
  const std::vector<NoticeKind> kinds = kind_operands(arguments);
  Database database = open_database(arguments, Database::Access::kWrite);
  const NoticeRules rules = read_notice_rules(database);
  for (const NoticeKind kind : kinds) {
    database.transaction([&] { remove_notice_rule(database, kind); });
    std::cout << fmt::format("{} {}.\n", name_of(kind),
                             rules.contains(kind) ? "is turned off" : "was not on");
  }
  return kExitDone;
}

int run_notice_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format,
                  {"kind",
                   "trial",
                   "when",
                   "most",
                   "exempt",
                   {"opening", ""},
                   {"closing", ""},
                   "set_by",
                   "set_at"});
  for (const auto& [kind, rule] : read_notice_rules(database)) {
    std::vector<Cell> row = {name_of(kind),
                             yes_no_cell(rule.is_trial),
                             when_in_words(rule, policy_of(database).currency),
                             rule.most,
                             text_cell(fmt::to_string(fmt::join(rule.exempt_users, ","))),
                             text_cell(rule.opening),
                             text_cell(rule.closing)};
    add_signature_cells(row, rule.set, database.calendar());
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

int run_notice_send(const Arguments& arguments) {
  // The timer runs this at every site.
  if (read_notice_rules(open_database(arguments, Database::Access::kRead)).empty()) {
    std::cout << "No kind of notice is on; `jobmeter notice set` turns one on.\n";
    return kExitDone;
  }
  const bool went_well = send_notices(arguments, [&](Outbox& outbox) {
    const NoticeRules rules = read_notice_rules(outbox.database());
    const auto file =
        rules.contains(NoticeKind::kHealth) ? arguments.get("chassis-map") : std::nullopt;
    offer_all(outbox, rules, arguments.schedulers, file ? read_chassis_map(*file) : ChassisMap());
    if (outbox.due().letters.empty() && !arguments.has("dry-run"))
      std::cout << "Nothing is to be sent.\n";
  });
  return went_well ? kExitDone : kExitFailed;
}

int run_notice_log(const Arguments& arguments) {
  const Format format = arguments.format();
  const auto kind = arguments.one_of("kind", {kNoticeKindNames.begin(), kNoticeKindNames.end()});
  const auto user = arguments.get("user");
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format,
                  {"time", "kind", "via", "trial", "payer", {"users", ""}, "addresses", "subject"});
  for_each_sent_notice(
      database, chosen_period(arguments, database.calendar()).value_or(kAllTime),
      [&](const SentNotice& sent) {
        if ((kind && *kind != name_of(sent.kind)) ||
            arguments.get("payer").value_or(sent.payer) != sent.payer ||
            (user && std::ranges::count(split(sent.readers, ", "), *user) == 0))
          return;
        listing.add({time_cell(sent.time, database.calendar()), name_of(sent.kind),
                     name_of(sent.via), yes_no_cell(sent.is_trial), text_cell(sent.payer),
                     text_cell(sent.readers), text_cell(sent.addresses), sent.subject});
      });
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> notice_commands() {
  return {
      {.name = "notice set",
       .summary = "Turn a kind of notice on, or change when it is sent",
       .details =
           "The kinds are low_balance, expiring, invoice, waste, idle_gpus and health. Options "
           "that you leave out keep their values, but a trial ends unless you give --trial again.",
       .operands = {"KIND...", 1, Operands::kAny},
       .options = {db_option(),
                   {"below", "PERCENT", "low_balance: of what was granted (default: 10)"},
                   {"days", "N", "expiring: so long before (default: 30)"},
                   {"from", "YYYY-MM", "invoice: the first month (default: the next to be closed)"},
                   {"above", "AMOUNT", "waste: the money that a user wasted in a week"},
                   {"core-hours", "N", "waste: the same without --above or a price (default: 100)"},
                   {"minutes", "N", "idle_gpus, health: how long it has lasted (default: 60)"},
                   {"trial", "", "send to the administrators alone"},
                   {"most", "N", "the most notices of the kind in 24 hours (default: 200)"},
                   {"opening", "LINE", "stands at the top of each; once for each line", true},
                   {"closing", "LINE", "stands at the end of each; once for each line", true},
                   {"exempt", "USER", "gets none, and is left out of digests", true},
                   {"include", "USER", "is no longer exempt", true}},
       .run = run_notice_set},
      {.name = "notice list",
       .summary = "List the kinds of notice that are on",
       .options = {db_option(), format_option()},
       .run = run_notice_list},
      {.name = "notice remove",
       .summary = "Turn a kind of notice off",
       .operands = {"KIND...", 1, Operands::kAny},
       .options = {db_option()},
       .run = run_notice_remove},
      {.name = "notice send",
       .summary = "Send the notices that are due",
       .details =
           "The timer runs it. Each notice goes once: by mail if the config has mail-from, and to "
           "the program that its notice-hook names. What fails is tried again by the next run.",
       .options = {db_option(),
                   at_option(),
                   {"chassis-map", "FILE", "as for `jobmeter nodes`", false, true},
                   {"timeout", "SECONDS", "how long sendmail or the hook may take (default: 60)"},
                   {"dry-run", "", "only print them"}},
       .run = run_notice_send},
      {.name = "notice log",
       .summary = "List the notices that were sent",
       .options = {db_option(),
                   {"kind", "KIND", "only this kind"},
                   {"user", "NAME", "only those to this user"},
                   {"payer", "NAME", "only those on this payer's balances and invoices"},
                   {"from", "DATE", "sent on this day or later"},
                   {"to", "DATE", "sent on this day or earlier"},
                   {"month", "YYYY-MM", "sent in this month"},
                   format_option()},
       .run = run_notice_log}};
}

}  // namespace jobmeter
