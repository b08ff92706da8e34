#include "reconciler/output/invoice_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <span>

#include "reconciler/billing/list_price.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

constexpr int kExactDecimals = 6;
constexpr int kShownDecimals = 3;

Cell quantity_cell(Measure measure, std::optional<std::int64_t> count) {
  if (!count) return {};
  return Cell::number(format_quantity(measure, *count, kExactDecimals))
      .shown_as(format_quantity(measure, *count, kShownDecimals));
}

Cell quantity_cell(const InvoiceLine& line) {
  return line.measure ? quantity_cell(*line.measure, line.count)
                      : amount_cell(line.quantity, kShownDecimals);
}

Cell price_cell(const InvoiceLine& line) {
  return line.price ? Cell::number(format_price(*line.price)) : Cell();
}

Cell unit_cell(const InvoiceLine& line) {
  return line.measure ? Cell(kMeasureUnits[*line.measure]) : Cell(line.unit);
}

Cell blank_if_unknown(const Cell& cell) {
  return cell.kind == Cell::Kind::kUnknown ? Cell("") : cell;
}

std::int64_t runs_not_billed(const Invoice& invoice) {
  std::int64_t runs = 0;
  for (const InvoiceLine& line : invoice.lines) {
    const bool is_status = std::ranges::count(kChargeStatusNames, line.topic) > 0;
    if (line.kind == LineKind::kLeftOut && is_status) runs += line.runs.value_or(0);
  }
  return runs;
}

std::string flags_in_words(const Terms& terms) {
  std::vector<const char*> words;
  if (terms.has(kNotMember)) words.push_back("named another payer");
  if (terms.has(kNodeSizeUnknown)) {
    words.push_back("node size unknown");
  } else if (terms.has(kWholeNode)) {
    words.push_back("whole nodes");
  }
  if (terms.has(kEstimateNotBilled)) words.push_back("estimate not billed");
  if (terms.awaits_acceptance()) words.push_back("doubtful work not billed");
  return fmt::to_string(fmt::join(words, ", "));
}

// The numbers of the lines whose amounts the run is part of.
std::string lines_of(const InvoicedRun& run, const Invoice& invoice, const Policy& policy) {
  const Terms& terms = run.charge.terms;
  const Rate* rate = billed_rate(terms, policy);
  const auto parts = rate != nullptr ? std::span(rate->charges) : std::span<const RateCharge>();
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i < invoice.lines.size(); ++i) {
    const InvoiceLine& line = invoice.lines[i];
    if (line.for_month != run.month) continue;
    const bool used = line.rate_id == terms.rate_id &&
                      line.waiver_id.value_or(0) == terms.waiver_id &&
                      std::ranges::any_of(parts, [&](const RateCharge& part) {
                        return terms.knows(part) && part.measure == line.measure &&
                               (part.measure || part.formula.unit() == line.unit);
                      });
    if (used || line.kind == LineKind::kAdjustment) numbers.push_back(i + 1);
  }
  return fmt::format("{}", fmt::join(numbers, " "));
}

// "Adjustment for 2026-01: 12.oak (cause: late record)"
std::string description_of(const InvoiceLine& line) {
  if (line.cause.empty()) return line.description;
  const std::string causes =
      boost::replace_all_copy(boost::replace_all_copy(line.cause, "_", " "), ",", ", ");
  return fmt::format("{} (cause: {})", line.description, causes);
}

std::vector<Cell> numbered_row(const Invoice& invoice, const InvoiceLine& line) {
  return {std::int64_t{&line - invoice.lines.data() + 1}, description_of(line),
          blank_if_unknown(line.runs), blank_if_unknown(quantity_cell(line)), unit_cell(line)};
}

InvoiceSection charges_section(const Invoice& invoice, const Currency& currency) {
  InvoiceSection section{"Charges",
                         {"Line", "Description", "Runs", "Quantity", "Unit", "Price",
                          fmt::format("Amount ({})", currency.code)},
                         {},
                         "totalled"};
  for (const InvoiceLine& line : invoice.lines) {
    if (line.kind > LineKind::kCredit) continue;
    std::vector<Cell>& row = section.rows.emplace_back(numbered_row(invoice, line));
    row.insert(row.end(),
               {blank_if_unknown(price_cell(line)), money_cell(line.amount_minor, currency)});
  }
  const auto add_sum = [&](const std::string& label, std::int64_t minor) {
    section.rows.push_back({"", label, "", "", "", "", money_cell(minor, currency)});
  };
  const bool whole = std::ranges::count(invoice.lines, LineKind::kLeftOut, &InvoiceLine::kind) == 0;
  add_sum(fmt::format("Total{}{}", invoice.tax ? " before tax" : "",
                      whole ? "" : ", without what is left out below"),
          invoice.total_minor);
  if (invoice.tax) {
    add_sum(fmt::format("{} at {}%", invoice.tax_name, format_percent(*invoice.tax)),
            invoice.tax_minor);
    add_sum("Amount due", invoice.due_minor());
    section.style = "totalled taxed";
  }
  return section;
}

InvoiceSection items_section(const Invoice& invoice) {
  InvoiceSection section{"Storage and other items", {"Item", "Quantity", "Unit"}};
  for (const InvoiceLine& line : invoice.lines) {
    if (line.kind == LineKind::kItem)
      section.rows.push_back({line.description, quantity_cell(line), line.unit});
  }
  return section;
}

InvoiceSection units_section(const Invoice& invoice) {
  InvoiceSection section{"Units used, and what grants cover",
                         {"Line", "Description", "Runs", "Quantity", "Unit"},
                         {},
                         ""};
  for (const InvoiceLine& line : invoice.lines) {
    if (line.kind == LineKind::kUsed || line.kind == LineKind::kCovered)
      section.rows.push_back(numbered_row(invoice, line));
  }
  return section;
}

InvoiceSection members_section(const InvoiceAnnex& annex, const Currency& currency) {
  std::set<std::string> units;
  bool has_gpus = false;
  std::vector<const std::pair<const std::string, MemberUse>*> largest_first;
  for (const auto& member : annex.members) {
    for (const auto& [unit, amount] : member.second.amounts) {
      if (amount != Cost()) units.insert(unit);
    }
    has_gpus = has_gpus || member.second.gpu_s > 0;
    largest_first.push_back(&member);
  }
  std::ranges::stable_sort(largest_first, std::greater(),
                           [](const auto* one) { return one->second.core_s; });
  InvoiceSection section{
      "This month's runs by member, before grants", {"Member", "Runs", "Core hours"}, {}, ""};
  if (has_gpus) section.columns.emplace_back("GPU hours");
  section.columns.insert(section.columns.end(), units.begin(), units.end());
  for (const auto* member : largest_first) {
    const MemberUse& use = member->second;
    std::vector<Cell> row = {member->first, use.runs, quantity_cell(kCoreHour, use.core_s)};
    if (has_gpus) row.push_back(quantity_cell(kGpuHour, use.gpu_s));
    for (const std::string& unit : units) {
      const auto found = use.amounts.find(unit);
      row.push_back(found == use.amounts.end()
                        ? Cell("")
                        : amount_cell(found->second, decimals_shown(unit, currency)));
    }
    section.rows.push_back(std::move(row));
  }
  return section;
}

InvoiceSection grants_section(const InvoiceAnnex& annex, const InvoiceSetting& setting) {
  const Currency& currency = setting.policy.currency;
  InvoiceSection section{setting.closed
                             ? "What was left of each grant at the month's end"
                             : "What is left of each grant after this month's use so far",
                         {"Grant", "From", "Expires after", "Left", "Unit"},
                         {},
                         ""};
  for (const GrantRest& rest : annex.grants) {
    section.rows.push_back({fmt::format("Grant {}", rest.grant_id), rest.from,
                            rest.until.empty() ? "never" : rest.until,
                            amount_cell(rest.remaining, decimals_shown(rest.unit, currency)),
                            rest.unit});
  }
  return section;
}

// Of all the evidence for the same measure.
Cell share_cell(const Invoice& invoice, const InvoiceLine& line) {
  double all = 0;
  for (const InvoiceLine& other : invoice.lines) {
    if (other.kind == line.kind && other.measure == line.measure) {
      all += static_cast<double>(other.count.value_or(0));
    }
  }
  if (!line.count || all == 0) return {};
  const double percent = 100 * static_cast<double>(*line.count) / all;
  return Cell::decimal(percent, 1).shown_as(format_share(percent / 100, 1));
}

InvoiceSection notes_section(const Invoice& invoice, LineKind kind, std::string title) {
  const bool evidence = kind == LineKind::kEvidence;
  InvoiceSection section{std::move(title),
                         {evidence ? "Source" : "Reason", "Runs", "Quantity", "Unit"}};
  if (evidence) section.columns.emplace_back("Share");
  for (const InvoiceLine& line : invoice.lines) {
    if (line.kind == kind && !line.item.empty())
      section.rows.push_back({line.description, "", "", ""});
    if (line.kind != kind || !line.measure) continue;
    section.rows.push_back(
        {line.description, line.runs, quantity_cell(line), kMeasureUnits[*line.measure]});
    if (evidence) section.rows.back().push_back(share_cell(invoice, line));
  }
  return section;
}

// A payer who is billed for cores held should not take the bill itself for an estimate.
const char* evidence_title(const Invoice& invoice, const Policy& policy) {
  const bool priced = std::ranges::any_of(invoice.lines, [&](const InvoiceLine& line) {
    const Rate* rate = policy.rate(line.rate_id.value_or(0));
    return rate != nullptr && (rate->uses(kCpuHour) || rate->uses(kKwh));
  });
  return priced ? "How the billed runs' usage is known" : "CPU time used, which is not charged for";
}

}  // namespace

std::string InvoiceSetting::state() const {
  if (!closed) return "Open: it may change until the month is closed";
  return "Issued on " + calendar.day(closed->time);
}

std::string InvoiceSetting::due_date(const Invoice& invoice) const {
  if (!closed || !invoice.due_days || invoice.due_minor() <= 0) return "";
  return date_of_day(day_number(calendar.day(closed->time)) + *invoice.due_days);
}

Cell number_cell(const Invoice& invoice) {
  return invoice.number ? Cell(*invoice.number).shown_as(invoice.reference) : Cell();
}

std::vector<Column> invoice_columns() {
  return {"month",
          "payer",
          "status",
          "total",
          {"total_minor", ""},
          "currency",
          "runs_left_out",
          {"closed_by", ""},
          {"closed_at", ""},
          "runs_partly_unpriced",
          "number",
          {"tax_percent", ""},
          "tax",
          {"tax_minor", ""},
          "due",
          {"issuer", ""},
          {"address", ""},
          {"reference", ""},
          {"due_date", ""},
          {"order_number", ""},
          {"billing_email", ""},
          {"terms", ""}};
}

std::vector<Column> cost_centre_columns() {
  return {{"cost_centre", "Cost centre"},
          {"percent", "Percent"},
          {"total", "Total"},
          {"tax", "Tax"},
          {"due", "Due"}};
}

std::vector<std::vector<Cell>> cost_centre_rows(const Invoice& invoice, const Currency& currency) {
  const std::vector<CostCentre> centres = parse_cost_centres(invoice.cost_centres);
  const std::vector<std::int64_t> totals = split_among(centres, invoice.total_minor);
  const std::vector<std::int64_t> taxes = split_among(centres, invoice.tax_minor);
  std::vector<std::vector<Cell>> rows;
  rows.reserve(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) {
    rows.push_back({centres[i].name, Cell::number(format_percent(centres[i].share)),
                    money_cell(totals[i], currency), money_cell(taxes[i], currency),
                    money_cell(totals[i] + taxes[i], currency)});
  }
  return rows;
}

std::vector<Cell> invoice_cells(const Invoice& invoice, const InvoiceSetting& setting) {
  std::vector<Cell> cells = {invoice.month,
                             invoice.payer,
                             setting.closed ? "closed" : "open",
                             money_cell(invoice.total_minor, setting.policy.currency),
                             invoice.total_minor,
                             setting.policy.currency.code,
                             runs_not_billed(invoice)};
  add_signature_cells(cells, setting.closed, setting.calendar);
  const Currency& currency = setting.policy.currency;
  cells.insert(cells.end(),
               {invoice.runs_partly_unpriced, number_cell(invoice), percent_cell(invoice.tax),
                money_cell(invoice.tax_minor, currency), invoice.tax_minor,
                money_cell(invoice.due_minor(), currency), text_cell(invoice.issuer),
                text_cell(invoice.address), text_cell(invoice.reference),
                text_cell(setting.due_date(invoice)), text_cell(invoice.order_number),
                text_cell(invoice.billing_email), text_cell(invoice.payment_terms)});
  return cells;
}

std::vector<Column> invoice_line_columns() {
  return {"line",    "kind", "for_month", "topic",    "description",
          "rate_id", "runs", "item",      "quantity", "price",
          "amount",  "unit", "price_id",  "cause",    "waived_percent"};
}

std::vector<Column> line_day_columns() { return {"read_days", "carried_days"}; }

std::vector<Cell> line_day_cells(const InvoiceLine& line) {
  return {line.read_days, line.carried_days};
}

std::vector<Cell> invoice_line_cells(const Invoice& invoice, std::size_t index,
                                     const InvoiceSetting& setting) {
  const InvoiceLine& line = invoice.lines[index];
  return {static_cast<std::int64_t>(index) + 1,
          name_of(line.kind),
          line.for_month,
          text_cell(line.topic),
          line.description,
          line.rate_id,
          line.runs,
          line.measure ? Cell(kMeasureNames[*line.measure]) : text_cell(line.item),
          quantity_cell(line),
          price_cell(line),
          money_cell(line.amount_minor, setting.policy.currency),
          text_cell(line.unit),
          line.price_id,
          text_cell(line.cause),
          percent_cell(waived_part({.waiver_id = line.waiver_id.value_or(0)}, setting.policy))};
}

std::vector<Column> invoiced_run_columns() {
  return {{"invoice_lines", "Line"},
          {"job_id", "Job"},
          {"run_key", ""},
          {"user", "User"},
          {"for_month", ""},
          {"end_time", "Ended"},
          {"status", "Status"},
          {"flags", "Notes"},
          {"rate_id", ""},
          {"core_hours", "Core hours"},
          {"cpu_hours", "CPU hours"},
          {"gpu_hours", "GPU hours"},
          {"kwh", "kWh"},
          {"cput_source", "CPU source"},
          {"cost", "Cost"},
          {"file", ""},
          {"line", ""},
          {"log_line", "Log line"},
          {"formula", "Worked out"},
          {"ended", ""},
          {"cost_before_grants", ""}};
}

std::optional<Cost> value_of(const InvoicedRun& run, const Policy& policy) {
  const auto value = value_in(policy.currency.code, run.charge, run.month, policy);
  return value && run.reversed ? -*value : value;
}

std::vector<Cell> invoiced_run_cells(const InvoicedRun& run, const Invoice& invoice,
                                     const InvoiceSetting& setting) {
  const Terms& terms = run.charge.terms;
  const int sign = run.reversed ? -1 : 1;
  std::vector<Cell> cells = {text_cell(lines_of(run, invoice, setting.policy)),
                             job_id_in(run.run_key),
                             run.run_key,
                             run.user,
                             run.month,
                             time_cell(run.end_time, setting.calendar),
                             run.reversed ? "reversed" : name_of(terms.status),
                             text_cell(flag_names(terms)).shown_as(flags_in_words(terms)),
                             terms.rate_id != 0 ? Cell(terms.rate_id) : Cell()};
  for (const Measure measure : kMeasures) {
    cells.push_back(terms.knows(measure)
                        ? quantity_cell(measure, sign * run.charge.quantities.counts[measure])
                        : Cell());
  }
  const Evidence source = terms.bills_logged_cpu_only() ? Evidence::kLogged : terms.cput_source;
  cells.push_back(terms.knows(kCpuHour) ? name_of(source) : Cell());
  const auto cost = amount_in(setting.policy.currency.code, run.charge, setting.policy);
  const auto digits = [&](int decimals) {
    return format_amount({sign * cost.value_or(Cost()).parts}, decimals);
  };
  cells.push_back(cost ? Cell::number(digits(kExactDecimals))
                             .shown_as(digits(setting.policy.currency.decimals + 2))
                       : Cell());
  cells.insert(cells.end(), {text_cell(run.file), run.line,
                             run.file.empty() ? Cell() : fmt::format("{}:{}", run.file, run.line),
                             text_cell(fmt::to_string(fmt::join(run.workings, "; "))),
                             setting.calendar.date_time(run.end_time),
                             amount_cell(value_of(run, setting.policy), 2)});
  return cells;
}

std::vector<InvoiceSection> invoice_sections(const Invoice& invoice,
                                             const InvoiceSetting& setting) {
  const Currency& currency = setting.policy.currency;
  const auto found = setting.annexes.find(invoice.payer);
  const InvoiceAnnex annex = found == setting.annexes.end() ? InvoiceAnnex() : found->second;
  std::vector<InvoiceSection> sections = {
      charges_section(invoice, currency),
      {"Shares of the cost centres", cost_centre_columns(), cost_centre_rows(invoice, currency)},
      units_section(invoice),
      grants_section(annex, setting),
      items_section(invoice),
      members_section(annex, currency),
      notes_section(invoice, LineKind::kEvidence, evidence_title(invoice, setting.policy)),
      notes_section(invoice, LineKind::kLeftOut, "Left out"),
      notes_section(invoice, LineKind::kRemark, "Remarks")};
  std::erase_if(sections, [](const InvoiceSection& section) { return section.rows.empty(); });
  return sections;
}

}  // namespace jobmeter
