// The names, their passages and the text. Users' strings reach the page only as text nodes and attribute values.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const mentions = data.mentions.map(([doc, start, end, name, score, place], index) => (
  { index, doc, start, end, name: data.names[name], score, place: data.places[place] }
));
const BATCH = 100;

for (const name of data.names) name.mentions = [];
for (const mention of mentions) mention.name.mentions.push(mention);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const unique = (items) => [...new Set(items)];

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Fill `list` a batch at a time, as the reader scrolls or asks for more. */
function fill(list, items, render) {
  const box = list.closest(".scroll");
  const more = element("button", { className: "more" }, "Show more");
  box.querySelector(".more")?.remove();
  box.append(more);
  list.replaceChildren();
  more.onclick = () => {
    list.append(...items.slice(list.children.length, list.children.length + BATCH).map(render));
    more.hidden = list.children.length === items.length;
  };
  box.onscroll = () => box.scrollTop + 2 * box.clientHeight > box.scrollHeight && more.click();
  box.scrollTop = 0;
  more.click();
}

/** A stretch of text in bold between `before` and `after` characters of its surroundings, on one line. */
function context({ doc, start, end }, before, after) {
  const { text } = data.documents[doc];
  const characters = (from, to) => [...text.slice(Math.max(from, 0), to)
    .replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/gu, "")
    .replace(/\s+/g, (gap, at, all) => (/[\r\n]/.test(gap) && all[at - 1] >= "⺀" ? "" : " "))];
  return [
    characters(start - 3 * before, start).slice(-before).join(""),
    element("b", {}, characters(start, Math.min(end, start + 400)).join("")),
    characters(end, end + 3 * after).slice(0, after).join(""),
  ];
}

function markOnly(node, className) {
  for (const other of node.parentNode.children) other.classList.toggle(className, other === node);
}

// Passages

let chosen = new Set();

/** List `passages` (mentions or legs) under `title`, and tell the other panels through a "choose" event. */
function choose(title, passages) {
  chosen = new Set(passages);
  $("chosen").textContent = title;
  $("chosen-count").textContent = counted(passages.length, "passage");
  $("about").textContent = describe(passages.filter((passage) => passage.name));
  fill($("passage-list"), passages, (passage) => {
    const source = [data.documents[passage.doc].id, passage.score?.toFixed(2), passage.place?.name];
    const caption = element("small", {}, source.filter(Boolean).join(" · "));
    const item = element("li", {}, element("button", {}, ...context(passage, 11, 14), caption));
    item.onclick = () => {
      markOnly(item, "chosen");
      showInText(passage);
    };
    return item;
  });
  $("passages").scrollIntoView({ block: "nearest" });
  document.dispatchEvent(new Event("choose"));
}

function describe(group) {
  const names = unique(group.map((mention) => mention.name));
  const spellings = unique(names.flatMap((name) => name.spellings));
  const linked = unique(group.map((mention) => mention.place).filter(Boolean));
  const candidates = unique(names.flatMap((name) => name.candidates)).map((index) => data.places[index]);
  const located = (places) => places.map(({ name, lon, lat }) => {
    const degrees = (value, signs) => `${Math.abs(value).toFixed(2)}°${signs[Number(value < 0)]}`;
    return `${name} (${degrees(lat, "NS")} ${degrees(lon, "EW")})`;
  });
  return [
    ["Written", spellings.length > 1 ? spellings : []],
    ["Linked to", located(linked)],
    ["Candidates not chosen", located(candidates.filter((place) => !linked.includes(place)))],
  ].filter(([, items]) => items.length)
    .map(([heading, items]) => `${heading}: ${items.slice(0, 6).join(", ")}${items.length > 6 ? ", …" : ""}`)
    .join("\n");
}

const chooseName = (name) => choose(name.name, name.mentions);

// The table

const collator = new Intl.Collator("zh");
const fold = (text) => [...text.toLowerCase()].map((character) => data.folds[character] ?? character).join("");
let order = { column: "count", sign: -1 };

for (const name of data.names) {
  name.count = name.mentions.length;
  name.linked = unique(name.mentions.map((mention) => mention.place?.name).filter(Boolean)).join(", ") || null;
  name.searchable = fold([...name.spellings, name.linked].join("\n"));
}
const columns = ["name", "label", "count", "score", "linked"]
  .filter((column) => column === "name" || data.names.some((name) => name[column] !== null));

function nameRow(name) {
  const cells = {
    name: [element("button", {}, name.name), element("small", {}, ...context(name.mentions[0], 5, 20))],
    label: [element("small", {}, name.label)],
    count: [name.count.toLocaleString("en")],
    score: [name.score?.toFixed(2) ?? ""],
    linked: [name.linked ?? ""],
  };
  const cell = (column) => element("td", { className: typeof name[column] }, ...cells[column]);
  const row = element("tr", { entry: name, onclick: () => chooseName(name) }, ...columns.map(cell));
  row.classList.toggle("chosen", chosen.has(name.mentions[0]));
  return row;
}

function showNames() {
  const query = fold($("search").value.trim());
  const label = labels[$("label").selectedIndex - 1];
  const { column, sign } = order;
  const difference = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  const compare = (a, b) => (a === null) - (b === null) || sign * difference(a, b);
  const names = data.names
    .filter((name) => name.searchable.includes(query) && (label === undefined || name.label === label))
    .sort((a, b) => compare(a[column], b[column]));
  fill($("name-rows"), names, nameRow);
  $("found").textContent = counted(names.length, "name");
  for (const header of headers) {
    header.ariaSort = header.dataset.sort === column ? (sign > 0 ? "ascending" : "descending") : null;
  }
}

const headers = document.querySelectorAll("th[data-sort]");
for (const header of headers) {
  const column = header.dataset.sort;
  header.hidden = !columns.includes(column);
  header.onclick = () => {
    order = { column, sign: order.column === column ? -order.sign : header.className === "number" ? -1 : 1 };
    showNames();
  };
}
const labels = unique(data.names.map((name) => name.label)).sort();
for (const label of labels) $("label").append(new Option(label));
$("label").hidden = labels.length < 2;
$("search").oninput = $("label").onchange = showNames;

// The text, a page at a time. A piece is a document, or a part of a long one.

const pieces = data.pieces.map(([page, doc, start, end, part, first, last], index) => (
  { index, page, doc, start, end, first, last, title: data.documents[doc].id + (part ? `, part ${part}` : "") }
));
const pageCount = (pieces.at(-1)?.page ?? -1) + 1;
let page = -1;

function highlight(mention, text) {
  const { score, name, place } = mention;
  // Indentation inside a name that runs over a line break is left uncoloured.
  const runs = text.slice(mention.start, mention.end).split(/(?<=\n)([^\S\r\n]+)/);
  const mark = element("mark", { mention, onclick: () => chooseName(name) });
  runs.forEach((run, index) => mark.append(index % 2 ? element("span", {}, run) : run));
  mark.title = [name.label, score?.toFixed(2), place?.name].filter(Boolean).join(" · ");
  if (score !== null) mark.className = score >= 0.9 ? "high" : score >= 0.7 ? "medium" : "low";
  mark.classList.toggle("other", !name.is_place);
  mark.classList.toggle("chosen", chosen.has(mention));
  return mark;
}

function article(piece) {
  const { text } = data.documents[piece.doc];
  const paragraph = element("p", {});
  const plain = (from, to) => text.slice(from, to).replace(/\r\n?/g, "\n");
  let position = piece.start;
  for (const mention of mentions.slice(piece.first, piece.last)) {
    paragraph.append(plain(position, mention.start), highlight(mention, text));
    position = mention.end;
  }
  paragraph.append(plain(position, piece.end));
  return element("article", { id: `piece-${piece.index}` }, element("h3", {}, piece.title), paragraph);
}

function showPiece(piece) {
  if (piece.page !== page) {
    page = piece.page;
    $("text").replaceChildren(...pieces.filter((other) => other.page === page).map(article));
    $("page-number").textContent = `page ${page + 1} of ${pageCount}`;
    $("previous").disabled = page === 0;
    $("next").disabled = page === pageCount - 1;
  }
  $("contents").selectedIndex = contents.findLastIndex((entry) => entry.index <= piece.index);
  $("text").scrollTop = $(`piece-${piece.index}`).offsetTop - 12;
}

function showInText({ doc, start, end }) {
  showPiece(pieces.findLast((piece) => piece.doc === doc && piece.start <= start));
  for (const mark of $("text").querySelectorAll("mark")) {
    const { mention } = mark;
    mark.classList.toggle("current", mention.doc === doc && mention.start < end && mention.end > start);
  }
  const mark = $("text").querySelector(".current");
  if (mark) $("text").scrollTop = mark.offsetTop - $("text").clientHeight / 2;
  $("reader").scrollIntoView({ block: "nearest" });
}

// A menu of every line of a large corpus would be slow and useless, so there it lists pages.
const contents = pieces.filter((piece) => pieces.length <= 2000 || piece.page !== pieces[piece.index - 1]?.page);
for (const piece of contents) $("contents").append(new Option(piece.title));
$("contents").onchange = () => showPiece(contents[$("contents").selectedIndex]);
$("previous").onclick = () => showPiece(pieces.find((piece) => piece.page === page - 1));
$("next").onclick = () => showPiece(pieces.find((piece) => piece.page === page + 1));
$("pager").hidden = pieces.length < 2;
$("legend").hidden = !columns.includes("score");

document.addEventListener("choose", () => {
  for (const mark of $("text").querySelectorAll("mark")) mark.classList.toggle("chosen", chosen.has(mark.mention));
  for (const row of $("name-rows").rows) row.classList.toggle("chosen", row.entry.mentions.some((m) => chosen.has(m)));
});

showNames();
if (pieces.length) showPiece(pieces[0]);
