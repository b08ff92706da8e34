#include <fmt/format.h>

#include <algorithm>

#include "common/run_program.h"
#include "reconciler/actions/notices/kinds.h"
#include "reconciler/answers/reconcile_health.h"
#include "reconciler/commands/doctor/checks.h"
#include "reconciler/commands/notice_settings.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/http/client.h"

namespace jobmeter {
namespace {

// Nothing where systemd is not running: systemctl then prints a complaint in place of a state.
std::optional<bool> is_running(const char* unit) {
  const ProgramResult result = run_program({"systemctl", "is-active", unit});
  if (result.output.empty() || result.output.find(' ') != std::string::npos) return std::nullopt;
  return result.status == 0;
}

// These are only warnings, as a site may use cron or a supervisor of its own.
void check_unit(const char* unit, Findings& findings) {
  const auto runs = is_running(unit);
  if (!runs || (*runs && run_program({"systemctl", "is-enabled", unit}).status == 0)) return;
  findings.push_back(
      {Severity::kWarning,
       fmt::format("{} {}", unit, *runs ? "will not start after a reboot" : "is not running"),
       fmt::format("run `systemctl enable --now {}`", unit)});
}

Finding ask_for_health(const std::string& place,
                       const std::function<Response(const HttpRequest&)>& ask) {
  constexpr const char* kRemedy =
      "see `systemctl status jobmeter-serve` and `journalctl -u jobmeter-serve`";
  try {
    const Response answer = ask({"GET", "/healthz", {{"host", "localhost"}}});
    if (answer.status == 200) return {Severity::kOk, "it answers at " + place};
    return {Severity::kProblem,
            fmt::format("it answers with status {} at {}", answer.status, place), kRemedy};
  } catch (const std::runtime_error& error) {
    return {Severity::kProblem, fmt::format("it does not answer at {}: {}", place, error.what()),
            kRemedy};
  }
}

void check_programs_for_notices(const NoticeSettings& settings, const NoticeRules& rules,
                                Findings& findings) {
  if (settings.from && !can_run(settings.sendmail)) {
    findings.push_back(
        {Severity::kProblem, fmt::format("there is no program {}", settings.sendmail),
         "install a mail server such as Postfix, or set sendmail to one program's path"});
  }
  if (!settings.hook.empty() && !can_run(settings.hook)) {
    findings.push_back(
        {Severity::kProblem, fmt::format("there is no program {}", settings.hook),
         "set notice-hook to one program's path, without arguments, and make it executable"});
  }
  if (rules.contains(NoticeKind::kInvoice) && !can_run(settings.pdf_converter)) {
    findings.push_back({Severity::kWarning,
                        fmt::format("there is no program {}, so invoices are attached as HTML",
                                    settings.pdf_converter),
                        "install the package weasyprint"});
  }
}

}  // namespace

Findings check_timer(const Examined& site) {
  const std::int64_t patience_s =
      read_notice_rules(site.database)[NoticeKind::kHealth].minutes * 60;
  Findings findings;
  for (const ReconcileTrouble& trouble : reconcile_troubles(site.database, site.now, patience_s))
    findings.push_back({Severity::kProblem, trouble.text, trouble.remedy});
  const std::int64_t last = site.database.number_setting(kReconciledSetting);
  if (findings.empty() && site.database.number_setting(kFailingSinceSetting) != 0) {
    findings.push_back({Severity::kProblem, "the last reconcile ended with an error",
                        "run `jobmeter reconcile`, which prints it"});
  } else if (last == 0) {
    findings.push_back(
        {Severity::kProblem, "no reconcile has finished yet", "run `jobmeter reconcile`"});
  } else if (findings.empty()) {
    findings.push_back(
        {Severity::kOk, "the last reconcile began at " + site.database.calendar().date_time(last)});
  }
  check_unit("jobmeter-reconcile.timer", findings);
  return findings;
}

Findings check_month_end(const Examined& site) {
  if (policy_of(site.database).rates.empty())
    return {{Severity::kOk, "no rate is set, so nothing is billed"}};
  const Calendar& calendar = site.database.calendar();
  const std::string month = month_before(calendar.month(site.now));
  const std::string closed = closed_through(site.database);
  const std::int64_t day = close_day_in(site.arguments.config);
  const bool has_timer = is_running("jobmeter-month-end.timer").value_or(false);
  Findings findings = {
      {Severity::kOk,
       fmt::format("{}; {}", closed.empty() ? "no month is closed" : closed + " is closed",
                   has_timer ? fmt::format("the timer closes each month on day {} of the next", day)
                             : "no timer closes months")}};
  if (!has_timer && site.arguments.config.keys.contains("close-day"))
    check_unit("jobmeter-month-end.timer", findings);
  if (month > closed &&
      calendar.day(site.now) > fmt::format("{}-{:02}", calendar.month(site.now), day) &&
      (has_timer || !closed.empty())) {
    findings.push_back(
        {has_timer ? Severity::kProblem : Severity::kWarning, month + " is still open",
         fmt::format("run `jobmeter close --month {}`, which says what is in the way", month)});
  }
  return findings;
}

Findings check_serving(const Examined& site) {
  constexpr std::chrono::milliseconds kPatience{5000};
  const ConfigKeys& keys = site.arguments.config.keys;
  Findings findings;
  if (const std::string text = last_value(keys, "listen"); !text.empty()) {
    const auto address = parse_host_and_port(text, "");
    findings.push_back(address ? ask_for_health(text,
                                                [&](const HttpRequest& request) {
                                                  return http_exchange(*address, request, nullptr,
                                                                       kPatience);
                                                })
                               : Finding{Severity::kProblem, fmt::format("listen is '{}'", text),
                                         "write HOST:PORT, such as 10.0.0.1:8431"});
  }
  if (const std::string path = last_value(keys, "proxy-socket"); !path.empty())
    findings.push_back(ask_for_health(path, [&](const HttpRequest& request) {
      return http_exchange_at(path, request, kPatience);
    }));
  if (findings.empty())
    return {{Severity::kOk, "not in use, as the config has neither listen nor proxy-socket"}};
  check_unit("jobmeter-serve.service", findings);
  return findings;
}

Findings check_mail(const Examined& site) {
  const NoticeRules rules = read_notice_rules(site.database);
  const NoticeSettings settings = notice_settings_in(site.arguments.config);
  if (rules.empty()) {
    Findings findings = {{Severity::kOk, "no kind of notice is on"}};
    check_programs_for_notices(settings, rules, findings);  // `month-end` needs them too.
    return findings;
  }
  if (settings.ways().empty())
    return {{Severity::kProblem, kNoWayToSend, "set mail-from and mail-domain"}};
  std::vector<std::string> kinds;
  for (const auto& [kind, rule] : rules)
    kinds.push_back(fmt::format("{}{}", name_of(kind), rule.is_trial ? " (as a trial)" : ""));
  Findings findings = {
      {Severity::kOk, fmt::format("these notices are on: {}", fmt::join(kinds, ", "))}};
  check_programs_for_notices(settings, rules, findings);
  if (const std::string trouble = site.database.setting(kNoticeTroubleSetting).value_or("");
      !trouble.empty())
    findings.push_back(
        {Severity::kProblem, trouble, "run `jobmeter notice send`, which prints the cause"});

  Outbox outbox(site.database, settings, site.now);
  offer_all(outbox, rules, site.arguments.schedulers, {});
  DueNotices& due = outbox.due();
  const Contacts contacts = read_contacts(site.database);
  for (const std::string& user : settings.administrators) {
    if (settings.from && !settings.address_of(user, contacts))
      due.users_without_address.insert(user);
  }
  std::ranges::copy(findings_of(due), std::back_inserter(findings));
  if (is_running("jobmeter-notice.timer") == false)
    findings.push_back({Severity::kWarning, "jobmeter-notice.timer is not running",
                        "run `systemctl restart jobmeter-reconcile.timer`, which starts it"});
  return findings;
}

}  // namespace jobmeter
