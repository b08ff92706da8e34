#include "reconciler/store/run_lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/host_names.h"
#include "reconciler/store/node_record_table.h"
#include "reconciler/store/run_table.h"

namespace jobmeter {
namespace {

std::vector<NodeRecord> records_of_run(Query& query, std::int64_t run_id) {
  std::vector<NodeRecord> records;
  for (query.with(run_id); query.next();) read_node_record_columns(query, records.emplace_back());
  return records;
}

bool server_matches(std::string_view typed_id, std::string_view job_id) {
  const std::string_view typed = typed_id.substr(job_number(typed_id).size());
  const std::string_view logged = job_id.substr(job_number(job_id).size());
  return same_but_for_domain(typed, logged);
}

void visit_rows(Query& query, std::size_t column_count, const RowVisitor& visit) {
  std::vector<Cell> row;
  while (query.next()) {
    row.clear();
    while (row.size() < column_count) {
      const bool is_text = query.at_text();
      std::optional<std::string> value;
      query.read(value);
      row.push_back(is_text || !value ? Cell(value) : Cell::number(*value));
    }
    visit(row);
  }
}

}  // namespace

std::vector<CorrectedRun> find_job(const Database& database, std::string_view id,
                                   const std::optional<std::string>& cluster) {
  std::string number(job_number(id));
  if (number.ends_with("[]")) number.resize(number.size() - 2);
  const auto [first, beyond] = run_keys_of_job(number);
  Query records(database, fmt::format("SELECT {} FROM node_record AS n WHERE run_id = ? "
                                      "ORDER BY host, opened_ms",
                                      node_record_columns()));
  Query query(
      database,
      fmt::format("SELECT r.id, v.run_key, cluster, cput_s, cput_source, measured_cput_s, "
                  "estimate_low_s, estimate_high_s, estimate_basis, estimate_basis_runs, "
                  "v.flags, file, energy_j, energy_source, energy_meter, energy_scope, "
                  "energy_sharing, {} FROM run AS r JOIN runs AS v ON v.run_key = r.run_key "
                  "WHERE (r.run_key >= ? AND r.run_key < ? OR r.run_key >= ? AND r.run_key < ?) "
                  "AND cluster = ifnull(?, cluster) "
                  "ORDER BY r.start_time, r.run_count, length(r.run_key), r.run_key",
                  kRunColumns));
  static_assert('[' + 1 == '\\');
  query.with(first, beyond, number + '[', number + '\\', cluster);
  std::vector<CorrectedRun> runs;
  std::int64_t run_id = 0;
  for (CorrectedRun found;
       query.next(run_id, found.run_key, found.cluster, found.cput_s, found.cput_source,
                  found.measured_cput_s, found.estimate_low_s, found.estimate_high_s,
                  found.estimate_basis, found.estimate_basis_runs, found.flags, found.file);) {
    RunEnergy energy;
    query.read(energy.joules, energy.source, energy.meter, energy.scope, energy.sharing);
    found.energy = energy.source.empty() ? std::nullopt : std::optional(energy);
    read_run_columns(query, found.run);
    if (!server_matches(id, found.run.job_id)) continue;
    found.records = records_of_run(records, run_id);
    runs.push_back(found);
  }
  return runs;
}

bool job_has_started(const Database& database, std::string_view id) {
  Query query(
      database,
      "SELECT 1 FROM event WHERE cluster_id IN (SELECT id FROM cluster) AND job_number = ?");
  return query.with(job_number(id)).single<int>().has_value();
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

void list_runs(const Database& database, const std::vector<std::string>& columns,
               const RunFilter& filter, const RowVisitor& visit) {
  std::string sql = "SELECT * FROM runs WHERE 1";
  std::vector<std::string> values;
  for (const auto& [column, choices] : filter.choices) {
    const std::vector<char> marks(choices.size(), '?');
    sql += fmt::format(" AND {} IN ({})", column, fmt::join(marks, ", "));
    values.insert(values.end(), choices.begin(), choices.end());
  }
  for (const std::string& flag : filter.flags) {
    sql += " AND instr(',' || flags || ',', ',' || ? || ',')";
    values.push_back(flag);
  }
  if (filter.ended) {
    sql += fmt::format(" AND end_time >= {} AND end_time < {}", filter.ended->begin,
                       filter.ended->end);
  }
  if (filter.last)
    sql += fmt::format(" ORDER BY end_time DESC, run_key DESC LIMIT {}", *filter.last);
  Query query(database, fmt::format("SELECT {} FROM ({}) ORDER BY end_time, run_key",
                                    fmt::join(columns, ", "), sql));
  for (const std::string& value : values) query.also(value);
  visit_rows(query, columns.size(), visit);
}

void list_odd_lines(const Database& database, const std::vector<std::string>& columns,
                    std::string_view verdict, const RowVisitor& visit) {
  Query query(database,
              fmt::format("SELECT {} FROM odd_lines WHERE verdict = ? ORDER BY file, line",
                          fmt::join(columns, ", ")));
  visit_rows(query.with(verdict), columns.size(), visit);
}

}  // namespace jobmeter
