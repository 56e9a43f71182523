"use strict";

// wrap breaks text into lines of a number of monospace columns, after a dot or a space where it can. Nothing is left out.
function wrap(text, columns) {
  const widthOf = (part) => part.length + (part.match(/[^ -\u052f]/g)?.length ?? 0); // other scripts may be twice as wide
  const finer = (part, split) => widthOf(part) > columns ? split(part) : [part];
  const lines = [""];
  for (const word of text.split(/(?<=[. ])/)) {
    for (const part of finer(word, (long) => long.split(/(?<=_)|(?=\[)/)).flatMap((piece) => finer(piece, Array.from))) {
      if (widthOf(lines.at(-1) + part) > columns) lines.push("");
      lines[lines.length - 1] += part;
    }
  }
  return lines;
}
