#include "reconciler/commands/notice_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/actions/notices/delivery.h"
#include "reconciler/actions/notices/kinds.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

UsageError bad_key(const Config& config, std::string_view key, std::string_view cause) {
  return UsageError(fmt::format("{}: {}: {}", config.path, key, cause));
}

std::vector<std::string> values_of(const Config& config, const std::string& key) {
  const auto found = config.keys.find(key);
  return found == config.keys.end() ? std::vector<std::string>() : found->second;
}

// Those whom the service shows everything, or else root.
std::vector<std::string> administrators_in(const Config& config) {
  std::set<std::string> users;
  for (const std::string& name : values_of(config, "admin")) {
    for (const std::string& user :
         name.starts_with('@') ? members_of_group(name.substr(1)) : std::vector{name})
      users.insert(user);
  }
  if (users.empty()) return {"root"};
  return {users.begin(), users.end()};
}

void read_mail_keys(NoticeSettings& settings, const Config& config) {
  const char* key = "mail-from";
  try {
    if (const std::string from = last_value(config.keys, key); !from.empty())
      settings.from = mailbox_in(from);
    key = "mail-admin";
    settings.administrators_addresses =
        mail_addresses_in(fmt::to_string(fmt::join(values_of(config, key), "\n")));
  } catch (const std::invalid_argument& error) {
    throw bad_key(config, key, error.what());
  }
  if (settings.administrators_addresses.empty())
    settings.administrators = administrators_in(config);
  settings.domain = last_value(config.keys, "mail-domain");
  if (settings.domain.starts_with('@')) settings.domain.erase(0, 1);
  if (config.keys.contains("mail-domain") && !is_mail_address("a@" + settings.domain))
    throw bad_key(config, "mail-domain",
                  fmt::format("'{}' is no domain such as example.org", settings.domain));
  settings.sendmail = last_value(config.keys, "sendmail");
  if (!settings.sendmail.empty() && !settings.from)
    throw bad_key(config, "sendmail", "mail needs mail-from too, the sender's address");
  if (settings.sendmail.empty()) settings.sendmail = "/usr/sbin/sendmail";
}

}  // namespace

NoticeSettings notice_settings_in(const Config& config) {
  NoticeSettings settings{.hook = last_value(config.keys, "notice-hook"),
                          .web_url = last_value(config.keys, "web-url"),
                          .pdf_converter = pdf_converter_in(config)};
  read_mail_keys(settings, config);
  std::string& url = settings.web_url;
  while (url.ends_with('/')) url.pop_back();
  if (config.keys.contains("web-url") &&
      ((!url.starts_with("https://") && !url.starts_with("http://")) ||
       url.find_first_of(" ?") != std::string::npos))
    throw bad_key(config, "web-url",
                  fmt::format("'{}' is no address such as https://hpc.example.org/jobmeter", url));
  return settings;
}

bool send_notices(const Arguments& arguments, const std::function<void(Outbox&)>& offer) {
  constexpr std::int64_t kLongestTimeoutS = 3600;
  NoticeSettings settings = notice_settings_in(arguments.config);
  const std::int64_t timeout_s = arguments.count("timeout").value_or(settings.timeout_s);
  if (timeout_s < 1 || timeout_s > kLongestTimeoutS)
    throw UsageError("--timeout takes 1 to 3600 seconds");
  settings.timeout_s = static_cast<unsigned>(timeout_s);
  const bool is_dry_run = arguments.has("dry-run");
  if (settings.ways().empty()) {
    if (!is_dry_run) throw std::runtime_error(kNoWayToSend);
    warn(kNoWayToSend);
  }
  const std::string path = arguments.require("db");
  std::optional<WriterLock> turn;  // Two senders at once would each send all.
  if (!is_dry_run) turn.emplace(path, WriterLock::kOfNotices);
  DueNotices due;
  {
    const Database database = open_database(arguments, Database::Access::kRead);
    Outbox outbox(database, settings, time_option(arguments, database.calendar()));
    offer(outbox);
    due = std::move(outbox.due());
  }
  std::ranges::for_each(due.caveats, warn);
  for (const Finding& finding : findings_of(due))
    warn(fmt::format("{}; {}", finding.text, finding.remedy));
  if (!is_dry_run) return deliver(path, due.letters, settings, std::cout);
  print_letters(std::cout, due.letters);
  std::cout << fmt::format("This was a dry run: {} would be sent.\n",
                           counted(std::ssize(due.letters), "notice"));
  return true;
}

std::int64_t close_day_in(const Config& config) {
  constexpr std::int64_t kUsualDay = 5;
  constexpr std::int64_t kLatestDay = 28;
  const std::string text = last_value(config.keys, "close-day");
  const std::int64_t day = text.empty() ? kUsualDay : parse_integer(text).value_or(0);
  if (day >= 1 && day <= kLatestDay) return day;
  throw bad_key(config, "close-day", fmt::format("'{}' is no day from 1 to {}", text, kLatestDay));
}

}  // namespace jobmeter
