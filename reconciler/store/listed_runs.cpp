#include "reconciler/store/listed_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/host_names.h"
#include "reconciler/figures/matching.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/node_records.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_threads.h"
#include "reconciler/store/runs.h"
#include "reconciler/store/runs_by_day.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

constexpr std::string_view kIsOfRunningJob = R"(
    (substr(job_id || '.', 1, length(?1) + 1) IN (?1 || '.', ?1 || '[', ?1 || '-', ?1 || '_', ?1 || '+')
     OR job_id_raw = ?1 OR ?1 IS NULL))";
constexpr std::string_view kUnitColumnPrefix = "cost_";

std::vector<NodeRecord> records_in(Query& query) {
  std::vector<NodeRecord> records;
  while (query.next()) read_node_record_columns(query, records.emplace_back());
  return records;
}

bool server_matches(std::string_view typed_id, std::string_view job_id) {
  const std::string_view typed = typed_id.substr(job_number(typed_id).size());
  const std::string_view logged = job_id.substr(job_number(job_id).size());
  return same_but_for_domain(typed, logged);
}

void visit_rows(Query& query, std::size_t column_count, const RowVisitor& visit) {
  std::vector<StoredValue> row(column_count);
  while (query.next()) {
    for (StoredValue& value : row) {
      value.is_number = !query.at_text();
      query.read(value.text);
    }
    visit(row);
  }
}

std::string columns_before_run(std::string_view threads) {
  return fmt::format(R"(
      run_key, (SELECT name FROM cluster WHERE id = cluster_id) AS cluster_name,
      (SELECT path FROM source WHERE id = source_id), {},)",
                     threads);
}

const char* time_column(const RunFilter& filter) {
  return filter.running_after ? "start_time" : "end_time";
}

// For a column of charge_columns(), of the run whose key is `chosen.run_key`.
std::string charge_sql(std::string_view column) {
  if (column == "payer") return "payer";
  if (column == "cost")
    return "(SELECT round(cost_before_grants, 9) FROM charges WHERE run_key = chosen.run_key)";
  // A unit's name has no quote in it.
  return fmt::format(
      "(SELECT round(quantity, 9) FROM internal_unit_charges WHERE run_key = chosen.run_key AND "
      "unit = "
      "'{}')",
      column.substr(kUnitColumnPrefix.size()));
}

// The payers below the filter's top one, each with a stretch of time in which it is there.
std::string stretches_below(const Database& database, const std::string& top) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [payer, time] : policy_of(database).payers.times_below(top))
    list.push_back({payer, time.begin, time.end});
  return list.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// Its parameters are the filter's choices, its stretches_below(), and then its flags.
std::string chosen_runs_sql(const Database& database, const RunFilter& filter,
                            std::optional<std::int64_t> last, bool with_payer) {
  const auto chooses = [&](std::string_view column) {
    return std::ranges::any_of(filter.choices,
                               [&](const auto& choice) { return choice.first == column; });
  };
  std::string conditions;
  std::string whose;
  int parameter = 0;
  for (const auto& [column, choices] : filter.choices) {
    std::vector<std::string> marks(choices.size());
    for (std::string& mark : marks) mark = fmt::format("?{}", ++parameter);
    const std::string condition = fmt::format("{} IN ({})", column, fmt::join(marks, ", "));
    conditions += " AND " + condition;
    if (column == "user" || column == "payer") whose += " AND d." + condition;
  }
  if (filter.under) {
    whose += fmt::format(" AND d.payer IN (SELECT json_extract(value, '$[0]') FROM json_each(?{}))",
                         ++parameter);
    conditions += fmt::format(R"( AND EXISTS (
        SELECT 1 FROM json_each(?{}) WHERE json_extract(value, '$[0]') = payer
          AND start_time >= json_extract(value, '$[1]') AND start_time < json_extract(value, '$[2]')))",
                              parameter);
  }
  const bool chooses_payer = chooses("payer") || filter.under;
  const std::string listed =
      filter.running_after || chooses("run_key")
          ? ""
          : listed_runs_sql(database, filter.ended.value_or(kAllTime), true, whose);
  const std::string payer =
      with_payer || chooses_payer
          ? ", (SELECT payer FROM charges WHERE run_key = runs.run_key) AS payer"
          : "";
  // A user may have thousands of runs on a day, so only their keys are sorted.
  const bool keys_first = !listed.empty() && last;
  std::string sql =
      fmt::format("SELECT {}{} FROM {} WHERE 1", keys_first ? "run_key" : "runs.*",
                  keys_first && !chooses_payer ? "" : payer,
                  listed.empty() ? "runs" : listed + " CROSS JOIN runs ON run_key = listed_key");
  if (filter.running_after) {
    sql =
        fmt::format("SELECT * FROM running WHERE ifnull(due_time >= {}, 1)", *filter.running_after);
  }
  sql += conditions;
  for (std::size_t i = 0; i < filter.flags.size(); ++i)
    sql += " AND instr(',' || flags || ',', ',' || ? || ',')";
  if (filter.ended) {
    sql += fmt::format(" AND end_time >= {} AND end_time < {}", filter.ended->begin,
                       filter.ended->end);
  }
  // With the day first, SQLite sorts one day at a time, and stops when it has enough.
  if (last) {
    sql += fmt::format(" ORDER BY {}{} DESC, run_key DESC LIMIT {}",
                       listed.empty() ? "" : "listed_day DESC, ", time_column(filter), *last);
  }
  if (!keys_first) return sql;
  return fmt::format("SELECT *{} FROM runs WHERE run_key IN (SELECT run_key FROM ({}))", payer,
                     sql);
}

}  // namespace

void find_job(const Database& database, std::string_view id,
              const std::optional<std::string>& cluster, const RunVisitor& visit) {
  std::string number(job_number(id));
  if (number.ends_with("[]")) number.resize(number.size() - 2);
  const auto [first, beyond] = run_keys_of_job(number);
  Query records(database, fmt::format("SELECT {} FROM {} ORDER BY host, opened_ms",
                                      node_record_columns(), kRecordsOfRun));
  Query query(database, select_runs(R"(
      (run_key >= ? AND run_key < ? OR run_key >= ? AND run_key < ?
       OR run_key >= ? AND run_key < ? OR run_key >= ? AND run_key < ?
       OR run_key >= ? AND run_key < ? OR job_id_raw = ?)
      AND cluster_name = ifnull(?, cluster_name)
      ORDER BY start_time, run_count, length(run_key), run_key)",
                                    columns_before_run(kThreadsOfRun)));
  // An array's tasks are 232[1], 232-1 or 232_1, and a heterogeneous job's parts 232+1.
  static_assert('[' + 1 == '\\' && '9' + 1 == ':');
  query.with(first, beyond, number + '[', number + '\\');
  for (const char joint : {'-', '_', '+'}) query.also(number + joint + '0', number + joint + ':');
  query.also(number, cluster);
  StoredRun stored;
  std::optional<std::int64_t> threads;
  for (std::string key, name, file; query.next(key, name, file, threads);) {
    read_stored_run(query, stored);
    if (!server_matches(id, stored.run.job_id)) continue;
    CorrectedRun run{stored.figures, stored.run, key,
                     name,           file,       records_in(records.with(stored.id))};
    run.threads_per_core = threads;
    visit(run);
  }
}

RunningTotalLookup::RunningTotalLookup(const Database& database)
    : query_(std::make_unique<Query>(database, fmt::format(R"(
      SELECT {} FROM node_record AS n
      WHERE cluster_id = (SELECT id FROM cluster WHERE name = ?) AND job_number = ?
        AND closed_by = 'running' AND opened_ms >= ?
      ORDER BY host, opened_ms)",
                                                           node_record_columns()))) {}

RunningTotalLookup::~RunningTotalLookup() = default;

std::vector<NodeRecord> RunningTotalLookup::find(const std::string& cluster,
                                                 std::string_view id_on_nodes,
                                                 std::int64_t start_time) {
  return records_in(query_->with(cluster, job_number(id_on_nodes), records_from_ms(start_time)));
}

std::vector<CorrectedRun> find_running_jobs(const Database& database,
                                            std::optional<std::string_view> id,
                                            const std::optional<std::string>& cluster) {
  std::string number(job_number(id.value_or("")));
  if (number.ends_with("[]")) number.resize(number.size() - 2);
  Query query(database, select_runs(fmt::format("{} AND cluster_name = ifnull(?2, cluster_name) "
                                                "ORDER BY start_time, length(run_key), run_key",
                                                kIsOfRunningJob),
                                    columns_before_run(kThreadsOfRunning),
                                    "running_run AS r LEFT JOIN figure AS f ON f.run_id = 0"));
  query.with(id ? std::optional(number) : std::nullopt, cluster);
  RunningTotalLookup lookup(database);
  // The views have no index on the key, so the jobs' states are read in one go.
  std::map<std::string, CorrectedRun> states;
  Query state(database, fmt::format(R"(
      SELECT run_key, due_time, suspended_s, suspended_after_s FROM running_run WHERE {})",
                                    kIsOfRunningJob));
  state.with(id ? std::optional(number) : std::nullopt);
  for (std::string key; state.next(key);) {
    CorrectedRun& one = states[key];
    state.read(one.due_time, one.run.suspension.past_s, one.run.suspension.after_running_s);
  }
  Query idle(database, fmt::format("SELECT run_key, cpu_idle_s, gpu_idle_s FROM running WHERE {}",
                                   kIsOfRunningJob));
  idle.with(id ? std::optional(number) : std::nullopt);
  for (std::string key; !states.empty() && idle.next(key);)
    idle.read(states[key].cpu_idle_s, states[key].gpu_idle_s);
  std::vector<CorrectedRun> runs;
  StoredRun stored;
  std::optional<std::int64_t> threads;
  for (std::string key, name, file; query.next(key, name, file, threads);) {
    read_stored_run(query, stored);
    if (id && !server_matches(*id, stored.run.job_id)) continue;
    auto totals = lookup.find(name, id_on_nodes(stored.run), stored.run.start_time);
    CorrectedRun& run = runs.emplace_back(
        CorrectedRun{{}, stored.run, key, name, file, std::move(totals), {}, true, threads});
    const CorrectedRun& known = states[key];
    std::tie(run.cpu_idle_s, run.gpu_idle_s, run.due_time, run.run.suspension) =
        std::tie(known.cpu_idle_s, known.gpu_idle_s, known.due_time, known.run.suspension);
  }
  return runs;
}

FigureLookup::FigureLookup(const Database& database)
    : query_(std::make_unique<Query>(
          database,
          "SELECT cput_s, cput_source FROM runs WHERE run_key > ?1 AND run_key < ?1 || '~' "
          "AND user = ? AND ended_by = ? AND cput_s IS NOT NULL")) {}

FigureLookup::~FigureLookup() = default;

// A run is stored under one cluster only, so its key without that is enough.
std::optional<FigureLookup::Figure> FigureLookup::find(const Run& run) {
  Figure figure;
  query_->with(run_key(run, ""), run.user, name_of(run.ended_by));
  return query_->next(figure.cput_s, figure.source) ? std::optional(figure) : std::nullopt;
}

std::vector<std::string> listable_columns(const Database& database, bool of_running) {
  Query query(database, "SELECT name FROM pragma_table_info(?)");
  query.with(of_running ? "running" : "runs");
  std::vector<std::string> names;
  for (std::string name; query.next(name);) names.push_back(name);
  if (!of_running) std::ranges::copy(charge_columns(database), std::back_inserter(names));
  return names;
}

std::vector<std::string> charge_columns(const Database& database) {
  const Policy& policy = policy_of(database);
  std::vector<std::string> names = {"payer", "cost"};
  for (const std::string& unit : policy.charged_units()) {
    if (unit != policy.currency.code) names.push_back(std::string(kUnitColumnPrefix) + unit);
  }
  return names;
}

void list_runs(const Database& database, const std::vector<std::string>& columns,
               const RunFilter& filter, const RowVisitor& visit) {
  const auto run_query = [&](const std::string& sql) {
    Query query(database, sql);
    for (const auto& [column, choices] : filter.choices) {
      for (const std::string& value : choices) query.also(value);
    }
    if (filter.under) query.also(stretches_below(database, *filter.under));
    for (const std::string& flag : filter.flags) query.also(flag);
    return query;
  };
  const bool with_payer = std::ranges::count(columns, "payer") > 0;
  // Counting is quick, so a caller who asks for too many is told at once.
  if (const ScopedDatabase* scoped = database.scoped();
      scoped != nullptr && filter.last.value_or(INT64_MAX) > scoped->limits().most_rows) {
    const std::string sql = fmt::format("SELECT count(*) FROM (SELECT 1 FROM ({}) LIMIT {})",
                                        chosen_runs_sql(database, filter, std::nullopt, false),
                                        scoped->limits().most_rows + 1);
    check_row_count(database, run_query(sql).single<std::size_t>().value_or(0));
  }
  std::vector<std::string> values = columns;
  const std::vector<std::string> of_charge = charge_columns(database);
  for (std::string& value : values) {
    if (std::ranges::count(of_charge, value) > 0) value = charge_sql(value);
  }
  Query query = run_query(
      fmt::format("SELECT {} FROM ({}) AS chosen ORDER BY {}, run_key", fmt::join(values, ", "),
                  chosen_runs_sql(database, filter, filter.last, with_payer), time_column(filter)));
  visit_rows(query, columns.size(), visit);
}

RunRowLookup::RunRowLookup(const Database& database, std::vector<std::string> columns)
    : database_(database), columns_(std::move(columns)) {}

RunRowLookup::~RunRowLookup() = default;

void RunRowLookup::visit_row(const CorrectedRun& run, const RowVisitor& visit) {
  std::unique_ptr<Query>& query = run.is_running ? running_ : ended_;
  if (!query) {
    const std::vector<std::string> there = listable_columns(database_, run.is_running);
    std::vector<std::string> known = columns_;
    for (std::string& name : known) {
      if (std::ranges::count(there, name) == 0) name = "NULL";
    }
    query = std::make_unique<Query>(
        database_, fmt::format("SELECT {} FROM {} WHERE run_key = ?", fmt::join(known, ", "),
                               run.is_running ? "running" : "runs"));
  }
  visit_rows(query->with(run.run_key), columns_.size(), visit);
}

void list_odd_lines(const Database& database, const std::vector<std::string>& columns,
                    std::string_view verdict, const RowVisitor& visit) {
  Query query(database,
              fmt::format("SELECT {} FROM odd_lines WHERE verdict = ? ORDER BY file, line",
                          fmt::join(columns, ", ")));
  visit_rows(query.with(verdict), columns.size(), visit);
}

}  // namespace jobmeter
