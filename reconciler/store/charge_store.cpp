#include "reconciler/store/charge_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/store/billable_runs.h"
#include "reconciler/store/query.h"

namespace jobmeter {
namespace {

constexpr const char* kChargesStored = "charges_stored";
constexpr std::size_t kChargesPerInsert = 128;
constexpr std::size_t kJobsNamedInAdjustment = 5;

Query& bind_quantities(Query& query, const Quantities& quantities) {
  for (const std::int64_t count : quantities.counts) query.also(count);
  return query.also(quantities.unbilled_estimate_s);
}

}  // namespace

bool stores_charges(const Database& database) {
  return database.setting(kChargesStored).has_value();
}

void start_storing_charges(Database& database) { database.set_setting(kChargesStored, "1"); }

std::vector<std::int64_t> pending_price_days(const Database& database) {
  std::vector<std::int64_t> days;
  Query query(database, "SELECT day FROM pending_prices ORDER BY day");
  for (std::int64_t day = 0; query.next(day);) days.push_back(day);
  return days;
}

void clear_pending_price_days(Database& database) {
  Query(database, "DELETE FROM pending_prices").run();
}

void mark_price_days_since(Database& database, std::int64_t time) {
  Query next_end(database, "SELECT min(end_time) FROM run WHERE end_time >= ?");
  Query mark(database, "INSERT OR IGNORE INTO pending_prices VALUES (?)");
  // Rates go by a run's start, which a wrong clock may put after its end.
  Query(database, R"(
      INSERT OR IGNORE INTO pending_prices
      SELECT end_time / 86400 FROM run NOT INDEXED WHERE end_time < ?1 AND start_time >= ?1)")
      .run_with(time);
  while (const auto end_time = next_end.with(time).single<std::int64_t>()) {
    const std::int64_t day = *end_time / kDayS;
    mark.with(day).run();
    time = (day + 1) * kDayS;
  }
}

void mark_price_days_with_whole_nodes(Database& database) {
  Query(database, R"(
      INSERT OR IGNORE INTO pending_prices
      SELECT day FROM day_charge WHERE terms_id IN (SELECT id FROM terms WHERE flags & ?))")
      .with(std::int64_t{kWholeNode})
      .run();
}

void forget_priced_days(Database& database) {
  database.sql().exec(R"(
      INSERT OR IGNORE INTO pending_prices SELECT end_time / 86400 FROM invoiced_run;
      DELETE FROM day_charge; DELETE FROM calendar_day)");
  mark_price_days_since(database, kAllTime.begin);
}

void thaw_from(Database& database, const std::string& month) {
  Query(database, "DELETE FROM invoiced_run WHERE invoice_month >= ?").run_with(month);
  Query(database, "DELETE FROM held_run WHERE month >= ?").run_with(month);
  // Runs that were billed and are gone have to be reversed again.
  Query(database, "INSERT OR IGNORE INTO pending_prices SELECT end_time / 86400 FROM invoiced_run")
      .run();
  Query(database, R"(
      INSERT OR IGNORE INTO pending_estimates SELECT cluster_id, day FROM day_summary WHERE day >= ?)")
      .run_with(month_period(database.calendar(), month).begin / kDayS);
}

bool has_pending_prices(const Database& database) {
  return Query(database, R"(
      SELECT 1 FROM pending_job UNION ALL SELECT 1 FROM pending_day
      UNION ALL SELECT 1 FROM pending_estimates UNION ALL SELECT 1 FROM pending_prices)")
      .next();
}

void extend_calendar_days(Database& database) {
  constexpr std::int64_t kYear2100 = 4'102'444'800;  // Bounds the work that a wrong clock can make.
  const auto ends = span_of_run_ends(database);
  if (!ends) return;
  Query insert(database, "INSERT OR IGNORE INTO calendar_day VALUES (?, ?, ?)");
  const auto add_days = [&](std::int64_t time, std::int64_t end) {
    while (time < std::min(end, kYear2100)) {
      const Period day = database.calendar().day_around(time);
      insert.with(day.end, day.begin, database.calendar().day(time)).run();
      time = day.end;
    }
  };
  const std::int64_t begin = ends->begin - kLongestSpreadRunS;
  Period known;
  Query(database, "SELECT ifnull(min(begin_time), ?1), ifnull(max(end_time), ?1) FROM calendar_day")
      .with(begin)
      .next(known.begin, known.end);
  add_days(begin, known.begin);
  add_days(known.end, ends->end);
}

std::vector<std::string> charged_months(const Database& database) {
  std::vector<std::string> months;
  Query next_month(database, "SELECT min(month) FROM day_charge WHERE month > ?");
  std::optional<std::string> month = "";
  while ((month = next_month.with(*month).single<std::string>())) months.push_back(*month);
  return months;
}

std::size_t ChargeStore::TermsHash::operator()(const Terms& terms) const {
  return std::hash<std::string>()(terms.payer) + static_cast<std::size_t>(terms.rate_id) * 4099 +
         static_cast<std::size_t>(terms.cput_source) * 257 + terms.flags;
}

ChargeStore::ChargeStore(const Database& database) : database_(database) {
  Query query(database, R"(
      SELECT id, payer, rate_id, waiver_id, flags, status, cput_source, energy_source FROM terms)");
  Terms terms;
  int status = 0;
  int cput_source = 0;
  int energy_source = 0;
  for (std::int64_t id = 0; query.next(id, terms.payer, terms.rate_id, terms.waiver_id, terms.flags,
                                       status, cput_source, energy_source);) {
    terms.status = static_cast<ChargeStatus>(status);
    terms.cput_source = static_cast<Evidence>(cput_source);
    terms.energy_source = static_cast<Evidence>(energy_source);
    terms_[id] = terms;
    terms_ids_[terms] = id;
  }
}

ChargeStore::~ChargeStore() = default;

Query& ChargeStore::prepared(const std::string& sql) const {
  auto& query = prepared_[sql];
  if (!query) query = std::make_unique<Query>(database_, sql);
  return *query;
}

std::int64_t ChargeStore::id_of(const Terms& terms) {
  if (const auto found = terms_ids_.find(terms); found != terms_ids_.end()) return found->second;
  prepared("INSERT INTO terms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")
      .with(terms.payer, terms.rate_id, terms.waiver_id, static_cast<int>(terms.status),
            static_cast<int>(terms.cput_source), static_cast<int>(terms.energy_source), terms.flags)
      .run();
  const std::int64_t id = database_.sql().getLastInsertRowid();
  terms_[id] = terms;
  return terms_ids_[terms] = id;
}

void ChargeStore::put(std::int64_t run_id, const Charge& charge, bool in_sums) {
  const std::int64_t terms_id = id_of(charge.terms);
  if (in_sums) day_sums_[terms_id] += charge.quantities;
  rows_.push_back({run_id, terms_id, charge.quantities});
  if (rows_.size() == kChargesPerInsert) write_rows();
}

void ChargeStore::add_to_sums(const Charge& charge) {
  day_sums_[id_of(charge.terms)] += charge.quantities;
}

void ChargeStore::write_rows() {
  if (rows_.empty()) return;
  Query& insert =
      prepared("REPLACE INTO charge VALUES " + rows_of_parameters(rows_.size(), 7)).with();
  for (const Row& row : rows_) {
    bind_quantities(insert.also(row.run_id, row.terms_id), row.quantities);
  }
  insert.run();
  rows_.clear();
}

void ChargeStore::finish_day(const std::string& month, std::int64_t day) {
  write_rows();
  prepared("DELETE FROM day_charge WHERE month = ? AND day = ?").with(month, day).run();
  Query& insert = prepared("INSERT INTO day_charge VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const auto& [terms_id, sum] : day_sums_) {
    bind_quantities(insert.with(month, day, terms_id, sum.runs), sum).run();
  }
  day_sums_.clear();
}

// Reads a terms id, a number of runs and the five quantities.
Charge ChargeStore::read_charge(Query& query) const {
  Charge charge;
  std::int64_t terms_id = 0;
  query.read(terms_id, charge.quantities.runs);
  for (std::int64_t& count : charge.quantities.counts) query.read(count);
  query.read(charge.quantities.unbilled_estimate_s);
  if (const auto found = terms_.find(terms_id); found != terms_.end()) {
    charge.terms = found->second;
  } else {
    charge.terms.flags = 1U << kCpuHour | 1U << kGpuHour | 1U << kKwh;  // Never priced.
  }
  return charge;
}

std::vector<Charge> ChargeStore::read_sums(Query& query) const {
  std::vector<Charge> sums;
  while (query.next()) sums.push_back(read_charge(query));
  return sums;
}

std::optional<Charge> ChargeStore::charge_of(std::int64_t run_id) const {
  const auto found = read_sums(prepared(R"(
      SELECT terms_id, 1, core_s, cput_s, gpu_s, energy_j, unbilled_estimate_s
      FROM charge WHERE run_id = ?)")
                                   .with(run_id));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<Charge> ChargeStore::month_sums(const std::string& month) const {
  return read_sums(prepared(R"(
      SELECT terms_id, sum(runs), sum(core_s), sum(cput_s), sum(gpu_s), sum(energy_j),
             sum(unbilled_estimate_s)
      FROM day_charge WHERE month = ? GROUP BY terms_id)")
                       .with(month));
}

void ChargeStore::freeze(const std::string& month, Period period) {
  prepared(R"(
      INSERT INTO invoiced_run
      SELECT end_time, run_key, ?1, 0, ?1, user, source_id, line,
             terms_id, c.core_s, c.cput_s, c.gpu_s, c.energy_j, unbilled_estimate_s
      FROM run JOIN charge AS c ON c.run_id = run.id
      WHERE end_time >= ?2 AND end_time < ?3)")
      .with(month, period.begin, period.end)
      .run();
}

BilledRuns ChargeStore::billed_runs(Period ended, const std::string& last_closed) const {
  Query& query = prepared(R"(
      SELECT run_key, reversed, end_time, invoice_month,
             terms_id, 1, core_s, cput_s, gpu_s, energy_j, unbilled_estimate_s
      FROM invoiced_run WHERE end_time >= ? AND end_time < ? AND invoice_month <= ?
      ORDER BY invoice_month, reversed DESC)")
                     .with(ended.begin, ended.end, last_closed);
  BilledRuns standing;
  BilledRun billed;
  bool reversed = false;
  for (std::string key; query.next(key, reversed, billed.end_time, billed.invoice_month);) {
    billed.charge = read_charge(query);
    if (reversed) {
      standing.erase(key);
    } else {
      standing[key] = billed;
    }
  }
  return standing;
}

void ChargeStore::drop_open_adjustments(Period ended, const std::string& last_closed) {
  prepared(R"(
      DELETE FROM invoiced_run WHERE end_time >= ? AND end_time < ? AND invoice_month > ?
        AND run_key NOT IN (SELECT run_key FROM held_run WHERE decision_id IS NULL))")
      .with(ended.begin, ended.end, last_closed)
      .run();
}

void ChargeStore::reverse(const std::string& run_key, const BilledRun& billed,
                          const std::string& open_month) {
  prepared(R"(
      INSERT INTO invoiced_run
      SELECT end_time, run_key, ?, 1, month, user, source_id, line,
             terms_id, core_s, cput_s, gpu_s, energy_j, unbilled_estimate_s
      FROM invoiced_run WHERE end_time = ? AND run_key = ? AND invoice_month = ? AND reversed = 0)")
      .with(open_month, billed.end_time, run_key, billed.invoice_month)
      .run();
}

void ChargeStore::rebill(std::int64_t run_id, const Charge& charge, const std::string& open_month) {
  Query& insert = prepared(R"(
      INSERT INTO invoiced_run
      SELECT end_time, run_key, ?, 0, substr(end_date, 1, 7), user, source_id, line, ?, ?, ?, ?, ?, ?
      FROM run JOIN figure ON run_id = id WHERE id = ?)");
  bind_quantities(insert.with(open_month, id_of(charge.terms)), charge.quantities);
  insert.also(run_id).run();
}

std::vector<ClosedAccount> ChargeStore::changed_accounts(const std::string& open_month) const {
  Query& query = prepared(R"(
      SELECT month, run_key, reversed,
             terms_id, 1, core_s, cput_s, gpu_s, energy_j, unbilled_estimate_s
      FROM invoiced_run WHERE invoice_month = ? AND invoice_month <> month
      ORDER BY run_key)")
                     .with(open_month);
  struct Changes {
    ClosedAccount account;
    std::string last_key;
    std::map<Terms, Quantities> rebilled;
  };
  std::map<std::pair<std::string, std::string>, Changes> by_account;
  std::string month;
  bool reversed = false;
  for (std::string key; query.next(month, key, reversed);) {
    const Charge charge = read_charge(query);
    Changes& changes = by_account[{month, charge.terms.payer}];
    if (!reversed) changes.rebilled[charge.terms] += charge.quantities;
    if (key == changes.last_key) continue;
    changes.last_key = key;
    ++changes.account.changed_runs;
    auto& jobs = changes.account.first_changed_jobs;
    if (jobs.size() < kJobsNamedInAdjustment) jobs.emplace_back(job_id_in(key));
  }
  std::vector<ClosedAccount> accounts;
  for (auto& [key, changes] : by_account) {
    ClosedAccount& account = accounts.emplace_back(std::move(changes.account));
    std::tie(account.month, account.payer) = key;
    for (const auto& [terms, sum] : changes.rebilled) account.rebilled.push_back({terms, sum});
  }
  return accounts;
}

std::vector<Charge> ChargeStore::invoiced_sums(const std::string& month,
                                               const std::string& last_invoice_month) const {
  const Period period = month_period(database_.calendar(), month);
  return read_sums(prepared(R"(
      SELECT terms_id, sum(sign), sum(sign * core_s), sum(sign * cput_s), sum(sign * gpu_s),
             sum(sign * energy_j), sum(sign * unbilled_estimate_s)
      FROM (SELECT *, 1 - 2 * reversed AS sign FROM invoiced_run
            WHERE end_time >= ? AND end_time < ? AND invoice_month <= ?)
      GROUP BY terms_id)")
                       .with(period.begin, period.end, last_invoice_month));
}

void ChargeStore::for_each_invoiced_run(
    const std::string& month, bool closed, const std::optional<std::string>& payer,
    const std::function<void(const InvoicedRun&)>& visit) const {
  constexpr std::string_view kInvoiced = R"(
      SELECT payer, month, end_time, run_key, reversed, user, source_id, line,
             terms_id, 1, core_s, cput_s, gpu_s, energy_j, unbilled_estimate_s
      FROM invoiced_run CROSS JOIN terms ON terms.id = terms_id WHERE invoice_month = ?1)";
  constexpr std::string_view kOpen = R"(
      SELECT v.payer, v.month, r.end_time, r.run_key, 0, r.user, r.source_id, r.line, c.terms_id, 1,
             ifnull(c.core_s, f.core_s), c.cput_s, c.gpu_s, c.energy_j, c.unbilled_estimate_s
      FROM run AS r JOIN figure AS f ON f.run_id = r.id JOIN charges AS v USING (run_key)
      LEFT JOIN charge AS c ON c.run_id = r.id
      WHERE r.end_time >= ?2 AND r.end_time < ?3)";
  Query query(database_, fmt::format(R"(
      SELECT (SELECT path FROM source WHERE id = source_id), *
      FROM ({} AND invoice_month <> month UNION ALL {}{})
      WHERE ?4 IS NULL OR payer = ?4
      ORDER BY payer, month DESC, end_time, run_key, reversed DESC)",
                                     kInvoiced, closed ? kInvoiced : kOpen,
                                     closed ? " AND end_time >= ?2 AND end_time < ?3" : ""));
  const Period period = month_period(database_.calendar(), month);
  query.with(month, period.begin, period.end, payer);
  InvoicedRun run;
  std::int64_t source_id = 0;
  for (std::string name; query.next(run.file, name, run.month, run.end_time, run.run_key,
                                    run.reversed, run.user, source_id, run.line);) {
    run.charge = read_charge(query);
    run.charge.terms.payer = name;
    visit(run);
  }
}

}  // namespace jobmeter
