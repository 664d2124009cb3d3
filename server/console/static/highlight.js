// Colours the copy of an editor's text that lies under its transparent textarea.
import { make } from "./dom.js";

// Longer texts stay plain, since each key that is typed colours all of it again.
const [longestSQL, longestYAML] = [50_000, 250_000];
const keywords = new Set(
  `all analyze and as asc between by call case cast cross cube desc distinct else end except exists explain false filter from full group
  grouping having ilike in inner intersect interval is join left like limit not null offset on or order outer over partition right rollup
  select sets then true union using when where with within`.split(/\s+/),
);
const token = /(--.*|\/\*[\s\S]*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|[\p{L}\p{N}_]+)/u;

/** @param {string} sql */
export function highlightSQL(sql) {
  const parts = sql.length > longestSQL ? [sql] : sql.split(token);
  return parts.map((part, i) => {
    if (i % 2 === 0) return part;
    if (/^[-/]/.test(part)) return make("span", part, "comment");
    if (/^['\d]/.test(part)) return make("span", part, "literal");
    if (keywords.has(part.toLowerCase())) return make("span", part, "keyword");
    return parts[i + 1].startsWith("(") ? make("span", part, "call") : part;
  });
}

/**
 * Gives an element for each line, which the style sheet numbers.
 * @param {string} yaml
 */
export function highlightYAML(yaml) {
  if (yaml.length > longestYAML) return [yaml, "\n"];
  return yaml.split("\n").map((text) => {
    const [, indent = "", key = "", value = text, comment = ""] = /^([\s-]*)(\w+:(?= |$))?(.*?)((?<!\S)#.*)?$/s.exec(text) ?? [];
    const line = make("div", indent);
    line.append(make("span", key, "keyword"), value, make("span", comment, "comment"));
    return line;
  });
}
