-- Notices, and what an invoice needs to be sent.

-- Like the issuer and the address, these stay as they were when the month was closed.
ALTER TABLE invoice ADD COLUMN order_number TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN billing_email TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN terms TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN due_days INTEGER;

-- What was left of each grant at the end of a closed month, as its invoice says.
CREATE TABLE invoice_grant (
  month TEXT NOT NULL,
  payer TEXT NOT NULL,
  grant_id INTEGER NOT NULL,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  unit TEXT NOT NULL,
  remaining_parts NOT NULL,  -- Exact, like invoice_line.quantity_parts.
  PRIMARY KEY (month, payer, grant_id, from_date)
) WITHOUT ROWID;

-- A row for each kind of notice that is turned on. Each kind uses only some of the thresholds.
CREATE TABLE notice_rule (
  kind TEXT PRIMARY KEY,
  trial INTEGER NOT NULL,
  below_thousandths INTEGER NOT NULL,  -- Of a percent.
  days INTEGER NOT NULL,
  minutes INTEGER NOT NULL,
  above TEXT,  -- A decimal number, in the currency.
  core_hours INTEGER NOT NULL,
  from_month TEXT NOT NULL,
  most INTEGER NOT NULL,
  opening TEXT NOT NULL,
  closing TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE notice_exemption (
  kind TEXT NOT NULL,
  user TEXT NOT NULL,
  PRIMARY KEY (kind, user)
) WITHOUT ROWID;

CREATE TABLE contact (user TEXT PRIMARY KEY, address TEXT NOT NULL) WITHOUT ROWID;

-- A row for each time that sendmail or the hook took a notice.
CREATE TABLE sent_notice (
  id INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  kind TEXT NOT NULL,
  payer TEXT NOT NULL,  -- These two say whose notice it is. Either may be empty.
  user TEXT NOT NULL,
  trial INTEGER NOT NULL,
  via TEXT NOT NULL,
  is_last INTEGER NOT NULL,  -- With this, it had gone every way that the config had.
  readers TEXT NOT NULL,     -- Logins and addresses, with ", " between them.
  addresses TEXT NOT NULL,
  subject TEXT NOT NULL
);
CREATE INDEX sent_notice_by_time ON sent_notice (kind, time);

-- What a notice told of, such as "invoice 42". No topic is told twice. It has no person's name.
CREATE TABLE notice_topic (
  topic TEXT NOT NULL,
  payer TEXT NOT NULL,  -- These two as in its notice, for finding it among many on one topic.
  user TEXT NOT NULL,
  notice_id INTEGER NOT NULL,
  PRIMARY KEY (topic, payer, user, notice_id)
) WITHOUT ROWID;
