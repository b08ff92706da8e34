#pragma once

namespace jobmeter {

// WeasyPrint 57 knows no grid, and no var() in a shorthand, so invoices have neither.
// The colours stay apart for colour-blind readers and in grey; estimates are hatched as well.
inline constexpr const char* kPageStyle = R"css(
:root { color-scheme: light dark; --paper: #fff; --panel: #f4f6f8; --ink: #1c2530; --faint: #55616e;
  --rule: #dde2e7; --edge: #87929d; --link: #0b5394; --measured: #0b5394; --logged: #6fb1dc;
  --rest: #d5dbe1; --alarm: #b53a0a; --good: #1a7040; --tint: #fdf6e5; }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #14191f; --panel: #1d242c; --ink: #e3e8ed; --faint: #a0acb8; --rule: #2e3843;
    --edge: #687582; --link: #85bff5; --measured: #6cb4f5; --logged: #3c7aab; --rest: #3a4551;
    --alarm: #ff9466; --good: #72cf98; --tint: #322a16; }
}
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { margin: 0 auto; padding: 2rem 1.25rem; max-width: 68rem; color: var(--ink); background: var(--paper);
  font: 15px/1.45 system-ui, "Segoe UI", "Liberation Sans", Arial, sans-serif; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.2; overflow-wrap: anywhere; }
h2 { margin: 1.7rem 0 .3rem; font-size: 1.05rem; break-after: avoid; }
p { margin: .3rem 0; overflow-wrap: anywhere; }
a { color: var(--link); text-underline-offset: .15em; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
code { font-size: .9em; }
section { display: flow-root; }
header { display: flex; flex-wrap: wrap; justify-content: space-between; gap: .5rem 2rem; padding-bottom: .7rem;
  border-bottom: 2px solid; }
dl ~ header { margin-top: 3rem; }
.kicker { margin: 0; color: var(--faint); font-size: .85rem; }
.note { color: var(--faint); font-size: .85rem; }
.due { flex: none; text-align: right; }
.due p + p { margin: 0; font-size: 1.7rem; font-weight: 700; line-height: 1.2; }
.parties { display: table; table-layout: fixed; width: 100%; margin-top: 1rem; }
.parties > div { display: table-cell; padding-right: 1rem; }
.parties p { margin: 0; }
.invoice > header .note { color: inherit; font-size: 1em; }
.terms { break-inside: avoid; }
.invoice > .note { margin-top: 1.5rem; }
.invoice + .invoice { margin-top: 4rem; break-before: page; }

/* A shadow shows on each side that has more. Paper that scrolls along covers it at the ends. */
.scroll { overflow-x: auto; background:
  linear-gradient(var(--paper) 0 0) left / 1rem 100% no-repeat local,
  linear-gradient(var(--paper) 0 0) right / 1rem 100% no-repeat local,
  linear-gradient(to right, var(--edge), transparent) left / .6rem 100% no-repeat,
  linear-gradient(to left, var(--edge), transparent) right / .6rem 100% no-repeat; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid; border-bottom-color: var(--rule); text-align: left;
  vertical-align: top; }
th { color: var(--faint); font-weight: 600; vertical-align: bottom; border-bottom-color: var(--edge); }
td { white-space: nowrap; }
td.long { min-width: 9rem; white-space: normal; overflow-wrap: anywhere; }
tr { break-inside: avoid; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
table:not(.dense) .number + :not(.number) { padding-left: 1.2rem; }
.totalled tbody tr:last-child td { border-top: 2px solid; border-bottom: 0;
  font-weight: 700; }
.taxed tbody tr:nth-last-child(3) td { border-top: 2px solid; border-top-color: var(--edge); }
.notes td:first-child { width: 55%; }
.dense { font-size: .78rem; }
.runs td + td, .paired td + td { white-space: normal; }
.runs td.long { min-width: 6rem; }
.dense th, .dense td { padding: .2rem .35rem; }
.runs th, .runs td { padding: .2rem; }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(6.2rem, 1fr)); gap: 1rem;
  margin: 1rem 0 0; }
.figures dt, .figures small { color: var(--faint); font-size: .8rem; }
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
  color: var(--faint); font-size: .75rem; }
.bars i, .gauge i { width: calc(var(--percent) + var(--tenths)); }
.gauge { display: flex; height: .6rem; overflow: hidden; border-radius: .2rem; background: var(--rest); }
.gauge i { flex: none; }
.plot > p { position: absolute; left: 0; right: 0; bottom: calc(var(--percent) + var(--tenths));
  margin: 0; border-top: 1px solid var(--rule); }
.plot > p span { position: absolute; right: 100%; top: -.55rem; padding-right: .4rem; }
.plot span { white-space: nowrap; }
.plot > div { position: relative; flex: 1; display: flex; flex-direction: column-reverse;
  align-items: center; min-width: 0; }
.plot i { flex: none; width: 80%; max-width: 4rem; height: calc(var(--percent) + var(--tenths)); }
.plot > div span { position: absolute; top: 100%; padding-top: .2rem; }
.timeline .plot { height: 7rem; }
.timeline .plot i { width: 100%; max-width: none; }
.measured { background: var(--measured); }
.logged { background: var(--logged); }
.estimated { background: repeating-linear-gradient(135deg, #e69f00 0 4px, #f4cd78 4px 6px); }
.rest { background: var(--rest); }
.slow { background: var(--alarm); }
.unknown { background: repeating-linear-gradient(135deg, var(--paper) 0 3px, var(--rest) 3px 4px); }

h3 { margin: 1.2rem 0 0; font-size: .95rem; }
.facts { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); gap: .15rem 1rem; }
.facts dt { color: var(--faint); }
.facts dd { margin: 0; overflow-wrap: anywhere; }
.advice { padding: .4rem .8rem; border-left: 4px solid #e69f00; background: var(--tint); }
.advice code { display: inline-block; max-width: 100%; overflow-x: auto; vertical-align: bottom;
  white-space: nowrap; user-select: all; }
.caveat { margin: .8rem 0; padding: .4rem .8rem; border-left: 4px solid var(--alarm); background: var(--panel); }
.advice + .advice { margin-top: .5rem; }
.spaced { margin-top: 1rem; }

@media screen and (min-width: 46rem) { .figures { grid-template-columns: repeat(5, 1fr); } }
@media screen and (max-width: 46rem) {
  body { padding: 1rem; }
  h1, .due p + p { font-size: 1.35rem; }
  .due { text-align: left; }
  .figures { grid-template-columns: repeat(3, 1fr); }
  .scroll table { font-size: .8rem; }
  .stacked thead, .stacked td:empty { display: none; }
  .stacked tr { display: flex; flex-wrap: wrap; gap: 0 .9rem; padding: .35rem 0; border-bottom: 1px solid var(--rule); }
  table.stacked tbody tr td { width: auto; padding: 0 !important; border: 0 !important; text-align: left; }
  .stacked td.long { flex: 1 0 80%; }
  .stacked .number::before { content: attr(data-label) " "; color: var(--faint); font-weight: 400; }
  .stacked.totalled td:last-child { margin-left: auto; }
  .charts { display: block; }
  .plot { height: 8rem; margin-right: .8rem; }
  .plot .spare { display: none; }
  .facts { grid-template-columns: 5.2rem minmax(0, 1fr); }
}
@page { margin: 16mm 14mm; @bottom-right { content: counter(page); font: 10px sans-serif; } }
@page runs { size: landscape; }
@media print {
  html { font-size: 13px; }
  body { padding: 0; max-width: none; font-size: 1rem; }
  .scroll { overflow: visible; background: none; }
  .invoice + .invoice { margin-top: 0; }
  .invoice > header { display: table; width: 100%; }
  .invoice > header > div { display: table-cell; }
  .due { padding-left: 2rem; white-space: nowrap; }
  .runs { page: runs; }
  .download { display: none; }
  .dense { font-size: .7rem; }
  .dense td { white-space: normal; }
}
)css";

}  // namespace jobmeter
