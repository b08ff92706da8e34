#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "reconciler/actions/notices/kinds.h"
#include "reconciler/answers/missing_input.h"
#include "reconciler/answers/reconcile_health.h"
#include "reconciler/answers/slow_nodes.h"
#include "reconciler/model/digest.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/html.h"
#include "reconciler/store/covered_runs.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kNodesWatchedS = 7 * kDayS;

// Gathers all that is new into one notice, as a thousand nodes can stop at once.
class HealthNotice {
 public:
  HealthNotice(Outbox& outbox, const NoticeRule& rule)
      : outbox_(outbox), rule_(rule), database_(outbox.database()), now_(outbox.now()) {}

  void look_at_reconciles() {
    for (const ReconcileTrouble& trouble :
         reconcile_troubles(database_, now_, rule_.minutes * 60)) {
      const char* const title = trouble.is_behind ? "reconciles are behind" : "reconciles fail";
      if (!take(fmt::format("{} since {}", title, trouble.since))) continue;
      add(title, as_sentence(trouble.text) + " To find the cause, " + trouble.remedy + ".");
      if (trouble.is_behind) continue;
      for (const std::string& warning :
           unread_file_warnings(database_, {now_ - 31 * kDayS, kLatestTime}))
        body_.text.more_of_item(as_sentence(warning));
    }
  }

  void look_at_silent_nodes() {
    // A record may come a while after its run's end.
    const std::int64_t until =
        std::min(now_, database_.number_setting(kReconciledSetting)) - rule_.minutes * 60;
    CoverageTable table;
    for_each_covered_run(database_, {now_ - kNodesWatchedS, until}, std::nullopt,
                         [&](const CoveredRun& run) { count_run(table, run); });
    std::vector<std::string> hosts;
    for (const SilentNode& node : silent_nodes(with_node_names(table))) {
      const NodeDay& since = node.since;
      if (!node.reported_before ||
          !take(fmt::format("{} of {} is silent since {}", since.host, since.cluster, since.day)))
        continue;
      hosts.push_back(fmt::format("{} (since {})", since.host, since.day));
      body_.facts["silent_nodes"].push_back(since.host);
    }
    if (hosts.empty()) return;
    add(counted(std::ssize(hosts), "node") + " stopped measuring",
        fmt::format("Records have stopped from {}. Jobs there keep the scheduler's CPU time, which "
                    "may be too low. Run `jobmeter-node doctor` there.",
                    first_few(hosts)));
    body_.page = "/nodes";
    body_.command = "jobmeter coverage --problems";
  }

  void look_at_slow_nodes(const ChassisMap& chassis_map) {
    constexpr std::int64_t kRemindAfterS = 90 * kDayS;
    const SlowNodeReport report =
        slow_node_report(database_, {now_ - kNodesWatchedS, now_}, std::nullopt, chassis_map);
    std::vector<std::string> findings;
    for (const ChassisGroup& group : group_by_chassis(report)) {
      bool is_new = false;
      for (const NodeRank* node : group.slow) {
        const std::string topic = fmt::format("{} of {} is slow since ", node->host, node->cluster);
        // When it began is out of sight, and so seems to move on with the days.
        if (node->may_be_slow_longer &&
            was_told_since(database_, topic, std::time(nullptr) - kRemindAfterS))
          continue;
        if (!take(topic + std::to_string(node->slow_since.value_or(0)))) continue;
        is_new = true;
        body_.facts["slow_nodes"].push_back(node->host);
      }
      if (is_new) findings.push_back(slow_node_finding(group, database_.calendar()));
    }
    if (findings.empty()) return;
    add("slow nodes",
        "Jobs on slow nodes take longer, and may be charged more. `jobmeter waive --slowed` takes "
        "them off the bill.");
    add_few(findings);
    body_.command = "jobmeter nodes";
    body_.page = "/nodes";
  }

  void look_at_held_notices() {
    for (const auto& held : outbox_.due().held_back) {
      if (!take(fmt::format("{} is held back on {}", name_of(held.first),
                            database_.calendar().day(now_))))
        continue;
      const Finding finding = findings_of({.held_back = {held}}).front();
      add("notices are held back", as_sentence(finding.text) + " " + as_sentence(finding.remedy));
    }
  }

  void offer() {
    if (head_.topics.empty()) return;
    body_.subject = fmt::format("jobmeter: {}", fmt::join(titles_, "; "));
    outbox_.offer(rule_, head_, [&] { return body_; });
  }

 private:
  // True if it is new.
  bool take(const std::string& topic) {
    if (outbox_.was_told(rule_, topic)) return false;
    head_.topics.push_back(topic);
    return true;
  }

  void add(const std::string& title, const std::string& text) {
    if (std::ranges::count(titles_, title) == 0) titles_.push_back(title);
    body_.text.paragraph(text);
  }

  void add_few(const std::vector<std::string>& items) {
    constexpr std::size_t kMost = 10;
    for (std::size_t i = 0; i < std::min(items.size(), kMost); ++i) body_.text.list_item(items[i]);
    body_.text.count_the_rest(items.size(), kMost);
  }

  Outbox& outbox_;
  const NoticeRule& rule_;
  const Database& database_;
  const std::int64_t now_;
  NoticeHead head_;
  NoticeBody body_{.command = "jobmeter doctor"};
  std::vector<std::string> titles_;
};

}  // namespace

void offer_health(Outbox& outbox, const NoticeRule& rule, const ChassisMap& chassis_map) {
  HealthNotice notice(outbox, rule);
  notice.look_at_reconciles();
  // In the middle of a reconcile, runs may not have their records yet.
  if (!has_pending_prices(outbox.database())) {
    notice.look_at_silent_nodes();
    notice.look_at_slow_nodes(chassis_map);
  }
  notice.look_at_held_notices();
  notice.offer();
}

void offer_obstacles(Outbox& outbox, const NoticeRule& rule, const std::string& month,
                     const std::vector<std::string>& obstacles) {
  const std::string topic = fmt::format("{} is not closed, for reason {}", month,
                                        digest_of(fmt::to_string(fmt::join(obstacles, "\n"))));
  outbox.offer(rule, {.topics = {topic}}, [&] {
    NoticeBody body{.subject = fmt::format("jobmeter: {} was not closed", month),
                    .facts = {{"month", month}, {"obstacles", obstacles}}};
    body.text.paragraph(fmt::format(
        "{} was not closed, so its invoices have not gone out. This is in the way:", month));
    for (const std::string& obstacle : obstacles) body.text.list_item(as_sentence(obstacle));
    body.text.paragraph(fmt::format(
        "The timer tries again each day. To close the month all the same, run `jobmeter close "
        "--month {}`.",
        month));
    return body;
  });
}

}  // namespace jobmeter
