import { hostname } from 'node:os';
import type { Config } from '../../config/schema.js';
import { readSecret } from '../../config/secret.js';
import type { CommitStatusConfig } from '../../config/sections/notifications.js';
import { UsageError } from '../../system/errors.js';

/** The `report` section, with its secrets read. */
export interface Destinations {
  readonly name: string;
  readonly forges: readonly StatusForge[];
  readonly chat: Chat | undefined;
}

export type StatusForge = CommitStatusConfig & { readonly token: string };

export interface Chat {
  readonly url: string;
  readonly ca: string | undefined;
  readonly deploys: readonly string[];
}

export function readDestinations({ report }: Config): Destinations {
  const forges = (report?.commit_status ?? []).map((forge) => ({
    ...forge,
    token: readSecret('report.commit_status.token_file', forge.token, forge.token_file) ?? '',
  }));
  const url = readSecret('report.chat.url_file', report?.chat?.url, report?.chat?.url_file);
  if (url !== undefined && !(/^https?:\/\/\S+$/i.test(url) && URL.canParse(url))) {
    throw new UsageError(
      'secret_invalid',
      'report.chat.url_file must hold one URL that starts with https:// or http://.',
    );
  }
  return {
    name: report?.name ?? hostname(),
    forges: forges.filter(({ post }) => post),
    chat: url === undefined ? undefined : { url, ca: report?.chat?.ca, deploys: report?.chat?.deploys ?? [] },
  };
}
