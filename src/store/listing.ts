import { statSync } from 'node:fs';
import { ifExists } from '../system/files.js';
import { storePath } from './layout.js';
import { readOccupants, type Occupant } from './live.js';

/** What is in one `dir`. Reading a thousand links takes longer than a fetch, so they are read again only after a change. */
export class Listing {
  private occupants: ReadonlyMap<string, Occupant> | undefined;
  private stamp: string | undefined;

  constructor(private readonly dir: string) {}

  /** As it was last read, for a guess that has to cost nothing. */
  last(): ReadonlyMap<string, Occupant> {
    return this.occupants ?? this.current();
  }

  current(): ReadonlyMap<string, Occupant> {
    const stamp = this.settledStamp();
    if (this.occupants === undefined || stamp === undefined || stamp !== this.stamp) {
      this.occupants = readOccupants(this.dir, this.occupants);
      this.stamp = stamp;
    }
    return this.occupants;
  }

  /** A folder that has only just changed can change again within the same tick of the file system's clock. */
  private settledStamp(): string | undefined {
    const now = Date.now();
    const folders = [this.dir, storePath(this.dir, 'generations')].map((path) => ifExists(() => statSync(path)));
    const settled = folders.every((stats) => stats && now - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? 2500 : 25));
    return settled ? folders.map((stats) => `${stats?.ino} ${stats?.ctimeMs}`).join() : undefined;
  }
}
