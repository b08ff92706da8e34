#include "reconciler/output/invoice_writers.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ostream>
#include <utility>

#include "parsers/text.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/letterhead.h"

namespace jobmeter {
namespace {

template <typename T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <typename T>
std::vector<T> with_invoice_part(std::vector<T> line, const std::vector<T>& part,
                                 const std::vector<T>& last) {
  line.insert(line.begin() + kOlderLineColumns, part.begin(), part.end());
  return concatenated(std::move(line), last);
}

// Takes each invoice and then its runs, so that no month's runs need be held in memory.
class InvoiceWriter {
 public:
  virtual ~InvoiceWriter() = default;

  virtual void begin(const Invoice& invoice) = 0;
  virtual void add_invoiced_run(const InvoicedRun& run, const Invoice& invoice,
                                const InvoiceSetting& setting) {
    add_run(invoiced_run_cells(run, invoice, setting));
  }
  virtual void add_run(const std::vector<Cell>& /*run*/) {}
  virtual void end() {}
  virtual void finish() {}
};

// "Issued on 2026-02-03. Due on 2026-03-05. Your order: 4711"
std::string invoice_note(const Invoice& invoice, const InvoiceSetting& setting) {
  std::string note = setting.state();
  if (const std::string due = setting.due_date(invoice); !due.empty()) note += ". Due on " + due;
  if (!invoice.order_number.empty()) note += ". Your order: " + invoice.order_number;
  return note;
}

std::string addressee_of(const Invoice& invoice) {
  return invoice.billing_email.empty()
             ? invoice.address
             : fmt::format("{}|{}", invoice.address, invoice.billing_email);
}

class TextInvoices : public InvoiceWriter {
 public:
  TextInvoices(std::ostream& out, const InvoiceSetting& setting) : out_(out), setting_(setting) {}

  void begin(const Invoice& invoice) override {
    if (!std::exchange(first_, false)) out_ << "\n\n";
    out_ << printable(fmt::format("== {} for {}, {} ==", invoice_title(invoice), invoice.payer,
                                  invoice.month))
         << '\n'
         << printable(invoice_note(invoice, setting_)) << '\n'
         << parties_text(invoice.issuer, addressee_of(invoice));
    for (const InvoiceSection& section : invoice_sections(invoice, setting_)) {
      out_ << '\n' << section.title << '\n';
      Listing listing(out_, Format::kTable, section.columns);
      for (const auto& row : section.rows) listing.add(row);
      listing.finish();
    }
    if (!invoice.payment_terms.empty()) out_ << "\nTerms\n";
    for (const std::string& line : address_lines(invoice.payment_terms))
      out_ << printable(line) << '\n';
  }

  void add_run(const std::vector<Cell>& run) override {
    if (!runs_) runs_.emplace(out_, Format::kTable, invoiced_run_columns());
    runs_->add(run);
  }

  void end() override {
    if (!runs_) return;
    out_ << "\nRuns\n";
    runs_->finish();
    runs_.reset();
  }

 private:
  std::ostream& out_;
  const InvoiceSetting& setting_;
  std::optional<Listing> runs_;
  bool first_ = true;
};

// One table: of lines, or else of runs.
class CsvInvoices : public InvoiceWriter {
 public:
  CsvInvoices(std::ostream& out, const InvoiceSetting& setting)
      : setting_(setting), listing_(out, Format::kCsv, columns(setting)) {}

  void begin(const Invoice& invoice) override {
    first_cells_ = {invoice.month, invoice.payer};
    if (setting_.with_runs) return;
    const Currency& currency = setting_.policy.currency;
    const std::vector<Cell> last_cells = {Cell::number(currency.format(invoice.total_minor)),
                                          currency.code, setting_.closed ? "closed" : "open"};
    for (std::size_t i = 0; i < invoice.lines.size(); ++i) {
      add_run(with_invoice_part(
          invoice_line_cells(invoice, i, setting_), last_cells,
          concatenated<Cell>({invoice.number, Cell::number(currency.format(invoice.tax_minor)),
                              text_cell(invoice.reference)},
                             line_day_cells(invoice.lines[i]))));
    }
  }

  void add_run(const std::vector<Cell>& run) override {
    listing_.add(concatenated(first_cells_, run));
  }

 private:
  static std::vector<Column> columns(const InvoiceSetting& setting) {
    return concatenated<Column>(
        {"month", "payer"},
        setting.with_runs ? invoiced_run_columns()
                          : with_invoice_part<Column>(
                                invoice_line_columns(), {"invoice_total", "currency", "status"},
                                concatenated<Column>({"number", "invoice_tax", "reference"},
                                                     line_day_columns())));
  }

  const InvoiceSetting& setting_;
  Listing listing_;
  std::vector<Cell> first_cells_;
};

// Its column `amount` adds up to each invoice's total.
class AddingInvoices : public InvoiceWriter {
 public:
  AddingInvoices(std::ostream& out, const InvoiceSetting& setting)
      : setting_(setting),
        listing_(out, Format::kCsv,
                 concatenated<Column>({"month", "payer", "description", "amount", "currency"},
                                      run_columns_)) {}

  void begin(const Invoice& invoice) override {
    invoice_ = &invoice;
    rest_minor_ = invoice.total_minor;
    runs_ = {};
  }

  // Each run is rounded so that the sum so far is, and the cents do not drift.
  void add_invoiced_run(const InvoicedRun& run, const Invoice& invoice,
                        const InvoiceSetting& setting) override {
    const auto value = value_of(run, setting.policy);
    const int decimals = setting.policy.currency.decimals;
    const std::int64_t before_minor = rounded(runs_, decimals);
    runs_ += value.value_or(Cost());
    add_row(run.reversed ? "Run, taken back" : "Run",
            value ? std::optional(rounded(runs_, decimals) - before_minor) : std::nullopt,
            invoiced_run_cells(run, invoice, setting));
  }

  void end() override {
    for (const InvoiceLine& line : invoice_->lines) {
      const bool is_of_runs = (line.kind == LineKind::kUsage && line.item.empty()) ||
                              line.kind == LineKind::kAdjustment;
      if (line.amount_minor && !is_of_runs) add_row(line.description, line.amount_minor);
    }
    if (rest_minor_ != 0)
      add_row("The rest: grants, volume tiers, rounding, and items' units and adjustments",
              rest_minor_);
  }

 private:
  void add_row(const std::string& description, std::optional<std::int64_t> minor,
               std::vector<Cell> run = {}) {
    const Currency& currency = setting_.policy.currency;
    rest_minor_ -= minor.value_or(0);
    run.resize(run_columns_.size());
    listing_.add(concatenated<Cell>(
        {invoice_->month, invoice_->payer, description, money_cell(minor, currency), currency.code},
        run));
  }

  const InvoiceSetting& setting_;
  const std::vector<Column> run_columns_ = invoiced_run_columns();
  Listing listing_;
  const Invoice* invoice_ = nullptr;
  std::int64_t rest_minor_ = 0;
  Cost runs_;
};

class JsonInvoices : public InvoiceWriter {
 public:
  JsonInvoices(std::ostream& out, const InvoiceSetting& setting) : out_(out), setting_(setting) {
    out_ << '[';
  }

  void begin(const Invoice& invoice) override {
    std::string object = to_json_object(invoice_columns(), invoice_cells(invoice, setting_));
    object.pop_back();  // Its closing brace, as more members follow.
    out_ << std::exchange(before_invoice_, ",\n") << object << ", \"cost_centres\": [";
    const char* comma = "";
    for (const auto& row : cost_centre_rows(invoice, setting_.policy.currency)) {
      out_ << std::exchange(comma, ", ") << to_json_object(cost_centre_columns(), row);
    }
    out_ << "],\n \"lines\": [";
    for (std::size_t i = 0; i < invoice.lines.size(); ++i) {
      out_ << (i == 0 ? "\n  " : ",\n  ")
           << to_json_object(concatenated(invoice_line_columns(), line_day_columns()),
                             concatenated(invoice_line_cells(invoice, i, setting_),
                                          line_day_cells(invoice.lines[i])));
    }
    if (setting_.with_runs) out_ << "],\n \"runs\": [";
    before_run_ = "\n  ";
  }

  void add_run(const std::vector<Cell>& run) override {
    out_ << std::exchange(before_run_, ",\n  ") << to_json_object(run_columns_, run);
  }

  void end() override { out_ << "]}"; }
  void finish() override { out_ << "\n]\n"; }

 private:
  std::ostream& out_;
  const InvoiceSetting& setting_;
  const std::vector<Column> run_columns_ = invoiced_run_columns();
  const char* before_invoice_ = "\n";
  const char* before_run_ = "";
};

// A payer has no use for paths on the server, nor for figures that no rate asks for.
std::vector<Column> columns_for_payers(const Policy& policy) {
  std::vector<Column> columns = invoiced_run_columns();
  const auto hide = [&](std::string_view name) {
    std::ranges::find(columns, name, &Column::name)->heading.clear();
  };
  hide("log_line");
  std::vector<Rate> rates = policy.rates;
  std::erase_if(rates, [](const Rate& rate) { return !rate.item.empty(); });
  if (std::ranges::none_of(rates, &Rate::has_formula)) {
    hide("formula");
    return columns;
  }
  const auto charges_money = [&](const Rate& rate) {
    return rate.charges_in(policy.currency.code, policy.currency);
  };
  if (std::ranges::none_of(rates, charges_money)) hide("cost");
  for (const Measure measure : kMeasures) {
    if (std::ranges::any_of(rates, [&](const Rate& rate) { return rate.uses(measure); })) continue;
    hide(kMeasureVariables[measure]);
    if (measure == kCpuHour) hide("cput_source");
  }
  return columns;
}

class HtmlInvoices : public InvoiceWriter {
 public:
  HtmlInvoices(std::ostream& out, const InvoiceSetting& setting) : out_(out), setting_(setting) {
    out_ << html_page_start("Invoices for " + setting.month);
  }

  void begin(const Invoice& invoice) override {
    payer_ = invoice.payer;
    out_ << html("<article class=\"invoice\">\n{}", html_invoice(invoice, setting_));
  }

  void add_run(const std::vector<Cell>& run) override {
    if (!std::exchange(in_runs_, true)) {
      std::vector<bool> numeric;
      numeric.reserve(run_columns_.size());
      for (const Column& column : run_columns_) {
        numeric.push_back(column.name.ends_with("hours") || column.name == "kwh" ||
                          column.name == "cost");
      }
      runs_ = HtmlTable{run_columns_, numeric};
      out_ << html("<section class=\"runs\"><h2>Runs of {}, {}</h2>\n{}", payer_, setting_.month,
                   runs_.start("dense"));
    }
    out_ << runs_.row(run);
  }

  void end() override {
    if (std::exchange(in_runs_, false)) out_ << html("{}</section>\n", HtmlTable::end());
    out_ << html("</article>\n");
  }

  void finish() override {
    if (payer_.empty()) out_ << html("<p>There is no invoice for {}.</p>\n", setting_.month);
    out_ << html_page_end();
  }

 private:
  std::ostream& out_;
  const InvoiceSetting& setting_;
  const std::vector<Column> run_columns_ = columns_for_payers(setting_.policy);
  HtmlTable runs_;
  bool in_runs_ = false;
  std::string payer_;
};

std::unique_ptr<InvoiceWriter> invoice_writer(std::string_view format, std::ostream& out,
                                              const InvoiceSetting& setting) {
  if (setting.adds_up) return std::make_unique<AddingInvoices>(out, setting);
  if (format == "csv") return std::make_unique<CsvInvoices>(out, setting);
  if (format == "json") return std::make_unique<JsonInvoices>(out, setting);
  if (format == "html") return std::make_unique<HtmlInvoices>(out, setting);
  return std::make_unique<TextInvoices>(out, setting);
}

}  // namespace

std::string invoice_title(const Invoice& invoice) {
  return invoice.number ? "Invoice " + invoice.reference : "Invoice";
}

Html html_invoice(const Invoice& invoice, const InvoiceSetting& setting) {
  Html all =
      html_letterhead({.kicker = fmt::format("{} for {}", invoice_title(invoice), invoice.month),
                       .name = invoice.payer,
                       .note = invoice_note(invoice, setting),
                       .sum_label = invoice.tax ? "Amount due" : "Total",
                       .sum_minor = invoice.due_minor(),
                       .issuer = invoice.issuer,
                       .address = addressee_of(invoice)},
                      setting.policy.currency);
  Html terms;
  for (const std::string& line : address_lines(invoice.payment_terms))
    terms += html("<p>{}</p>", line);
  if (!terms.empty())
    terms = html("<section class=\"terms\"><h2>Terms</h2>\n{}</section>\n", terms);
  for (const InvoiceSection& section : invoice_sections(invoice, setting)) {
    all += html("<h2>{}</h2>\n{}", section.title,
                html_table(section.columns, section.rows, section.style + " stacked"));
    all += std::exchange(terms, {});  // Below the amount due, on the first page.
  }
  return all + html_note(fmt::format("A run belongs to the month in which it ended ({}), and is "
                                     "priced by the rate in force at "
                                     "its start. Core hours are cores held, and CPU hours are "
                                     "processor time used. Each line is "
                                     "rounded once.",
                                     setting.calendar.zone_name()));
}

void write_invoices(std::ostream& out, std::string_view format, const InvoiceSetting& setting,
                    const std::vector<Invoice>& invoices, const InvoicedRuns& for_each_run) {
  const std::unique_ptr<InvoiceWriter> writer = invoice_writer(format, out, setting);
  std::size_t begun = 0;
  const auto begin_up_to = [&](const std::string& name) {
    while (begun < invoices.size() && invoices[begun].payer <= name) {
      if (begun > 0) writer->end();
      writer->begin(invoices[begun++]);
    }
  };
  if (setting.with_runs) {
    for_each_run([&](const InvoicedRun& run) {
      begin_up_to(run.charge.terms.payer);
      if (begun == 0 || invoices[begun - 1].payer != run.charge.terms.payer) return;
      writer->add_invoiced_run(run, invoices[begun - 1], setting);
    });
  }
  if (!invoices.empty()) {
    begin_up_to(invoices.back().payer);
    writer->end();
  }
  writer->finish();
}

void write_invoice_summary(std::ostream& out, Format format, const InvoiceSetting& setting,
                           const Invoices& for_each) {
  bool with_tax = false;
  Listing listing(out, format, invoice_columns());
  for_each([&](const Invoice& invoice) {
    with_tax = with_tax || invoice.tax;
    listing.add(invoice_cells(invoice, setting));
  });
  if (!with_tax) listing.leave_out_of_table({"tax", "due"});
  listing.finish();
}

void write_cost_centres(std::ostream& out, Format format, const InvoiceSetting& setting,
                        const Invoices& for_each) {
  const Currency& currency = setting.policy.currency;
  std::vector<Column> columns = {"month", "payer", "number"};
  for (const Column& column : cost_centre_columns()) columns.emplace_back(column.name);
  Listing listing(out, format, concatenated<Column>(columns, {"currency", {"reference", ""}}));
  for_each([&](const Invoice& invoice) {
    auto rows = cost_centre_rows(invoice, currency);
    if (rows.empty()) {
      rows.push_back({Cell(), 100, money_cell(invoice.total_minor, currency),
                      money_cell(invoice.tax_minor, currency),
                      money_cell(invoice.due_minor(), currency)});
    }
    for (const auto& row : rows) {
      listing.add(concatenated<Cell>(
          concatenated<Cell>({invoice.month, invoice.payer, number_cell(invoice)}, row),
          {currency.code, text_cell(invoice.reference)}));
    }
  });
  listing.finish();
}

}  // namespace jobmeter
