#pragma once

// Each run's charge, their sums by day, and the runs behind closed invoices and adjustments.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reconciler/analysis/waste.h"
#include "reconciler/billing/charge.h"
#include "reconciler/billing/invoice.h"
#include "reconciler/store/database.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/sqlite/row_inserter.h"

namespace jobmeter {

// What stands billed for a run.
struct BilledRun {
  std::int64_t end_time = 0;
  std::string invoice_month;
  Charge charge;
};

using BilledRuns = std::map<std::string, BilledRun, std::less<>>;  // By run key.

class ChargeTable {
 public:
  explicit ChargeTable(const Database& database);
  ~ChargeTable();

  // Replaces a run's charge. finish_day() stores and returns the sums of all charges that were put
  // since its last call.
  void put(std::int64_t run_id, const Charge& charge, const RunUse& use, bool in_sums = true);
  void add_to_sums(const Charge& charge);
  std::vector<Charge> finish_day(const std::string& month, std::int64_t begin_time);

  std::optional<Charge> charge_of(std::int64_t run_id) const;
  RunUse use_of(std::int64_t run_id) const;
  std::vector<Charge> day_sums(const std::string& month, std::int64_t begin_time) const;
  std::vector<Charge> month_sums(const std::string& month) const;

  // The sums under one rate, over all months.
  std::vector<Charge> rate_sums(std::int64_t rate_id) const;

  // Keeps the charges of the runs that ended in `period`, for a month that is being closed.
  void freeze(const std::string& month, Period period);

  // The runs that ended in `ended`, as the invoices up to that month have them.
  BilledRuns billed_runs(Period ended, const std::string& last_closed) const;
  // Keeps the adjustments of runs whose change by an upgrade is held back.
  void drop_open_adjustments(Period ended, const std::string& last_closed);
  void reverse(const std::string& run_key, const BilledRun& billed, const std::string& open_month);
  void rebill(std::int64_t run_id, const Charge& charge, const std::string& open_month);

  // Fills in the runs that changed, for each payer and closed month that has any.
  ClosedAccounts changed_accounts(const std::string& open_month, const Policy& policy) const;

  // The sums of a month's runs, less reversals, on the invoices up to `last_invoice_month`.
  std::vector<Charge> invoiced_sums(const std::string& month,
                                    const std::string& last_invoice_month) const;

  // Visits the runs behind a month's invoices, payer by payer. In any order, it takes under half as
  // long.
  void for_each_invoiced_run(const std::string& month, bool closed,
                             const std::optional<std::string>& payer,
                             const std::function<void(InvoicedRun&)>& visit,
                             bool in_any_order = false) const;

 private:
  struct Row {
    std::int64_t run_id = 0;
    std::int64_t terms_id = 0;
    Quantities quantities;
    RunUse use;
  };

  std::int64_t id_of(const Terms& terms);
  Query& prepared(const std::string& sql) const;
  void write_rows();
  Charge charge_under(std::int64_t terms_id, const Quantities& quantities) const;
  Charge read_charge(Query& query) const;
  std::vector<Charge> read_sums(Query& query) const;

  const Database& database_;
  std::unordered_map<std::int64_t, Terms> terms_;
  std::map<Terms, std::int64_t> terms_ids_;
  std::vector<Row> rows_;
  std::map<std::int64_t, Quantities> day_sums_;  // By terms id.
  mutable std::map<std::string, std::unique_ptr<Query>> prepared_;
  std::optional<RowInserter> inserter_;  // A reader has none.
};

}  // namespace jobmeter
