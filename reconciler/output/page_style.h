#pragma once

#include <string_view>

namespace jobmeter {

// The colours stay apart for colour-blind readers and in grey; estimates are hatched as well.
inline constexpr std::string_view kPageStyle = R"css(
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { margin: 0 auto; padding: 2rem 1.25rem; max-width: 68rem; color: #1c2530; background: #fff;
  font: 15px/1.45 system-ui, "Segoe UI", "Liberation Sans", Arial, sans-serif; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.2; overflow-wrap: anywhere; }
h2 { margin: 1.7rem 0 .3rem; font-size: 1.05rem; break-after: avoid; }
p { margin: .3rem 0; overflow-wrap: anywhere; }
header { display: flex; justify-content: space-between; gap: 2rem; padding-bottom: .7rem;
  border-bottom: 2px solid #1c2530; }
.kicker { margin: 0; color: #55616e; font-size: .85rem; }
.note { color: #55616e; font-size: .85rem; }
.due { flex: none; text-align: right; }
.due p + p { margin: 0; font-size: 1.7rem; font-weight: 700; line-height: 1.2; }
.parties { display: grid; grid-template-columns: 1fr 1fr; gap: 2rem; margin-top: 1rem; }
.parties p { margin: 0; }
.invoice > .note { margin-top: 1.5rem; }
.invoice + .invoice { margin-top: 4rem; break-before: page; }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid #dde2e7; text-align: left;
  vertical-align: top; }
th { color: #55616e; font-weight: 600; vertical-align: bottom; border-bottom-color: #98a3ae; }
td { white-space: nowrap; }
td.long { min-width: 9rem; white-space: normal; overflow-wrap: anywhere; }
tr { break-inside: avoid; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.totalled tbody tr:last-child td { border-top: 2px solid #1c2530; border-bottom: 0;
  font-weight: 700; }
.taxed tbody tr:nth-last-child(3) td { border-top: 2px solid #98a3ae; }
.notes td:first-child { width: 55%; }
.dense { font-size: .78rem; }
.runs td + td, .paired td + td { white-space: normal; }
.runs td.long { min-width: 6rem; }
.dense th, .dense td { padding: .2rem .35rem; }
.runs th, .runs td { padding: .2rem; }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(6.2rem, 1fr)); gap: 1rem;
  margin: 1rem 0 0; }
.figures dt, .figures small { color: #55616e; font-size: .8rem; }
.figures dd { margin: 0; font-size: 1.35rem; font-weight: 700; }
.figures small { display: block; font-weight: 400; }
.charts { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); column-gap: 2.5rem; }
.charts section { break-inside: avoid; }
.wide { grid-column: 1 / -1; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: .8rem; }
.legend i { display: inline-block; width: .75rem; height: .75rem; margin-right: .3rem; }
.bars { display: grid; grid-template-columns: fit-content(32%) minmax(0, 1fr) auto;
  gap: .25rem .6rem; align-items: center; margin-top: .5rem; font-size: .8rem; }
.bars > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.bars > div { display: flex; height: .95rem; }
.plot { position: relative; display: flex; height: 11rem; margin: 1.2rem 0 1.7rem 2.8rem;
  color: #55616e; font-size: .75rem; }
.plot > p { position: absolute; left: 0; right: 0; margin: 0; border-top: 1px solid #dde2e7; }
.plot > p span { position: absolute; right: 100%; top: -.55rem; padding-right: .4rem; }
.plot span { white-space: nowrap; }
.plot > div { position: relative; flex: 1; display: flex; flex-direction: column-reverse;
  align-items: center; min-width: 0; }
.plot i { flex: none; width: 80%; max-width: 4rem; }
.plot > div span { position: absolute; top: 100%; padding-top: .2rem; }
.measured { background: #0b5394; }
.logged { background: #6fb1dc; }
.estimated { background: repeating-linear-gradient(135deg, #e69f00 0 4px, #f4cd78 4px 6px); }
.rest { background: #d5dbe1; }
.slow { background: #c2410c; }
.unknown { background: repeating-linear-gradient(135deg, #fff 0 3px, #d5dbe1 3px 4px); }

h3 { margin: 1.2rem 0 0; font-size: .95rem; }
.facts { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); gap: .15rem 1rem; }
.facts dt { color: #55616e; }
.facts dd { margin: 0; overflow-wrap: anywhere; }
.advice { padding: .4rem .8rem; border-left: 4px solid #e69f00; background: #fdf6e5; }
.spaced { margin-top: 1rem; }

@media screen and (max-width: 46rem) { .charts { display: block; } }
@page { margin: 16mm 14mm; }
@page runs { size: landscape; }
@media print {
  html { font-size: 13px; }
  body { padding: 0; max-width: none; font-size: 1rem; }
  .scroll { overflow: visible; }
  .invoice + .invoice { margin-top: 0; }
  .runs { page: runs; }
  .dense { font-size: .7rem; }
  .dense td { white-space: normal; }
}
)css";

}  // namespace jobmeter
