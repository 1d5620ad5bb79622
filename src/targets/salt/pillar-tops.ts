import { readFileSync } from 'node:fs';
import type { SaltTarget } from '../../config/sections/salt.js';
import type { Problem } from '../../system/errors.js';
import type { Layer } from '../../plan/layer.js';
import { fileOf, type Folder } from '../../plan/manifest.js';
import { childPath, isWithin, nodeAt, segments, withNode } from '../../plan/paths.js';
import { builtInTemplate } from '../template.js';

// Salt reads only the first top file in an environment's pillar_roots, where git_pillar reads each remote's. So a
// generated top file comes first, and compiles each folder by its own. It is part of the tree, and switches with it.

/** With `git_pillar`, the first pillar root of each environment. */
export const generatedFolder = '.gitroots-pillar';

export interface PillarTops {
  /** Changes when the generated file does. */
  readonly id: string;
  add(manifest: Folder): Folder;
}

export function pillarTops({ pillar, git_pillar }: SaltTarget): PillarTops {
  if (git_pillar === undefined && pillar.length < 2) return { id: '', add: (manifest) => manifest };
  const script = readFileSync(builtInTemplate('salt-pillar-top.py'), 'utf8');

  const place = (manifest: Folder, folder: string, top: string, settings: object): Folder => {
    const all = JSON.stringify({ folders: pillar, depth: segments(folder).length, ...settings });
    const file = fileOf(script.replace('"{}"', () => JSON.stringify(all)));
    // A file in the place of its cache keeps Python from writing into a live environment.
    const blocked = withNode(manifest, childPath(folder, '__pycache__'), fileOf(''));
    return withNode(blocked, childPath(folder, top), file);
  };

  const add = (manifest: Folder): Folder => {
    if (git_pillar) {
      return place(withNode(manifest, generatedFolder, undefined), generatedFolder, git_pillar.top, { git_pillar });
    }
    const [first, second] = pillar.filter((folder) => nodeAt(manifest, childPath(folder, 'top.sls')));
    if (first === undefined || second === undefined) return manifest;
    const moved = withNode(manifest, childPath(first, '.top.sls'), nodeAt(manifest, childPath(first, 'top.sls')));
    return place(moved, first, 'top.sls', { moved: first });
  };
  return { id: fileOf(script).id, add };
}

/** Two sources in one pillar folder: the first top file wins, and the other's data would vanish without a word. */
export function hiddenTops(layers: readonly Layer[], pillar: readonly string[], environment: string): Problem[] {
  return pillar.flatMap((folder) => {
    const top = childPath(folder, 'top.sls');
    const [first, ...others] = layers.flatMap(({ info, tree }) => {
      const node = isWithin(top, info.mount) && nodeAt(tree, `${info.root}/${top.slice(info.mount.length)}`);
      return node && node.kind === 'file' ? { name: info.name, id: node.id } : [];
    });
    return others
      .filter(({ id }) => id !== first?.id)
      .map(({ name }) => ({
        code: 'pillar_top_hidden',
        environment,
        message:
          `${top} of ${first?.name} hides that of ${name}. ` +
          'To use both, give each source a "mount" of its own and list those in "pillar".',
      }));
  });
}
