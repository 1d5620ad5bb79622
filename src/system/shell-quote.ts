/** One word for `sh`, which is also how git quotes the settings that it passes on. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
