export interface Server {
  readonly host: string;
  readonly port: number;
}

export interface SrvRecord extends Server {
  readonly priority: number;
  readonly weight: number;
}

/** The order in which RFC 2782 tries records: lowest priority first, and within one, drawn by weight. */
export function orderRecords(records: readonly SrvRecord[], random: () => number = Math.random): SrvRecord[] {
  const left = [...records];
  const ordered: SrvRecord[] = [];
  while (left.length > 0) {
    const priority = Math.min(...left.map((record) => record.priority));
    const peers = left.filter((record) => record.priority === priority);
    ordered.push(...left.splice(left.indexOf(draw(peers, random) ?? (peers[0] as SrvRecord)), 1));
  }
  return ordered;
}

/**
 * The RFC draws a whole number from 0 to the sum of the weights, which hands one extra share to whichever record is
 * listed first. Here that share goes to the records of weight 0 alone, so the others are exactly in proportion.
 */
function draw(peers: readonly SrvRecord[], random: () => number): SrvRecord | undefined {
  const zeros = peers.filter((record) => record.weight === 0).length;
  const share = (record: SrvRecord): number => record.weight || 1 / zeros;
  let point = random() * peers.reduce((sum, record) => sum + share(record), 0);
  return peers.find((record) => (point -= share(record)) < 0);
}
