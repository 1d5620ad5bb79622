const known = new Set<string>();
/** Masking anything shorter would garble ordinary words, and so give the secret away. */
const shortest = 4;

/** From now on, `redact` masks this value. */
export function registerSecret(secret: string): void {
  if (secret.length < shortest) return;
  known.add(secret).add(encodeURIComponent(secret)).add(JSON.stringify(secret).slice(1, -1));
}

/** Masks each registered secret, and the password or token in any URL. */
export function redact(text: string): string {
  let clean = text.replace(/\b(https?:\/\/)[^\s/"']+@/gi, '$1***@');
  for (const secret of known) clean = clean.replaceAll(secret, '***');
  return clean;
}
