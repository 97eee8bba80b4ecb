"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function findingRow(finding) {
  const status = element("td", "");
  status.append(element("span", finding.status.toUpperCase(), "badge " + finding.tone));
  const details = element("details", "");
  details.append(element("summary", finding.found || finding.message), element("p", finding.message));
  for (const text of [finding.evidence, finding.fix]) {
    if (text) details.append(element("pre", text));
  }
  const found = element("td", "");
  found.append(details);
  const row = element("tr", "");
  row.append(status, element("td", finding.rule), element("td", finding.subject), found);
  return row;
}

function startFilters({ texts, rows }) {
  const fields = ["card", "status", "tone", "rule", "device", "peer", "subject", "message", "found", "evidence", "fix"];
  const findings = rows.map((row) => Object.fromEntries(fields.map((field, i) => [field, texts[row[i]]])));
  const devices = new Set(findings.flatMap((f) => [f.device.toLowerCase(), f.peer.toLowerCase()]));
  const cards = new Set(findings.map((f) => byId(f.card)).filter(Boolean));
  const pageSize = 200;
  let matching = [];

  function showMore() {
    const shown = byId("rows").childElementCount;
    byId("rows").append(...matching.slice(shown, shown + pageSize).map(findingRow));
    byId("more").hidden = shown + pageSize >= matching.length;
  }

  function applyFilters() {
    const [device, rule, status] = ["device", "rule", "status"].map((id) => byId(id).value.trim());
    const typed = device.toLowerCase();
    // A whole name matches only itself, so that node1 does not bring node10.
    const named = (name) => (devices.has(typed) ? name.toLowerCase() === typed : name.toLowerCase().includes(typed));
    matching = findings.filter((f) =>
      (!rule || f.rule === rule) && (!status || f.status === status) && (!typed || named(f.device) || named(f.peer)));
    const wanted = new Set(matching.map((f) => f.card));
    for (const card of cards) card.hidden = !wanted.has(card.id);
    byId("matches").value = matching.length + " of " + findings.length + " findings";
    byId("every").open ||= Boolean(device || rule || status);
    byId("rows").replaceChildren();
    showMore();
  }

  for (const field of ["rule", "status"]) {
    byId(field).append(...[...new Set(findings.map((f) => f[field]))].sort().map((value) => element("option", value)));
  }
  byId("filters").hidden = byId("every").hidden = false;
  byId("filters").addEventListener("input", applyFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", showMore);
  applyFilters();
}

if (byId("findings")) startFilters(JSON.parse(byId("findings").textContent));

document.addEventListener("click", (event) => {
  const card = event.target.hash && byId(event.target.hash.slice(1));
  if (card) [card.hidden, card.open] = [false, true];
});

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll(".card:not([open])");
  for (const card of folded) card.open = true;
  addEventListener("afterprint", () => folded.forEach((card) => (card.open = false)), { once: true });
});
