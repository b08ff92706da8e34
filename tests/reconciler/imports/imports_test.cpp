#include <fmt/format.h>
#include <gtest/gtest.h>

#include "reconciler/imports/policy_sheets.h"

namespace jobmeter {
namespace {

// The rules, or the error.
std::string rules_from(std::string_view text, DateOrder order = DateOrder::kUnstated) {
  std::string rules;
  try {
    const Sheet sheet = read_sheet(text, payer_rule_columns(), {"payer"});
    for (const PayerRule& rule : payer_rules_in(sheet, Calendar("UTC"), {order})) {
      rules += fmt::format("{}: {}\n", rule.subject(), rule.payer);
    }
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return rules;
}

TEST(PayerImport, AnyWayOfSavingGivesTheSameRules) {
  for (const char* text : {
           "user,payer,from\nwren,\"Moon, Inc.\",2024-03-15\n",
           "\xEF\xBB\xBFUser Name;Payer;From\r\nwren;Moon, Inc.;15.03.2024\r\n;;\r\n",
           "user,member,payer,from,to\nwren,-,\"Moon, Inc.\",2024-03-15,n/a\n",
           "sep=;\nuser;payer;from\n wren ; \"Moon, Inc.\" ;3/15/2024",
           "Payers, 2024\r\rfrom\tpayer\tuser\tnote\r15-Mar-24\tMoon, Inc.\twren\u00A0\t\"a\nb\"\r",
           ",user,payer,from,\n,wren,\"Moon, Inc.\",\"March 15, 2024\",\n",
           "user,payer,from\nwren,\"Moon, Inc.\",2024/3/15 00:00:00\nuser,payer,from\n",
           "user,payer,from\nwren,\"Moon, Inc.\",2024-03-15T00:00:00\n",
           "user,payer,from\nwren,\"Moon,\u00A0Inc.\",45366\n",
       }) {
    EXPECT_EQ(rules_from(text), "user 'wren' from 2024-03-15: Moon, Inc.\n") << text;
  }
}

TEST(PayerImport, ACellMayListMembersButAnAccountIsOneName) {
  EXPECT_EQ(rules_from("payer,account,members\np,\"a, \"\"b\"\"\",\"wren, lark tit\"\n"),
            "account 'a, \"b\"': p\nmember 'wren' of 'p': p\nmember 'lark' of 'p': p\n"
            "member 'tit' of 'p': p\n");
}

TEST(PayerImport, AnAmbiguousDateIsNotGuessed) {
  const char* text = "user,payer,from\nwren,p,01/02/2024\n";
  EXPECT_EQ(rules_from(text),
            "line 2: '01/02/2024' could be two dates; give --date-order dmy or mdy");
  EXPECT_EQ(rules_from(text, DateOrder::kDayFirst), "user 'wren' from 2024-02-01: p\n");
  EXPECT_EQ(rules_from(text, DateOrder::kMonthFirst), "user 'wren' from 2024-01-02: p\n");
}

TEST(PayerImport, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(rules_from("user,payer\nwren,\n"), "line 2: the payer is missing");
  EXPECT_EQ(rules_from("user,payer\nwren,Moon, Inc.\n"),
            "line 2: there are more cells than headings");
  EXPECT_EQ(rules_from("user,payer\nwren,\"p\nlark,q\n"), "line 2: a quote is never closed");
  EXPECT_EQ(rules_from("user,payer\nwren,p\n\nwren,q\n"),
            "line 4: user 'wren' has another payer or end on line 2");
  EXPECT_EQ(rules_from("user,payer,from\nwren,p,soon\n"),
            "line 2: 'soon' is not a date; write YYYY-MM-DD, YYYY-MM or YYYY");
  EXPECT_EQ(rules_from("user,login,payer\n"), "line 1: two columns stand for 'user'");
  EXPECT_TRUE(rules_from("wren,p\n").starts_with("no row has the heading 'payer'"));
}

TEST(PayerImport, StrayQuotesSwallowNoRow) {
  for (const char* rows : {"a,p,\"\nb,q,\"\n", "a,p,\"\nb,\"\n", "a,p,\"old\nb,q,\"new\"\n",
                           "a,p,\"old\nb,q,5\"\n", "\"a,p,\nb\",q,\n", "a,\",\"\n"}) {
    EXPECT_TRUE(
        rules_from(std::string("user,payer,note\n") + rows).starts_with("line 2: a stray quote"))
        << rows;
  }
  EXPECT_EQ(rules_from("user,payer\n# \"old,\"\na,p\n"), "line 2: a quote is never closed");
}

TEST(PayerImport, ACellMayHaveSeveralLines) {
  EXPECT_EQ(rules_from("payer,members\np,\"a, b\nc, d\"\n"),
            rules_from("payer,members\np,a b c d\n"));
}

TEST(PayerImport, WhatStandsInForAValueIsNoName) {
  for (const char* row : {"#REF!,a,", "\"\"\"\",a,", "p,4.71E+11,", "p,a,0.19"}) {
    EXPECT_TRUE(rules_from(std::string("payer,account,tax\n") + row).starts_with("line 2: "))
        << row;
  }
}

TEST(PayerImport, ATotalIsNoPayerButAPayerMayBeCalledSo) {
  for (const char* total : {"Total,,26", "Sum:,2,26%", ",Total,26", "Grand total"}) {
    EXPECT_EQ(rules_from(std::string("payer,user,tax\np,a,\n") + total), "user 'a': p\n") << total;
  }
  EXPECT_EQ(rules_from("payer,user\nTotal,wren\n"), "user 'wren': Total\n");
  EXPECT_TRUE(
      rules_from("payer,account\nTotal,4711\n").starts_with("line 2: this could be a total"));
}

TEST(PayerImport, OtherEncodingsAreNamedAndNotGuessed) {
  EXPECT_EQ(to_utf8("G\xF6"
                    "del",
                    "windows-1252"),
            "Gödel");
  EXPECT_THROW(to_utf8("G\xF6"
                       "del",
                       "UTF-8"),
               std::runtime_error);
  EXPECT_THROW(to_utf8(std::string("a\0b\0", 4), "UTF-8"), std::runtime_error);
}

}  // namespace
}  // namespace jobmeter
