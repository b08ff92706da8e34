#include "reconciler/output/grant_tables.h"

#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

Cell exact_cell(Cost amount) { return Cell::number(format_amount(amount)); }

std::vector<Cell> grant_cells(const ListedGrant& listed, const Calendar& calendar) {
  const auto& [id, grant, set, removed] = listed.grant;
  const auto drawn_cell = [&](Cost amount) {
    return listed.grant.removed ? Cell() : Cell::number(format_amount(amount, 3));
  };
  std::vector<Cell> row = {id,
                           grant.payer,
                           grant.unit,
                           exact_cell(grant.amount),
                           grant.validity.from,
                           text_cell(grant.validity.until),
                           yes_no_cell(grant.recurrence == Recurrence::kMonthly),
                           yes_no_cell(grant.hard),
                           grant.overdraft ? exact_cell(*grant.overdraft) : Cell("unlimited"),
                           drawn_cell(listed.used),
                           drawn_cell(listed.remaining),
                           text_cell(grant.note)};
  add_signature_cells(row, set, calendar);
  add_signature_cells(row, removed, calendar);
  const std::string last_day = grant.last_day(kLastDate);
  row.insert(row.end(),
             {drawn_cell(listed.lapsed), yes_no_cell(grant.recurrence == Recurrence::kQuarterly),
              yes_no_cell(grant.recurrence == Recurrence::kYearly), grant.carry,
              yes_no_cell(grant.shared), exact_cell(grant.used_before), exact_cell(listed.adjusted),
              last_day == grant.validity.until ? Cell() : Cell(last_day)});
  return row;
}

}  // namespace

void write_grants(std::ostream& out, Format format, const std::vector<ListedGrant>& grants,
                  bool with_revoked, const Calendar& calendar) {
  std::vector<Column> columns = {"id",
                                 "payer",
                                 "unit",
                                 "amount",
                                 "from",
                                 "to",
                                 "monthly",
                                 "hard",
                                 "overdraft",
                                 "used",
                                 "remaining",
                                 "note",
                                 {"set_by", ""},
                                 {"set_at", ""},
                                 {"revoked_by", with_revoked ? "revoked_by" : ""},
                                 {"revoked_at", with_revoked ? "revoked_at" : ""},
                                 "lapsed"};
  const std::size_t first_optional = columns.size();
  std::vector<std::string> unused = {"quarterly",   "yearly",   "carry",      "shared",
                                     "used_before", "adjusted", "extended_to"};
  columns.insert(columns.end(), unused.begin(), unused.end());
  Listing listing(out, format, columns);
  for (const ListedGrant& grant : grants) {
    const std::vector<Cell> row = grant_cells(grant, calendar);
    for (std::size_t i = first_optional; i < row.size(); ++i) {
      if (!row[i].value.empty() && row[i].value != "0") std::erase(unused, columns[i].name);
    }
    listing.add(row);
  }
  listing.leave_out_of_table(unused);
  listing.finish();
}

void write_limits(std::ostream& out, Format format, const std::vector<Signed<Limit>>& limits,
                  bool with_removed, const Calendar& calendar) {
  Listing listing(out, format,
                  {"id",
                   "payer",
                   "user",
                   "unit",
                   "amount",
                   "from",
                   "to",
                   "monthly",
                   "quarterly",
                   "yearly",
                   "set_by",
                   "set_at",
                   {"removed_by", with_removed ? "removed_by" : ""},
                   {"removed_at", with_removed ? "removed_at" : ""}});
  for (const auto& [id, limit, set, removed] : limits) {
    std::vector<Cell> row = {id,
                             limit.payer,
                             text_cell(limit.user),
                             limit.unit,
                             exact_cell(limit.amount),
                             limit.validity.from,
                             text_cell(limit.validity.until)};
    for (const RecurrenceName& name : kRecurrences)
      row.push_back(yes_no_cell(limit.recurrence == name.recurrence));
    add_signature_cells(row, set, calendar);
    add_signature_cells(row, removed, calendar);
    listing.add(row);
  }
  listing.finish();
}

}  // namespace jobmeter
