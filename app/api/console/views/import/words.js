// The options that list columns. A word with a comma in it goes in double quotes, as in CSV.

const WORD = /"(?:[^"]|"")*"|[^,]+/g;

export const wordsOf = (text = "") => text.match(WORD) ?? [];

export const word = (text) => (/[,"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** The word that keeps a column. An attribute's name can hold neither of the separators. */
export function keeping(column) {
  const name = column.replace(/\s*[,=]\s*/g, " ").trim();
  return word(name === column ? column : `${name}=${column}`);
}
