#include "reconciler/store/carbon_factors.h"

#include <algorithm>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

// The sums by day have CO2e in them, so those of the runs that it may bear on are made again.
void renew_carbon_steps(Database& database, std::int64_t changed_since) {
  Query(database, R"(
      INSERT OR IGNORE INTO pending_prices
      SELECT DISTINCT end_time / 86400 FROM run JOIN figure ON run_id = id
      WHERE end_time >= ? AND energy_j IS NOT NULL)")
      .run_with(changed_since);
  Query(database, "DELETE FROM carbon_step").run();
  Query insert(database, "INSERT INTO carbon_step VALUES (?, ?, ?, ?, ?)");
  std::int64_t stretch = 0;
  double integral = 0;
  CarbonStep before;
  for (const CarbonStep& step : carbon_steps(read_carbon_factors(database))) {
    if (step.period.begin != before.period.end) ++stretch;
    integral += before.grams_per_kwh * static_cast<double>(before.period.end - before.period.begin);
    insert.run_with(step.period.begin, step.period.end, step.grams_per_kwh, stretch, integral);
    before = step;
  }
}

}  // namespace

std::vector<CarbonFactor> read_carbon_factors(const Database& database) {
  std::vector<CarbonFactor> factors;
  Query query(database, R"(
      SELECT id, begin_time, grams_per_kwh, pue, file, set_by, set_at
      FROM carbon_factor ORDER BY id)");
  Query hours(database, R"(
      SELECT begin_time, end_time, grams_per_kwh
      FROM carbon_hour WHERE factor_id = ? ORDER BY begin_time)");
  for (CarbonFactor factor;
       query.next(factor.id, factor.begin_time, factor.grams_per_kwh, factor.pue, factor.file,
                  factor.set.name, factor.set.time);) {
    std::vector<CarbonStep>& series = factors.emplace_back(factor).series;
    hours.with(factor.id);
    for (CarbonStep hour; hours.next(hour.period.begin, hour.period.end, hour.grams_per_kwh);)
      series.push_back(hour);
  }
  return factors;
}

std::int64_t add_carbon_factor(Database& database, const CarbonFactor& factor) {
  Query(database, "INSERT INTO carbon_factor VALUES (NULL, ?, ?, ?, ?, ?, ?)")
      .run_with(factor.begin_time, factor.grams_per_kwh, factor.pue, factor.file, factor.set.name,
                factor.set.time);
  const std::int64_t id = database.sql().getLastInsertRowid();
  Query insert(database, "INSERT INTO carbon_hour VALUES (?, ?, ?, ?)");
  for (const CarbonStep& hour : factor.series)
    insert.run_with(id, hour.period.begin, hour.period.end, hour.grams_per_kwh);
  renew_carbon_steps(database, factor.begin_time);
  return id;
}

void remove_carbon_factor(Database& database, std::int64_t id) {
  const auto begin_time = Query(database, "SELECT begin_time FROM carbon_factor WHERE id = ?")
                              .with(id)
                              .single<std::int64_t>();
  Query(database, "DELETE FROM carbon_factor WHERE id = ?").run_with(id);
  Query(database, "DELETE FROM carbon_hour WHERE factor_id = ?").run_with(id);
  renew_carbon_steps(database, begin_time.value_or(0));
}

std::optional<double> mean_grams_per_kwh(const Database& database, Period period) {
  return Query(database, R"(
      SELECT CASE WHEN sum(seconds) = ?2 - ?1 THEN sum(seconds * grams_per_kwh) / (?2 - ?1) END
      FROM (SELECT min(end_time, ?2) - max(begin_time, ?1) AS seconds, grams_per_kwh
            FROM carbon_step
            WHERE begin_time >= (SELECT max(begin_time) FROM carbon_step WHERE begin_time <= ?1)
              AND begin_time < ?2))")
      .with(period.begin, std::max(period.end, period.begin + 1))
      .single<double>();
}

CarbonCoverage carbon_coverage(const Database& database) {
  CarbonCoverage coverage;
  Query(database, "SELECT count(*), count(co2e_g) FROM runs WHERE energy_j IS NOT NULL")
      .next(coverage.runs_with_energy, coverage.runs_with_co2e);
  return coverage;
}

}  // namespace jobmeter
