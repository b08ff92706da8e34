#include "reconciler/web/pages/job_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "parsers/values.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/model/threads.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/charts.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/frame.h"

namespace jobmeter {
namespace {

// One row of list_runs(), by the names of its columns.
struct ListedJob {
  const std::vector<std::string>& columns;
  const std::vector<StoredValue>& values;

  std::string text(std::string_view name) const {
    const auto place = std::ranges::find(columns, name) - columns.begin();
    return values.at(static_cast<std::size_t>(place)).text.value_or("");
  }
  std::optional<double> number(std::string_view name) const { return parse_decimal(text(name)); }
  std::int64_t whole(std::string_view name) const { return std::llround(number(name).value_or(0)); }
  std::int64_t threads_per_core() const {
    return std::max<std::int64_t>(whole("threads_per_core"), 1);
  }
};

std::vector<std::string> listed_columns(bool running) {
  std::vector<std::string> names = {
      "job_id",     "cluster",   "job_name",         "user",       "queue",     "core_count",
      "node_count", "gpu_count", "threads_per_core", "start_time", "walltime_s"};
  if (running) {
    names.insert(names.end(),
                 {"suspended", "requested_walltime_s", "measured_cput_s", "measured_node_count",
                  "measured_time", "job_id_raw", "cpu_idle_s", "gpu_idle_s"});
  } else {
    names.insert(names.end(), {"run_key", "end_time", "outcome", "usable_core_s", "cput_s",
                               "cput_source", "flags"});
  }
  return names;
}

// On a card, the label stands in for the column's heading.
Html labelled_cell(std::string_view label, const Html& value, const Html& remark = {}) {
  return html(R"(<td data-label="{}">{}<small>{}</small></td>)", label, value, remark);
}

Html size_cell(const ListedJob& job) {
  std::string remark = job.text("queue");
  const auto add = [&](std::int64_t count, std::string_view noun) {
    remark += (remark.empty() ? "" : ", ") + counted(count, noun);
  };
  if (job.whole("node_count") > 1) add(job.whole("node_count"), "node");
  if (job.whole("gpu_count") > 0) add(job.whole("gpu_count"), "GPU");
  return labelled_cell(
      "Held",
      job.number("core_count")
          ? counted(job.whole("core_count"), job.threads_per_core() > 1 ? "thread" : "core")
          : "–",
      remark);
}

Html busy_cell(std::optional<double> cput_s, double core_s, Evidence source,
               bool may_be_too_high = false) {
  if (!cput_s || core_s <= 0) return labelled_cell("Cores busy", "–", "not known");
  const bool is_partial = source == Evidence::kPartial;
  const char* const sign = is_partial && !may_be_too_high   ? "≥ "
                           : source == Evidence::kEstimated ? "≈ "
                                                            : "";
  return labelled_cell("Cores busy",
                       gauge({{"", is_partial ? "measured" : name_of(source)}}, {*cput_s}, core_s),
                       fmt::format("{}{:.0f}%, {}", sign, 100 * *cput_s / core_s, name_of(source)));
}

std::string to_the_minute(const Calendar& calendar, std::int64_t time) {
  const std::string text = calendar.date_time(time);
  return text.substr(0, text.rfind(':'));
}

Html idle_cell(const ListedJob& job) {
  std::vector<std::string> idle;
  std::vector<std::string> unknown;
  const auto add = [&](const char* what, std::string_view column) {
    if (!job.number(column)) unknown.emplace_back(what);
    if (job.whole(column) > 0)
      idle.push_back(fmt::format("{} {}", what, format_duration(job.whole(column))));
  };
  add("cores", "cpu_idle_s");
  if (job.whole("gpu_count") > 0 || job.number("gpu_idle_s")) add("GPU", "gpu_idle_s");
  Html lines;
  for (const std::string& line : idle) lines += html(R"(<div class="bad">{}</div>)", line);
  return labelled_cell(
      "Idle for",
      !idle.empty()     ? lines
      : unknown.empty() ? "not idle"
                        : "–",
      unknown.empty() ? "" : fmt::format("not known for the {}", fmt::join(unknown, " and ")));
}

Html running_cells(const ListedJob& job, const Request& request, RunningTotalLookup& lookup) {
  const Calendar& calendar = request.database().calendar();
  const std::int64_t start = job.whole("start_time");
  const std::int64_t elapsed_s = job.whole("walltime_s");
  const bool is_suspended = job.whole("suspended") != 0;
  const std::int64_t limit_s = job.whole("requested_walltime_s");
  const std::vector<NodeRecord> totals =
      lookup.find(job.text("cluster"), job.text("job_id_raw"), start);
  const bool all_measured = job.whole("measured_node_count") == job.whole("node_count") &&
                            std::ranges::none_of(totals, has_gaps_so_far);
  // Totals go on while a job is suspended.
  const std::int64_t measured_s = is_suspended
                                      ? std::min(job.whole("measured_time") - start, elapsed_s)
                                      : elapsed_s - (request.now - job.whole("measured_time"));
  const std::int64_t usable_s =
      usable_core_s(job.whole("core_count") * measured_s, job.threads_per_core(), measured_s,
                    job.whole("measured_cput_s"));
  return labelled_cell("Started", to_the_minute(calendar, start),
                       is_suspended ? "suspended now" : "") +
         size_cell(job) +
         labelled_cell("Time", format_duration(elapsed_s),
                       limit_s > 0 ? "of " + format_duration(limit_s) : "") +
         busy_cell(job.number("measured_cput_s"), static_cast<double>(usable_s),
                   all_measured ? Evidence::kMeasured : Evidence::kPartial,
                   std::ranges::any_of(totals, tells_of_other_work)) +
         (is_suspended ? labelled_cell("Idle for", "–", "it is suspended") : idle_cell(job));
}

Html ended_cells(const ListedJob& job, const Calendar& calendar) {
  const std::string outcome = job.text("outcome");
  const bool is_neutral = outcome.empty() || !went_wrong(value_named<Outcome>(outcome));
  const std::string source = job.text("cput_source");
  return labelled_cell("Ended",
                       html(R"(<span class="{}">{}</span>)",
                            outcome == "completed" ? "good"
                            : is_neutral           ? ""
                                                   : "bad",
                            outcome.empty() ? "ended" : in_words(outcome)),
                       to_the_minute(calendar, job.whole("end_time"))) +
         size_cell(job) + labelled_cell("Time", format_duration(job.whole("walltime_s"))) +
         busy_cell(job.number("cput_s"), job.number("usable_core_s").value_or(0),
                   source.empty() ? Evidence::kUnknown : value_named<Evidence>(source),
                   job.text("flags").find("other_work") != std::string::npos);
}

Html charge_cell(const BillableRun* run, const Policy& policy, const Calendar& calendar) {
  if (run == nullptr) return labelled_cell("Cost", "–");
  const Charge charge = charge_for(*run, policy);
  auto by_unit = amounts_of(charge, policy);
  if (const auto money =
          value_in(policy.currency.code, charge, calendar.month(run->end_time), policy))
    by_unit[policy.currency.code] = *money;
  const Html amounts = amounts_in_lines(by_unit, policy.currency);
  return labelled_cell("Cost", amounts.empty() ? Html(name_of(charge.terms.status)) : amounts,
                       charge.terms.payer);
}

}  // namespace

JobRows job_rows(const Request& request, RunFilter filter, std::size_t skip, std::size_t count,
                 bool with_users) {
  const Database& database = request.database();
  const bool running = filter.running_after.has_value();
  const std::vector<std::string> columns = listed_columns(running);
  filter.last = skip + count + 1;
  std::vector<std::vector<StoredValue>> found;
  list_runs(database, columns, filter, [&](const auto& row) { found.push_back(row); });
  if (found.size() <= skip) return {};
  std::ranges::reverse(found);

  const Policy& policy = policy_of(database);
  std::optional<RunFinder> finder;
  if (!running && !policy.rates.empty()) finder.emplace(database);
  std::optional<RunningTotalLookup> totals;
  if (running) totals.emplace(database);
  const bool several_clusters = database.clusters().size() > 1;
  Html rows;
  for (std::size_t i = skip; i < std::min(found.size(), skip + count); ++i) {
    const ListedJob job{columns, found[i]};
    const std::string cluster = several_clusters ? job.text("cluster") : "";
    const std::string id = job.text("job_id");
    const std::string array(submission_number(id));
    const std::int64_t start = job.whole("start_time");
    rows += html(
        "<tr><th scope=\"row\">{} <small>{}{}{}</small></th>{}{}{}</tr>\n",
        html_link(job_url(request, {id, cluster, start}), id), job.text("job_name"),
        cluster.empty() ? "" : " on " + cluster,
        is_task(id) ? html(", in {}",
                           html_link(job_url(request, {array, cluster, start}), "array " + array))
                    : Html(),
        with_users ? labelled_cell("User", job.text("user")) : Html(),
        totals ? running_cells(job, request, *totals) : ended_cells(job, database.calendar()),
        finder ? charge_cell(finder->find(job.text("run_key")), policy, database.calendar())
               : Html());
  }
  return {html(R"(<table class="cards"><thead><tr><th>Job</th>{}<th>{}</th><th>Held</th>
<th>Time</th><th>Cores busy</th>{}</tr></thead><tbody>
{}</tbody></table>
)",
               with_users ? html("<th>User</th>") : Html(), running ? "Started" : "Ended",
               running  ? html("<th>Idle for</th>")
               : finder ? html("<th>Cost</th>")
                        : Html(),
               rows),
          found.size() > skip + count};
}

}  // namespace jobmeter
