#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <iostream>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/charging/closing.h"
#include "reconciler/charging/currency.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/imports/sheet_dates.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/upgrade.h"
#include "reconciler/store/events.h"
#include "reconciler/store/exported_views.h"
#include "reconciler/store/invoice_numbers.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/settings.h"

namespace jobmeter {
namespace {

struct SiteSetting {
  Option option;
  std::string name;  // In the database.
  // How the values of its option are stored. Throws std::invalid_argument.
  std::string (*stored_form)(const std::vector<std::string>& values);
  bool is_always_shown = true;  // Else only once `site set` has set it.
};

std::string as_typed(const std::vector<std::string>& values) { return values.front(); }

std::string as_month_number(const std::vector<std::string>& values) {
  const std::string& typed = values.front();
  const auto month =
      month_named(boost::to_lower_copy(typed)).value_or(parse_integer(typed).value_or(0));
  if (month >= 1 && month <= 12) return std::to_string(month);
  throw std::invalid_argument(
      fmt::format("--year-starts takes a month such as 7 or July, not '{}'", typed));
}

std::string as_site_name(const std::vector<std::string>& values) {
  constexpr std::size_t kLongestBytes = 100;
  std::string name = boost::trim_copy(values.front());
  if (!name.empty() && name.size() <= kLongestBytes && printable(name) == name) return name;
  throw std::invalid_argument(
      fmt::format("--name takes one line of printable text, of 1 to {} bytes", kLongestBytes));
}

std::string as_currency_code(const std::vector<std::string>& values) {
  return currency_given(values.front()).code;
}

std::string as_day(const std::vector<std::string>& values) {
  return validity_of(Calendar("UTC"), values.front(), "").from;
}

std::string as_prefix(const std::vector<std::string>& values) {
  constexpr std::size_t kLongestBytes = 30;
  const std::string& prefix = values.front();
  if (prefix.size() <= kLongestBytes && printable(prefix) == prefix) return prefix;
  throw std::invalid_argument(
      fmt::format("--invoice-prefix takes up to {} bytes of printable text", kLongestBytes));
}

std::string as_invoice_number(const std::vector<std::string>& values) {
  constexpr std::size_t kMostDigits = 15;
  const std::string& digits = values.front();
  if (digits.size() <= kMostDigits && digits.find_first_not_of("0123456789") == std::string::npos &&
      parse_integer(digits) > 0)
    return digits;
  throw std::invalid_argument(fmt::format(
      "--first-invoice-number takes a number such as 4711 or 00042, of up to {} digits, not '{}'",
      kMostDigits, digits));
}

std::string as_due_days(const std::vector<std::string>& values) {
  constexpr std::int64_t kMostDays = 365;
  const std::string& typed = values.front();
  const auto days = parse_integer(typed);
  if (typed.empty() || (days >= 0 && days <= kMostDays)) return days ? std::to_string(*days) : "";
  throw std::invalid_argument(
      fmt::format("--due-days takes 0 to {} days, not '{}'", kMostDays, typed));
}

// A later code replaces an earlier one of the same name, and an empty one takes it away.
std::string as_account_codes(const std::vector<std::string>& values) {
  std::vector<std::string> parts;
  for (const auto& [name, code] : parse_account_codes(fmt::to_string(fmt::join(values, ";")))) {
    if (!code.empty()) parts.push_back(fmt::format("{}={}", name, code));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

void check_first_number(const Database& database, const std::string& digits) {
  const std::int64_t last = last_invoice_number(database);
  if (parse_integer(digits) > last || database.setting(kFirstNumberSetting) == digits) return;
  throw std::runtime_error(
      fmt::format("the invoice numbers up to {} are taken, so the next must be above that", last));
}

template <RuleKind kKind>
std::string as_detail(const std::vector<std::string>& values) {
  return detail_value(kKind, values);
}

void change_zone(Database& database, const Arguments& arguments, const std::string& zone) {
  if (zone == database.calendar().zone_name()) return;
  database.set_zone(zone, std::min(closed_through(database),
                                   database.calendar().month(current_signature().time)));
  date_runs_again(database);
  // Some runs' ends are known only from the log's local times.
  for (const Cluster& cluster : database.clusters()) EventTable(database, cluster.id).mark_all();
  derive_figures(database, arguments.schedulers);
  forget_priced_days(database);
}

std::vector<SiteSetting> site_settings() {
  return {
      {{"timezone", "ZONE", "where days and months begin, such as Europe/Oslo"},
       kZoneSetting,
       as_typed},
      {{"year-starts", "MONTH",
        "from which volume tiers, quarters and years count (default: January)"},
       kYearStartsSetting,
       as_month_number},
      {{"issuer", "LINE", "the name and address on invoices; once for each line", true},
       kIssuerSetting,
       as_detail<RuleKind::kAddress>},
      {{"tax", "PERCENT", "added to each invoice's total"}, kTaxSetting, as_detail<RuleKind::kTax>},
      {{"tax-name", "NAME", "such as VAT (default: Tax)"}, kTaxNameSetting, as_typed},
      {{"name", "NAME", "part of every key that `jobmeter export` writes"},
       kSiteNameSetting,
       as_site_name},
      {{"currency", "CODE", "mends a wrong one, until a month is closed; nothing is converted"},
       kCurrencySetting,
       as_currency_code,
       false},
      {{"billing-starts", "DATE", "runs that ended earlier are on no invoice and no grant"},
       kBillingStartsSetting,
       as_day,
       false},
      {{"invoice-prefix", "TEXT", "stands before the number of each new invoice"},
       kInvoicePrefixSetting,
       as_prefix,
       false},
      {{"first-invoice-number", "N", "that of the next invoice; zeros in front set the width"},
       kFirstNumberSetting,
       as_invoice_number,
       false},
      {{"due-days", "N", "an invoice is due so many days after its month is closed"},
       kDueDaysSetting,
       as_due_days,
       false},
      {{"terms", "LINE", "how to pay, as invoices say it; once for each line", true},
       kPaymentTermsSetting,
       as_detail<RuleKind::kAddress>,
       false},
      {{"account-code", "NAME=CODE", "for `jobmeter journal`, as in revenue=4000; the others stay",
        true},
       kAccountCodesSetting,
       as_account_codes,
       false}};
}

std::string setting_option(const Arguments& arguments, const SiteSetting& setting,
                           const std::string& old_value = "") {
  std::vector<std::string> values = arguments.all(setting.option.name);
  if (setting.name == kAccountCodesSetting) values.insert(values.begin(), old_value);
  try {
    return valid_utf8(setting.stored_form(values));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

int show_site(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format, {"setting", "value", "set_by", "set_at"});
  for (const SiteSetting& setting : site_settings()) {
    const auto changed = last_setting_change(database, std::nullopt, setting.name);
    if (!setting.is_always_shown && !changed) continue;
    listing.add({setting.option.name, text_cell(database.setting(setting.name).value_or("")),
                 changed ? Cell(changed->name) : Cell(),
                 changed ? Cell(database.calendar().date_time(changed->time)) : Cell()});
  }
  listing.finish();
  return kExitDone;
}

int set_site(const Arguments& arguments) {
  std::vector<SiteSetting> settings = site_settings();
  std::erase_if(settings,
                [&](const SiteSetting& setting) { return !arguments.has(setting.option.name); });
  if (settings.empty()) throw UsageError("name a setting to change");
  for (const SiteSetting& setting : settings)
    setting_option(arguments, setting);  // So that a mistake makes no database.
  const auto access =
      arguments.has("dry-run") ? Database::Access::kWrite : Database::Access::kCreate;
  const std::string path = arguments.require("db");
  Database database =
      open_up_to_date(path, access, arguments.schedulers,
                      Database::exists(path) ? std::nullopt : arguments.get("timezone"));
  return run_policy_change(database, arguments, [&] {
    std::vector<std::string> sentences;
    std::optional<std::int64_t> since;
    for (const SiteSetting& setting : settings) {
      const auto old_value = database.setting(setting.name);
      const std::string value = setting_option(arguments, setting, old_value.value_or(""));
      if (setting.name == kFirstNumberSetting) check_first_number(database, value);
      if (setting.name == kBillingStartsSetting && old_value != value) {
        check_billing_start(database, value);
        const std::string earlier = std::min(old_value.value_or(""), value);
        since = validity_of(database.calendar(), earlier, "").period.begin;
      }
      if (setting.name == kZoneSetting) {
        change_zone(database, arguments, value);
      } else if (setting.name == kCurrencySetting) {
        correct_currency(database, currency_given(value));
      } else {
        database.set_setting(setting.name, value);
      }
      note_setting_change(database, std::nullopt, setting.name, old_value, value,
                          current_signature());
      const std::string old_text = old_value.value_or("");
      sentences.push_back(
          value.empty()
              ? fmt::format("Cleared {}.", setting.option.name)
              : fmt::format("Set {} to {}{}.", setting.option.name, value,
                            !old_text.empty() && old_text != value ? ", from " + old_text : ""));
      if (setting.name == kSiteNameSetting && old_value && old_value != value)
        sentences.emplace_back("Rows that were exported under the old name stay where they are.");
      if (setting.name == kCurrencySetting && old_value && old_value != value) {
        sentences.emplace_back("Prices and amounts keep their numbers: nothing is converted.");
        since = kAllTime.begin;
      }
    }
    return PolicyChange{fmt::to_string(fmt::join(sentences, " ")), since};
  });
}

}  // namespace

std::vector<Command> site_commands() {
  std::vector<Option> options = {db_option()};
  for (const SiteSetting& setting : site_settings()) options.push_back(setting.option);
  options.push_back(dry_run_option());
  return {
      {.name = "site show",
       .summary = "Show the site's settings, and who set them",
       .options = {db_option(), format_option()},
       .run = show_site},
      {.name = "site set",
       .summary = "Change the site's settings",
       .details =
           "A new time zone leaves closed months as they are: each keeps its runs and its days. "
           "Closed invoices also keep their issuer, tax, terms and due date. An empty value clears "
           "any of those, a prefix, an account code or the start of billing.",
       .options = options,
       .run = set_site}};
}

}  // namespace jobmeter
