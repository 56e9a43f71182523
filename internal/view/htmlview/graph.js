
// drawGraph lays nodes out in columns, each to the right of all that force it, and returns an SVG element.
// A node is {label, caption, category, href, current, sources}, where sources are other nodes.
function drawGraph(nodes) {
  const CHARACTERS = 28, WIDTH = 222, LINE = 15, GAP_X = 36, GAP_Y = 12, MARGIN = 3;
  for (const node of nodes) {
    node.lines = wrap(node.label, CHARACTERS);
    node.captions = wrap(node.caption, CHARACTERS);
    node.height = 12 + LINE * (node.lines.length + node.captions.length);
  }
  const shape = (name, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.append(...children);
    return made;
  };

  const columns = [];
  const columnOf = (node) => {
    if (node.column === undefined) {
      node.column = 0; // ends a loop, which blocks can form although their instances cannot
      node.column = Math.max(0, ...node.sources.map((source) => columnOf(source) + 1));
      (columns[node.column] ??= []).push(node);
    }
    return node.column;
  };
  nodes.forEach(columnOf);
  columns.forEach((column, x) => {
    const wantedRow = (node) => Math.min(...node.sources.map((source) => source.row ?? 0), nodes.length) % nodes.length;
    let free = 0;
    for (const node of column.sort((a, b) => wantedRow(a) - wantedRow(b))) {
      node.row = Math.max(free, wantedRow(node));
      free = node.row + 1;
      node.x = MARGIN + x * (WIDTH + GAP_X);
    }
  });
  let height = MARGIN;
  for (let row = 0; nodes.some((node) => node.row >= row); row++) {
    const inRow = nodes.filter((node) => node.row === row), tallest = Math.max(0, ...inRow.map((node) => node.height));
    for (const node of inRow) Object.assign(node, { y: height, height: tallest });
    height += tallest + GAP_Y;
  }

  const edge = (from, to) => {
    const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + from.height / 2, to.x - 2, to.y + to.height / 2];
    // An edge that skips a column dips into the gap below the boxes in its way.
    const gap = from.y + from.height + GAP_Y / 2, half = GAP_X / 2;
    const d = to.column - from.column > 1
      ? `M${x1} ${y1}C${x1 + half} ${y1} ${x1 + half} ${gap} ${x1 + GAP_X} ${gap}H${x2 - GAP_X}C${x2 - half} ${gap} ${x2 - half} ${y2} ${x2} ${y2}`
      : `M${x1} ${y1}C${x1 + half} ${y1} ${x2 - half} ${y2} ${x2} ${y2}`;
    return shape("path", { class: "edge", "marker-end": "url(#arrow)", d });
  };
  const box = (node) => shape("a", { href: node.href, class: node.category + (node.current ? " current" : "") },
    shape("title", {}, `${node.label}: ${node.caption}`),
    shape("rect", { x: node.x, y: node.y, width: WIDTH, height: node.height, rx: 7 }),
    ...[...node.lines, ...node.captions].map((line, i) =>
      shape("text", { x: node.x + 9, y: node.y + 17 + i * LINE, class: i < node.lines.length ? "label" : "caption" }, line)));

  const width = Math.max(...nodes.map((node) => node.x)) + WIDTH + MARGIN;
  return shape("svg", { width, height, role: "group", "aria-label": "What forces what" },
    shape("marker", { id: "arrow", viewBox: "0 0 6 6", refX: 5, refY: 3, markerWidth: 5, markerHeight: 5, orient: "auto" }, shape("path", { d: "M0 0L6 3L0 6z" })),
    ...nodes.flatMap((node) => node.sources.map((source) => edge(source, node))),
    ...nodes.map(box));
}
