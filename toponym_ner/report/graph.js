// The route graph, as SVG, and its table of legs.
"use strict";

(() => {
  const CELL = { width: 132, height: 88 };
  const MARGIN = 16;
  const UNNAMED = "A point that the text does not name";
  const { legs, stops, unread, stop_count: stopCount } = data.routes;
  const graph = $("graph");
  const course = ({ bearing, geng }) => [bearing, geng && `${geng}更`].filter(Boolean).join(" ");
  const coursesOf = (leg) => [leg, ...leg.alternatives];
  const title = (leg) => `${leg.origin ?? "?"} → ${leg.destination ?? "?"}`;

  function draw(parent, tag, attributes, ...children) {
    const node = document.createElementNS(graph.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return parent.appendChild(node);
  }

  for (const stop of stops) {
    const characters = [...stop.name];
    stop.caption = characters.length > 6 ? `${characters.slice(0, 5).join("")}…` : stop.name;
    stop.halfWidth = 7 * Math.min(characters.length, 6) + 6;
    stop.halfHeight = stop.name ? 12 : 6;
    stop.x = MARGIN + (stop.column + 0.5) * CELL.width;
    stop.y = MARGIN + (stop.row + 0.5) * CELL.height;
  }
  const width = Math.max(...stops.map(({ x }) => x), 0) + CELL.width / 2 + MARGIN;
  const height = Math.max(...stops.map(({ y }) => y), 0) + CELL.height / 2 + MARGIN;
  graph.setAttribute("viewBox", `0 0 ${width} ${height}`);
  Object.assign(graph.style, { minWidth: `${0.8 * width}px`, maxWidth: `${1.15 * width}px` });

  /** Where a line from the centre of `stop` towards `point` leaves its box. */
  function rim(stop, point) {
    const [dx, dy] = [point.x - stop.x, point.y - stop.y];
    const share = Math.min((stop.halfWidth + 2) / Math.abs(dx), (stop.halfHeight + 2) / Math.abs(dy));
    return `${stop.x + share * dx} ${stop.y + share * dy}`;
  }

  // Legs between the same two names, in the same direction, share an arrow.
  const arrows = new Map();
  for (const leg of legs.filter((leg) => leg.stops)) {
    const key = leg.stops.join();
    if (!arrows.has(key)) arrows.set(key, { ends: leg.stops.map((index) => stops[index]), legs: [] });
    arrows.get(key).legs.push(leg);
  }
  for (const arrow of arrows.values()) {
    const [from, to] = arrow.ends;
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const length = Math.hypot(dx, dy);
    const long = length > 1.01 * Math.hypot(CELL.width, CELL.height);
    const twoWay = arrows.has(arrow.legs[0].stops.toReversed().join());
    const bend = long ? Math.min(0.22, 90 / length) : twoWay ? 26 / length : 0;
    const control = from === to
      ? { x: from.x, y: from.y - 58 }
      : { x: (from.x + to.x) / 2 + bend * dy, y: (from.y + to.y) / 2 - bend * dx };
    const path = from === to
      ? `M${from.x - 12} ${from.y - 13} Q${control.x} ${control.y} ${from.x + 12} ${from.y - 13}`
      : `M${rim(from, control)} Q${control.x} ${control.y} ${rim(to, control)}`;
    const courses = unique(arrow.legs.flatMap(coursesOf).map(course).filter(Boolean));
    const lift = dy === 0 && !twoWay && !long ? 10 : 0;
    const shift = lift && (Math.sign(dx) * (from.halfWidth - to.halfWidth)) / 2; // to the middle of the gap
    const along = dx && dy ? 0.34 : 0.5; // diagonals cross at their middles
    const at = (axis) => (
      (1 - along) ** 2 * from[axis] + 2 * along * (1 - along) * control[axis] + along ** 2 * to[axis]
    );
    arrow.node = draw(graph, "g", { class: long ? "leg long" : "leg" });
    draw(arrow.node, "title", {}, [title(arrow.legs[0]), ...courses].join("\n"));
    draw(arrow.node, "path", { d: path });
    draw(arrow.node, "text", { x: at("x") + shift, y: at("y") - lift }, courses[0] ?? "", courses[1] ? " …" : "");
    arrow.node.onclick = () => choose(title(arrow.legs[0]), arrow.legs);
  }
  // Among many arrows, captions would cover one another, so they show only under the pointer.
  graph.classList.toggle("crowded", arrows.size > Math.min(Math.max(1.5 * stops.length, 20), 120));

  function focus(stop) {
    const near = [...arrows.values()].filter(({ ends }) => ends.includes(stop));
    const nodes = new Set(near.flatMap(({ node, ends }) => [node, ends[0].node, ends[1].node]));
    for (const node of graph.children) node.classList.toggle("near", nodes.has(node) || node === stop?.node);
    graph.classList.toggle("focused", Boolean(stop));
  }

  for (const stop of stops) {
    const { x, y, halfWidth, halfHeight } = stop;
    stop.mentions = stop.names.flatMap((index) => data.names[index].mentions).sort((a, b) => a.index - b.index);
    const node = (stop.node = draw(graph, "g", { class: "stop", tabindex: 0, role: "button" }));
    draw(node, "title", {}, stop.name || UNNAMED);
    draw(node, "rect", { x: x - halfWidth, y: y - halfHeight, width: 2 * halfWidth, height: 2 * halfHeight, rx: 6 });
    draw(node, "text", { x, y }, stop.caption);
    const passages = stop.name ? stop.mentions : legs.filter((leg) => leg.stops?.some((end) => stops[end] === stop));
    node.onclick = () => choose(stop.name || UNNAMED, passages);
    node.onkeydown = ({ key }) => key === "Enter" && node.onclick();
    for (const event of ["pointerenter", "focus"]) node.addEventListener(event, () => focus(stop));
    for (const event of ["pointerleave", "blur"]) node.addEventListener(event, () => focus(null));
  }
  $("omitted").textContent = [
    stopCount > stops.length && `Of ${counted(stopCount, "point")}, the ${stops.length} with most legs are drawn.`,
    unread && `${counted(unread, "direction")} could not be read: see “toponym routes”.`,
  ].filter(Boolean).join(" ");
  document.addEventListener("choose", () => {
    for (const stop of stops) stop.node.classList.toggle("chosen", stop.mentions.some((m) => chosen.has(m)));
  });

  fill($("leg-rows"), legs, (leg) => {
    const all = (field) => unique(coursesOf(leg).map((each) => each[field]).filter(Boolean)).join(" or ");
    const cells = [leg.origin, leg.destination, all("bearing"), leg.degrees?.join(" or "), all("geng")];
    const passage = element("button", {}, element("small", {}, ...context(leg, 4, 4)));
    const row = element("tr", {}, ...[...cells, passage].map((cell) => element("td", {}, cell ?? "")));
    row.onclick = () => choose(title(leg), [leg]);
    return row;
  });
})();
