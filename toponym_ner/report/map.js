// The map of linked places. Leaflet reads a string as HTML, so names are handed to it as elements.
"use strict";

(() => {
  const MAX_LABELS = 80;
  const map = L.map("map", { minZoom: 1, maxZoom: 11, zoomSnap: 0.25 });
  L.imageOverlay(data.relief.url, data.relief.bounds, {
    pane: "tilePane", opacity: 0.62, zIndex: 0, attribution: "Relief: Natural Earth",
  }).addTo(map);
  L.tileLayer(data.tiles, { minZoom: 7.5, attribution: "Close-up tiles © Esri" }).addTo(map);
  map.attributionControl.setPrefix('<a href="https://leafletjs.com">Leaflet</a>');
  L.control.scale({ imperial: false }).addTo(map);

  // A prefecture and its seat share a point, and one pin would hide the other.
  const points = new Map();
  for (const mention of mentions.filter(({ place }) => place)) {
    const key = `${mention.place.lat} ${mention.place.lon}`;
    if (!points.has(key)) points.set(key, []);
    points.get(key).push(mention);
  }
  const groups = [...points.values()].sort((a, b) => b.length - a.length);
  const positions = groups.map(([{ place }]) => [place.lat, place.lon]);
  const fit = () => map.invalidateSize().fitBounds(positions, { padding: [24, 24], maxZoom: 7, animate: false });
  fit();
  $("enlarge").onclick = () => {
    $("enlarge").textContent = $("places").classList.toggle("large") ? "Shrink" : "Enlarge";
    fit();
  };

  const pins = groups.map((group, index) => {
    const counts = new Map();
    for (const { name } of group) counts.set(name.name, (counts.get(name.name) ?? 0) + 1);
    const names = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
    const radius = 3 + 9 * Math.sqrt(group.length / Math.max(groups[0].length, 10));
    const open = () => choose(names.join(", "), group);
    const marker = L.circleMarker(positions[index], { radius, className: "pin" }).on("click", open).addTo(map);
    marker.bindTooltip(() => element("span", {}, `${names.join(", ")}: ${counted(group.length, "mention")}`));
    return { group, marker, radius, open, name: names[0] };
  });

  // Label the chosen and the most mentioned pins in view, as far as there is room.
  const labelLayer = L.layerGroup().addTo(map);
  function showLabels() {
    labelLayer.clearLayers();
    const taken = [];
    const view = map.getBounds();
    for (const pin of [...pins.filter(({ isChosen }) => isChosen), ...pins]) {
      const position = pin.marker.getLatLng();
      if (taken.length === MAX_LABELS || !view.contains(position)) continue;
      const { x, y } = map.latLngToContainerPoint(position);
      const box = L.bounds([x - pin.radius, y - 9], [x + pin.radius + 6 + 13 * pin.name.length, y + 9]);
      if (taken.some((other) => other.overlaps(box))) continue;
      taken.push(box);
      const options = { permanent: true, interactive: true, direction: "right", className: "pin-label", opacity: 1 };
      L.tooltip(position, { ...options, offset: [pin.radius + 2, 0] })
        .setContent(element("span", { lang: "zh", onclick: pin.open }, pin.name))
        .addTo(labelLayer);
    }
  }
  map.on("moveend", showLabels);
  showLabels();

  document.addEventListener("choose", () => {
    for (const pin of pins) {
      pin.isChosen = pin.group.some((mention) => chosen.has(mention));
      pin.marker.getElement().classList.toggle("chosen", pin.isChosen);
      if (pin.isChosen) pin.marker.bringToFront();
    }
    const found = pins.filter((pin) => pin.isChosen).map((pin) => pin.marker.getLatLng());
    if (found.length && !found.some((position) => map.getBounds().contains(position))) map.panTo(found[0]);
    showLabels();
  });
})();
