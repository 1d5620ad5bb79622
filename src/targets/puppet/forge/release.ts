/** One version of a module on one Forge. */
export interface Release {
  /** The Forge's base URL, with a closing slash and no password. */
  readonly forge: string;
  /** `owner-name`. */
  readonly module: string;
  readonly version: string;
  /** What the Puppetfile demands of the archive. */
  readonly sha256?: string;
}

export function baseUrl(forge: string): string {
  const { origin, pathname } = new URL(forge);
  return `${origin}${pathname.replace(/\/*$/, '/')}`;
}
