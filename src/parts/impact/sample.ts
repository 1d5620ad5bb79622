import type { CachedNode, Compiler, FactCache } from './compiler.js';

export const sampleSize = 20;

/** The facts by which sites usually tell their nodes apart. */
const telling =
  /^(\w*roles?|\w*env|\w*environment|\w*group|\w*type|tier|stage|cluster|site|location|datacenter|region|osfinger|osarch|virtual)$/;

/** Nodes that between them have as many different traits as a sample can. The same nodes give the same sample. */
export async function takeSample(cache: FactCache, compiler: Compiler, signal: AbortSignal): Promise<string[]> {
  const names = cache.names().sort();
  if (names.length <= sampleSize) return names;
  const [nodes, certificates] = [new Map<string, string[]>(), [] as string[]];
  for (const name of names) {
    const node = await cache.read(name);
    if (node === undefined) continue;
    nodes.set(name, traitsOf(node));
    certificates.push(node.certificate ?? '');
  }
  const certified = await compiler.certifiedTraits?.(certificates, signal);
  [...nodes.values()].forEach((traits, at) => traits.push(...(certified?.[at] ?? [])));
  return cover(nodes);
}

export function traitsOf({ name, facts }: CachedNode): string[] {
  const os = facts.os as { name?: string; release?: { major?: string } } | undefined;
  const named = Object.entries(facts).flatMap(([fact, value]) =>
    telling.test(fact) ? [value].flat().map((one) => `${fact}=${JSON.stringify(one)}`) : [],
  );
  // web01 and web17 are one kind.
  return [`name=${name.replace(/\d+/g, '')}`, `os=${os?.name} ${os?.release?.major}`, ...named];
}

/** Takes, again and again, the node whose traits the most nodes share that the sample does not stand for yet. */
export function cover(nodes: ReadonlyMap<string, readonly string[]>): string[] {
  const counts = new Map<string, number>();
  for (const traits of nodes.values()) for (const trait of traits) counts.set(trait, (counts.get(trait) ?? 0) + 1);
  const [left, seen, sample] = [new Map(nodes), new Set<string>(), [] as string[]];
  while (sample.length < sampleSize && left.size > 0) {
    let best = { name: '', gain: -1 };
    for (const [name, traits] of left) {
      const gain = traits.reduce((sum, trait) => sum + (seen.has(trait) ? 0 : (counts.get(trait) ?? 0)), 0);
      if (gain > best.gain) best = { name, gain };
    }
    // Every trait is in the sample, so a second round begins.
    if (best.gain === 0) seen.clear();
    for (const trait of left.get(best.name) ?? []) seen.add(trait);
    left.delete(best.name);
    sample.push(best.name);
  }
  return sample.sort();
}
