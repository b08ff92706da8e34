#pragma once

namespace jobmeter {

// What the service's pages need beyond page_style(): the menu, forms, balances and lists of jobs.
inline constexpr const char* kSiteStyle = R"css(
body { padding-top: 0; }
.skip:not(:focus) { position: absolute; left: -999rem; }
.top { display: flex; flex-wrap: wrap; align-items: center; gap: 0 1.5rem; margin-bottom: 1.5rem;
  border-bottom: 1px solid var(--rule); }
.top a { padding: .9rem 0; color: var(--faint); text-decoration: none; }
.top a:hover { color: var(--ink); }
.top .brand { color: var(--ink); font-size: 1.1rem; font-weight: 700; }
.menu { display: flex; flex-wrap: wrap; gap: 0 1.2rem; }
.menu [aria-current=page] { color: var(--ink); box-shadow: 0 -3px var(--link) inset; }
.top form { margin: .4rem 0 .4rem auto; }
.top input { width: 8rem; }
header { align-items: end; }
footer { margin-top: 2.5rem; color: var(--faint); font-size: .85rem; overflow-wrap: anywhere; }

input, select, button { height: 2.2rem; padding: 0 .55rem; border: 1px solid var(--edge);
  border-radius: .3rem; color: var(--ink); background: var(--paper); font: inherit; }
button { padding: 0 .9rem; background: var(--panel); cursor: pointer; }
.filters { display: flex; flex-wrap: wrap; gap: .5rem .7rem; align-items: end; margin: 1rem 0; }
.filters label { flex: 1 1 6rem; max-width: 12rem; color: var(--faint); font-size: .8rem; }
.filters [type=date], .filters select { min-width: 8.8rem; }
.filters input, .filters select { display: block; width: 100%; font-size: .9rem; }
.filters a { margin-left: .8rem; }
.filters button { border-color: var(--link); color: var(--paper);
  background: var(--link); }
.pager { display: flex; flex-wrap: wrap; gap: 0 1.3rem; margin: .4rem 0; overflow-wrap: anywhere; }
.pager > *, .more a { display: inline-block; padding: .4rem 0; }
.pager [href*="format=csv"] { margin-left: auto; }
ul { columns: 14rem; margin: .4rem 0; padding: 0; list-style: none; overflow-wrap: anywhere; }
li { padding: .25rem 0; }
.empty { margin: .8rem 0; padding: 1rem; border-radius: .4rem; background: var(--panel); }
time { white-space: nowrap; }
.good { color: var(--good); }
.bad { color: var(--alarm); }

.balances { display: grid; grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr)); gap: .8rem;
  margin: .6rem 0; }
header + .balances { margin-top: 1.2rem; }
.balances > div { align-self: start; padding: .8rem 1rem; border-radius: .4rem; background: var(--panel); }
.balances h3 { margin: 0; overflow-wrap: anywhere; }
.balances ul { margin: .4rem 0; padding: 0; font-size: .85rem; }
.balances .bad { font-size: .85rem; }
.sum { font-size: 1.5rem; font-weight: 700; }
.sum small { color: var(--faint); font-size: .9rem; font-weight: 400; }

.cards th, .cards td { white-space: normal; overflow-wrap: anywhere; }
.cards thead th { white-space: nowrap; }
.cards tbody th { width: 22%; border-color: var(--rule); vertical-align: top; }
.cards td { min-width: 5.5rem; font-variant-numeric: tabular-nums; }
.cards small { display: block; color: var(--faint); font-weight: 400; }
.cards .gauge { max-width: 7rem; margin: .35rem 0; }

@media screen and (max-width: 46rem) {
  .top { margin-bottom: 1rem; }
  .menu { order: 1; width: 100%; gap: 0 1rem; }
  .top input, .filters input, .filters select { font-size: 16px; }  /* Or else phones zoom in. */
  .filters label { flex-basis: 40%; min-width: 0; max-width: none; }
  .cards thead { display: none; }
  .cards tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: .3rem .6rem;
    padding: .6rem 0; border-bottom: 1px solid var(--rule); }
  .cards tbody th { grid-column: 1 / -1; width: auto; }
  .cards th small { display: inline; margin-left: .4rem; font-size: inherit; }
  .cards tbody th, .cards td { min-width: 0; padding: 0; border: 0; }
  .cards td::before { content: attr(data-label); display: block; color: var(--faint);
    font-size: .75rem; }
}
@media print { .top, .filters, .pager, footer { display: none; } }
)css";

}  // namespace jobmeter
