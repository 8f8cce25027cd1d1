// Draws the list of hosts and the view of one. What is shown follows from the address's fragment,
// so links and the Back button work. Text only ever enters the page as text nodes.
"use strict";

const ROWS_AT_ONCE = 100;
const FILTERS = ["status", "resource", "os", "agent"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const shared = (position) => data.shared[position];
const differences = data.differences.map(([resource, status, attributes, place, count, isRare, isOdd]) =>
  ({ resource, status, attributes, place, count, isRare, isOdd, text: resource.toLowerCase() }));
const hosts = data.hosts.map(([name, seen, ...rest], rank) => {
  const [status, cause, os, agents, groups, found] = rest.slice(0, 6).map(shared);
  const [facts, visits] = rest.slice(6).map((positions) => positions.map(shared));
  const text = [name, status.replace("-", " "), cause, os, ...agents, ...groups, ...facts].join("\n").toLowerCase();
  const agent = agents.join(", ");
  return { name, rank, seen, status, cause, os, agents, agent, groups, found, count: found.length, facts, visits, text };
});

let state = new URLSearchParams();
let listed = [];
let listedFor = null;
let order = { key: "rank", sign: 1 };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const badge = (status) => element("span", `badge ${status}`, status.replace("-", " "));
const quiet = (text) => element("span", "quiet", text);
const row = (className, ...cells) => element("tr", className, ...cells.map((cell) => element("td", "", ...[cell].flat())));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const date = (seconds) => dates.format(seconds * 1000);

function ago(seconds) {
  const passed = Date.now() / 1000 - seconds;
  const unit = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, length]) => passed >= length);
  return unit ? `${counted(Math.floor(passed / unit[1]), unit[0])} ago` : "just now";
}

function address(changes) {
  const next = new URLSearchParams(state);
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return `#${next}`;
}

function change(changes) {
  history.replaceState(null, "", address(changes));
  show();
}

function matching() {
  const [status, resource, os, agent] = FILTERS.map((key) => state.get(key));
  const words = (state.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const tests = words.map((word) => {
    const fits = differences.map((each) => each.text.includes(word));
    return (host) => host.text.includes(word) || host.found.some((number) => fits[number]);
  });
  if (status) tests.push((host) => host.status === status);
  if (resource) tests.push((host) => host.found.includes(Number(resource)));
  if (os) tests.push((host) => host.os === os);
  if (agent) tests.push((host) => host.agents.includes(agent));
  const { key, sign } = order;
  const compare = typeof hosts[0]?.[key] === "string" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  return hosts.filter((host) => tests.every((test) => test(host))).sort((a, b) => sign * compare(a[key], b[key]));
}

function hostRow(host) {
  const link = element("a", "", host.name);
  link.href = address({ host: host.name });
  const first = differences[host.found[0]];
  const found = host.cause || !first ? quiet(host.cause)
    : [element("code", "", first.resource), quiet(host.count > 1 ? ` and ${host.count - 1} more` : "")];
  const seen = element("span", host.seen ? "" : "quiet", host.seen ? ago(host.seen) : "never");
  if (host.seen) seen.title = date(host.seen);
  const statuses = host.visits.slice(0, 10).map(([, status]) => status).reverse();
  const strip = element("span", "strip", ...statuses.map((status) => element("i", status)));
  strip.title = statuses.join(", ");
  return row(first?.isRare ? "rare" : "", link, badge(host.status), found, seen, host.os, host.agent, strip);
}

function showMore() {
  const rows = byId("rows"), from = rows.children.length;
  rows.append(...listed.slice(from, from + ROWS_AT_ONCE).map(hostRow));
  byId("more").hidden = rows.children.length >= listed.length;
  return rows.children[from];
}

function showList() {
  listed = matching();
  byId("rows").replaceChildren();
  showMore();
  byId("shown").value = `${listed.length.toLocaleString("en")} of ${hosts.length.toLocaleString("en")}`;
  const chosen = FILTERS.filter((key) => state.has(key))
    .map((key) => (key === "resource" ? differences[Number(state.get(key))]?.resource : state.get(key)));
  byId("filter").hidden = !chosen.length;
  byId("filter").textContent = `${chosen.join(", ")} ×`;
  byId("filter").setAttribute("aria-label", `Remove the filter ${chosen.join(", ")}`);
  byId("search").value = state.get("q") ?? "";
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.classList.contains(state.get("status")) ? "true" : null;
  for (const button of document.querySelectorAll("th button")) {
    button.parentNode.ariaSort = button.dataset.key !== order.key ? null : order.sign > 0 ? "ascending" : "descending";
  }
}

function showHost(host) {
  const facts = [
    ["Last seen", host.seen ? date(host.seen) : "never"], ["Last trouble", host.cause], ["Groups", host.groups.join(", ")],
    ["System", host.os], ["Agent", host.agent], ...host.facts.map((value, at) => [data.factLabels[at], value]),
  ].filter(([, value]) => value).map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));
  const found = host.found.map((number) => differences[number]).map((each) => row(
    each.isRare ? "rare" : "", badge(each.status),
    [element("code", "", each.resource), element("br"), quiet(each.place)],
    each.attributes + (each.isOdd ? ", unlike on the other hosts" : ""),
    each.count === 1 ? "only here" : counted(each.count, "host"),
  ));
  const visits = host.visits.map(([run, status, code, figures]) => row("", badge(status), date(data.runTimes[run]), code, figures, quiet(`run ${run}`)));
  const table = (title, rows) => (rows.length ? [element("h3", "", title), element("table", "", element("tbody", "", ...rows))] : []);
  byId("host-name").replaceChildren(host.name, badge(host.status));
  byId("host-body").replaceChildren(element("dl", "", ...facts), ...table("Resources", found), ...table("Last runs", visits));
  if (!byId("host").open) byId("host").showModal();
}

// Whether the list has changed. Opening a host leaves it, and the place in it, as it was.
function show() {
  state = new URLSearchParams(location.hash.slice(1));
  const wanted = address({ host: null }), isNew = wanted !== listedFor;
  listedFor = wanted;
  if (isNew) showList();
  const host = hosts.find((each) => each.name === state.get("host"));
  host ? showHost(host) : byId("host").close();
  return isNew;
}

addEventListener("hashchange", () => {
  if (show() && !byId("filter").hidden && !byId("host").open) {
    byId("filter").focus({ preventScroll: true });
    byId("hosts").scrollIntoView();
  }
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search") || byId("host").open) return;
  event.preventDefault();
  byId("search").focus();
});
byId("search").addEventListener("input", (event) => change({ q: event.target.value }));
byId("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("rows").querySelector("a")?.click();
});
byId("filter").addEventListener("click", () => {
  change(Object.fromEntries(FILTERS.map((key) => [key, null])));
  byId("search").focus();
});
byId("more").addEventListener("click", () => showMore().querySelector("a").focus());
byId("close").addEventListener("click", () => byId("host").close());
byId("host").addEventListener("close", () => byId("host").open || change({ host: null }));
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    order = { key: button.dataset.key, sign: order.key === button.dataset.key ? -order.sign : 1 };
    showList();
  });
}

// The chart is one stop for the Tab key, and the arrow keys walk its runs.
const bars = [...document.querySelectorAll(".chart li")];
function chooseRun(bar) {
  if (!bar) return;
  for (const each of bars) each.classList.toggle("chosen", each === bar);
  byId("run").value = bar.title;
}
if (bars.length) {
  const chart = bars[0].parentNode;
  chart.tabIndex = 0;
  chart.addEventListener("mouseover", (event) => chooseRun(event.target.closest("li")));
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    chooseRun(bars[bars.findIndex((bar) => bar.classList.contains("chosen")) + step]);
  });
  byId("run").value = bars.at(-1).title;
  bars.at(-1).classList.add("chosen");
}

if (Date.now() / 1000 - data.now > 2 * 86400) byId("age").textContent = `(${ago(data.now)})`;
show();
