#include "reconciler/store/charges.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/billing/causes.h"
#include "reconciler/store/runs_by_day.h"
#include "reconciler/store/sqlite/exact_columns.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostWaitingRows = 1000;
constexpr std::size_t kJobsNamedInAdjustment = 5;

constexpr std::array<const char*, 5 + kMostFormulas> kQuantityColumns = {
    "core_s",  "cput_s",  "gpu_s",   "energy_j", "unbilled_estimate_s", "result0", "result1",
    "result2", "result3", "result4", "result5"};
constexpr std::array kUseColumns = {"usable_core_s", "occupied_core_s", "usable_occupied_s",
                                    "idle_core_s",   "idle_gpu_s",      "idle_memory_bytes"};

// The columns that hold a Quantities, but for its runs.
std::string quantity_columns(std::string_view table = "") {
  return fmt::format("{}{}", table, fmt::join(kQuantityColumns, fmt::format(", {}", table)));
}

Query& bind_quantities(Query& query, const Quantities& quantities) {
  for (const std::int64_t count : quantities.counts) query.also(count);
  query.also(quantities.unbilled_estimate_s);
  for (const Cost result : quantities.results) {
    bind_exact(query,
               result == Cost() ? std::nullopt : std::optional(result.parts / kPartsPerStep));
  }
  return query;
}

void bind_use(Query& query, const RunUse& use) {
  const Waste waste = use.waste.value_or(Waste());
  query.also(use.usable_core_s, waste.occupied_core_s,
             use.waste ? std::optional(waste.usable_core_s) : std::nullopt, waste.idle_core_s,
             waste.idle_gpu_s, waste.idle_memory_bytes);
}

// Reads a number of runs and the quantity columns. The runs are -1 for one that is taken back.
Quantities read_quantities(Query& query) {
  Quantities quantities;
  query.read(quantities.runs);
  const int sign = quantities.runs < 0 ? -1 : 1;
  for (std::int64_t& count : quantities.counts) {
    query.read(count);
    count *= sign;
  }
  query.read(quantities.unbilled_estimate_s);
  quantities.unbilled_estimate_s *= sign;
  for (Cost& result : quantities.results)
    result.parts = sign * read_exact(query).value_or(0) * kPartsPerStep;
  return quantities;
}

// The runs that changed for one payer and month.
struct Changes {
  ClosedAccount account;
  std::map<Terms, Quantities> rebilled;

  void add(std::string_view run_key, const char* cause) {
    ++account.changes;
    AdjustmentPart& part = account.parts[cause];
    ++part.runs;
    if (part.first_jobs.size() < kJobsNamedInAdjustment)
      part.first_jobs.emplace_back(job_id_in(run_key));
  }
};

}  // namespace

ChargeTable::ChargeTable(const Database& database) : database_(database) {
  Query query(database, R"(
      SELECT id, payer, rate_id, waiver_id, flags, status, cput_source, energy_source, payer_class,
             faults
      FROM terms)");
  Terms terms;
  int status = 0;
  int cput_source = 0;
  int energy_source = 0;
  for (std::int64_t id = 0;
       query.next(id, terms.payer, terms.rate_id, terms.waiver_id, terms.flags, status, cput_source,
                  energy_source, terms.payer_class, terms.faults);) {
    terms.status = static_cast<ChargeStatus>(status);
    terms.cput_source = static_cast<Evidence>(cput_source);
    terms.energy_source = static_cast<Evidence>(energy_source);
    terms_[id] = terms;
    terms_ids_[terms] = id;
  }
}

ChargeTable::~ChargeTable() = default;

Query& ChargeTable::prepared(const std::string& sql) const {
  auto& query = prepared_[sql];
  if (!query) query = std::make_unique<Query>(database_, sql);
  return *query;
}

std::int64_t ChargeTable::id_of(const Terms& terms) {
  if (const auto found = terms_ids_.find(terms); found != terms_ids_.end()) return found->second;
  prepared("INSERT INTO terms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .with(terms.payer, terms.rate_id, terms.waiver_id, static_cast<int>(terms.status),
            static_cast<int>(terms.cput_source), static_cast<int>(terms.energy_source), terms.flags,
            terms.payer_class, terms.faults)
      .run();
  const std::int64_t id = database_.sql().getLastInsertRowid();
  terms_[id] = terms;
  return terms_ids_[terms] = id;
}

void ChargeTable::put(std::int64_t run_id, const Charge& charge, const RunUse& use, bool in_sums) {
  const std::int64_t terms_id = id_of(charge.terms);
  if (in_sums) day_sums_[terms_id] += charge.quantities;
  rows_.push_back({run_id, terms_id, charge.quantities, use});
  if (rows_.size() == kMostWaitingRows) write_rows();
}

void ChargeTable::add_to_sums(const Charge& charge) {
  day_sums_[id_of(charge.terms)] += charge.quantities;
}

void ChargeTable::write_rows() {
  if (!inserter_) {
    inserter_.emplace(database_, "charge", "", 2 + kQuantityColumns.size() + kUseColumns.size(),
                      RowInserter::OnConflict::kReplace);
  }
  inserter_->insert(rows_.size(), [&](Query& query, std::size_t i) {
    const Row& row = rows_[i];
    bind_use(bind_quantities(query.also(row.run_id, row.terms_id), row.quantities), row.use);
  });
  rows_.clear();
}

std::vector<Charge> ChargeTable::finish_day(const std::string& month, std::int64_t begin_time) {
  write_rows();
  prepared("DELETE FROM day_charge WHERE month = ? AND begin_time = ?").run_with(month, begin_time);
  Query& insert = prepared("INSERT INTO day_charge VALUES " +
                           rows_of_parameters(1, 4 + kQuantityColumns.size()));
  std::vector<Charge> sums;
  for (const auto& [terms_id, sum] : day_sums_) {
    bind_quantities(insert.with(month, begin_time, terms_id, sum.runs), sum).run();
    sums.push_back(charge_under(terms_id, sum));
  }
  day_sums_.clear();
  return sums;
}

Charge ChargeTable::charge_under(std::int64_t terms_id, const Quantities& quantities) const {
  if (const auto found = terms_.find(terms_id); found != terms_.end())
    return {found->second, quantities};
  return {{.flags = 1U << kCpuHour | 1U << kGpuHour | 1U << kKwh}, quantities};  // Damage.
}

// Reads a terms id, a number of runs and the quantity columns.
Charge ChargeTable::read_charge(Query& query) const {
  std::int64_t terms_id = 0;
  query.read(terms_id);
  return charge_under(terms_id, read_quantities(query));
}

// SQL's own sums end at 64 bits.
std::vector<Charge> ChargeTable::read_sums(Query& query) const {
  std::map<std::int64_t, Quantities> by_terms;
  for (std::int64_t terms_id = 0; query.next(terms_id);)
    by_terms[terms_id] += read_quantities(query);
  std::vector<Charge> sums;
  sums.reserve(by_terms.size());
  for (const auto& [terms_id, sum] : by_terms) sums.push_back(charge_under(terms_id, sum));
  return sums;
}

std::optional<Charge> ChargeTable::charge_of(std::int64_t run_id) const {
  static const std::string kSql =
      fmt::format("SELECT terms_id, 1, {} FROM charge WHERE run_id = ?", quantity_columns());
  const auto found = read_sums(prepared(kSql).with(run_id));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

RunUse ChargeTable::use_of(std::int64_t run_id) const {
  static const std::string kSql =
      fmt::format("SELECT {} FROM charge WHERE run_id = ?", fmt::join(kUseColumns, ", "));
  RunUse use;
  Waste waste;
  Query& query = prepared(kSql).with(run_id);
  while (query.next(use.usable_core_s, waste.occupied_core_s, waste.usable_core_s,
                    waste.idle_core_s, waste.idle_gpu_s, waste.idle_memory_bytes)) {
    if (waste != Waste()) use.waste = waste;
  }
  return use;
}

std::vector<Charge> ChargeTable::month_sums(const std::string& month) const {
  return read_sums(prepared(fmt::format("SELECT terms_id, runs, {} FROM day_charge WHERE month = ?",
                                        quantity_columns()))
                       .with(month));
}

std::vector<Charge> ChargeTable::day_sums(const std::string& month, std::int64_t begin_time) const {
  return read_sums(
      prepared(fmt::format(
                   "SELECT terms_id, runs, {} FROM day_charge WHERE month = ? AND begin_time = ?",
                   quantity_columns()))
          .with(month, begin_time));
}

std::vector<Charge> ChargeTable::rate_sums(std::int64_t rate_id) const {
  return read_sums(prepared(fmt::format(R"(
      SELECT terms_id, runs, {} FROM day_charge
      WHERE terms_id IN (SELECT id FROM terms WHERE rate_id = ?))",
                                        quantity_columns()))
                       .with(rate_id));
}

void ChargeTable::freeze(const std::string& month, Period period) {
  prepared(fmt::format(R"(
      INSERT INTO invoiced_run
      SELECT end_time, run_key, ?1, 0, ?1, user, source_id, line, terms_id, {}
      FROM run JOIN charge ON run_id = run.id WHERE end_time >= ?2 AND end_time < ?3)",
                       quantity_columns()))
      .run_with(month, period.begin, period.end);
}

BilledRuns ChargeTable::billed_runs(Period ended, const std::string& last_closed) const {
  Query& query = prepared(fmt::format(R"(
      SELECT run_key, reversed, end_time, invoice_month, terms_id, 1, {}
      FROM invoiced_run WHERE end_time >= ? AND end_time < ? AND invoice_month <= ?
      ORDER BY invoice_month, reversed DESC)",
                                      quantity_columns()))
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

void ChargeTable::drop_open_adjustments(Period ended, const std::string& last_closed) {
  prepared(R"(
      DELETE FROM invoiced_run WHERE end_time >= ? AND end_time < ? AND invoice_month > ?
        AND NOT EXISTS (SELECT 1 FROM held_run
                        WHERE run_key = invoiced_run.run_key AND decision_id IS NULL))")
      .run_with(ended.begin, ended.end, last_closed);
}

void ChargeTable::reverse(const std::string& run_key, const BilledRun& billed,
                          const std::string& open_month) {
  static const std::string kSql = fmt::format(R"(
      INSERT INTO invoiced_run
      SELECT end_time, run_key, ?, 1, month, user, source_id, line, terms_id, {}
      FROM invoiced_run WHERE end_time = ? AND run_key = ? AND invoice_month = ? AND reversed = 0)",
                                              quantity_columns());
  prepared(kSql).run_with(open_month, billed.end_time, run_key, billed.invoice_month);
}

void ChargeTable::rebill(std::int64_t run_id, const Charge& charge, const std::string& open_month) {
  static const std::string kSql =
      fmt::format(R"(
      INSERT INTO invoiced_run
      SELECT end_time, run_key, ?, 0, substr(end_date, 1, 7), user, source_id, line, ?, {}
      FROM run JOIN figure ON run_id = id WHERE id = ?)",
                  fmt::join(std::vector(kQuantityColumns.size(), '?'), ", "));
  const std::int64_t terms_id = id_of(charge.terms);
  bind_quantities(prepared(kSql).with(open_month, terms_id), charge.quantities).also(run_id).run();
}

ClosedAccounts ChargeTable::changed_accounts(const std::string& open_month,
                                             const Policy& policy) const {
  Query& query = prepared(fmt::format(R"(
      SELECT run_key, month, reversed, terms_id, 1, {},
             EXISTS (SELECT 1 FROM held_run WHERE run_key = i.run_key AND decision_id IS NOT NULL),
             end_time
      FROM invoiced_run AS i WHERE invoice_month = ? AND invoice_month <> month
      ORDER BY run_key, month)",
                                      quantity_columns()))
                     .with(open_month);
  std::map<std::pair<std::string, std::string>, Changes> by_account;
  std::pair<std::string, std::string> row;  // A run's key and month.
  bool reversed = false;
  for (bool more = query.next(row.first, row.second, reversed); more;) {
    const auto run = row;
    std::optional<Charge> before;
    std::optional<Charge> after;
    std::int64_t ended_before = 0;
    std::int64_t ended_after = 0;
    bool upgraded = false;
    for (; more && row == run; more = query.next(row.first, row.second, reversed)) {
      (reversed ? before : after) = read_charge(query);
      query.read(upgraded, reversed ? ended_before : ended_after);
    }
    const char* cause = upgraded ? "upgrade" : cause_of_change(run.first, before, after, policy);
    if (after) {
      Changes& changes = by_account[{run.second, after->terms.payer}];
      changes.add(run.first, cause);
      changes.account.parts[cause].add_use(database_.calendar().day(ended_after), *after, false,
                                           policy);
      changes.rebilled[after->terms] += after->quantities;
    }
    if (before) {
      Changes& changes = by_account[{run.second, before->terms.payer}];
      if (!after || before->terms.payer != after->terms.payer) changes.add(run.first, cause);
      changes.account.parts[cause].add_use(database_.calendar().day(ended_before), *before, true,
                                           policy);
    }
  }
  ClosedAccounts accounts;
  for (auto& [key, changes] : by_account) {
    ClosedAccount& account = accounts[key] = std::move(changes.account);
    std::tie(account.month, account.payer) = key;
    for (const auto& [terms, sum] : changes.rebilled) account.rebilled.push_back({terms, sum});
  }
  return accounts;
}

std::vector<Charge> ChargeTable::invoiced_sums(const std::string& month,
                                               const std::string& last_invoice_month) const {
  const Period period = month_period(database_.calendar(), month);
  return read_sums(prepared(fmt::format(R"(
      SELECT terms_id, 1 - 2 * reversed, {} FROM invoiced_run
      WHERE end_time >= ? AND end_time < ? AND invoice_month <= ?)",
                                        quantity_columns()))
                       .with(period.begin, period.end, last_invoice_month));
}

void ChargeTable::for_each_invoiced_run(const std::string& month, bool closed,
                                        const std::optional<std::string>& payer,
                                        const std::function<void(InvoicedRun&)>& visit,
                                        bool in_any_order) const {
  const std::string invoiced = fmt::format(R"(
      SELECT payer, month, end_time, run_key, reversed, user, source_id, line, terms_id, 1, {}
      FROM invoiced_run CROSS JOIN terms ON terms.id = terms_id WHERE invoice_month = ?1)",
                                           quantity_columns());
  const Period period = month_period(database_.calendar(), month);
  const std::string open = fmt::format(R"(
      SELECT t.payer, ?1, r.end_time, r.run_key, 0, r.user, r.source_id, r.line, c.terms_id, 1, {}
      FROM {} CROSS JOIN charge AS c ON c.run_id = r.id CROSS JOIN terms AS t ON t.id = c.terms_id
      WHERE r.end_time >= ?2 AND r.end_time < ?3)",
                                       quantity_columns("c."), runs_to_search(database_, period));
  Query query(
      database_,
      fmt::format(
          R"(
      SELECT (SELECT path FROM source WHERE id = source_id), *
      FROM ({} AND invoice_month <> month UNION ALL {})
      WHERE ?4 IS NULL OR payer = ?4 {})",
          invoiced, closed ? invoiced + " AND end_time >= ?2 AND end_time < ?3" : open,
          in_any_order ? "" : "ORDER BY payer, month DESC, end_time, run_key, reversed DESC"));
  query.with(month, period.begin, period.end, payer);
  InvoicedRun run;
  std::int64_t source_id = 0;
  for (std::string name; query.next(run.file, name, run.month, run.end_time, run.run_key,
                                    run.reversed, run.user, source_id, run.line);) {
    run.charge = read_charge(query);
    if (run.charge.terms.is_on_invoice()) visit(run);
  }
}

}  // namespace jobmeter
